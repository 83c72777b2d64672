"""Reading a report, as a file and in a browser."""

import html
import json
import re
from xml.etree import ElementTree


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def remarks_of(path, kind="warning"):
    header = path.read_text("utf-8").partition("<noscript>")[0]
    return html.unescape(" ".join(re.findall(f'<p class="{kind}">(.*?)</p>', header)))


def column(page, number=1, table="list"):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_inner_texts()


def search(page, query):
    """The numbers found, and what the page says."""
    page.fill("#list input", query)
    return column(page), page.inner_text("#list .status")


def answer(page, title):
    return page.locator(f'.answers dt:text-is("{title}") + dd')


def names_in(page, title):
    return answer(page, title).locator(".names").inner_text()


def saved_by(page, action):
    """The name and the text of the file that the action saves."""
    if page.context.browser.browser_type.name == "firefox":  # its driver misses such downloads
        action()
        page.wait_for_timeout(2000)
        (file,) = page.downloads.iterdir()
        text = file.read_text("utf-8")
        file.unlink()
        return file.name, text
    with page.expect_download() as saved:
        action()
    return saved.value.suggested_filename, saved.value.path().read_text("utf-8")


def texts_of(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")}


def point_at(page, heatmap, row, column, shape):
    """The tooltip over a cell of a heatmap of this shape."""
    box = heatmap.bounding_box()
    page.evaluate("(y) => scrollBy(0, y)", box["y"] - 200)
    box = heatmap.bounding_box()
    page.mouse.move(
        box["x"] + box["width"] * (column + 0.5) / shape[1],
        box["y"] + box["height"] * (row + 0.5) / shape[0],
    )
    return page.inner_text(".tooltip")
