import os
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dmc
from dmc.ensemble.api import cluster_ensemble
from tests.enrichment.cases import biclusters
from tests.report.names import GENES, SAMPLES

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
QUIET_FIREFOX = dict.fromkeys(
    [
        "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled",
        "dom.push.connection.enabled",
        "media.gmp-manager.updateEnabled",
    ],
    False,
)


@pytest.fixture(scope="package")
def values():
    """Genes 0 to 9 are raised, and move together, in samples 0 to 7."""
    rng = np.random.default_rng(0)
    values = rng.normal(8, 0.5, (len(GENES), len(SAMPLES)))
    values[:10, :8] = rng.normal(12, 0.3, (10, 1)) + np.linspace(-1, 1, 8)
    values[3, 12] = np.nan
    return values


@pytest.fixture(scope="package")
def result(values):
    rows, columns = [range(10), range(8, 30), [2, 31, 32]], [range(8), [8, 9, 15], range(20)]
    return biclusters(GENES, rows, columns, samples=SAMPLES, values=values)


@pytest.fixture(scope="package")
def ensemble(values):
    classes = [SAMPLES[0]] * 8 + ["other"] * 12
    frame = pd.DataFrame(values, GENES, SAMPLES)
    return cluster_ensemble(frame, [2, 3], pool="paper", classes=classes, n_jobs=1)


@pytest.fixture(scope="package")
def extras():
    """For a result: its enrichment and a sample sheet, with awkward names in both."""
    sheet = pd.DataFrame({GENES[0]: [GENES[1]] * 8 + ["no"] * 12, "age": range(20)}, SAMPLES)
    sets = {GENES[0]: GENES[:9], "rest": GENES[30:]}
    return lambda result: {"enrichment": dmc.enrich(result, sets), "samples": sheet}


@pytest.fixture(scope="package")
def weighted(result):
    """As `discover` gives them. In the first, G9 is the strongest gene, and G5 and G6 go down."""
    weights = np.ones(len(result.rows.items))
    weights[:10] = [0.1, 0.2, 0.3, 0.4, 0.5, -0.6, -0.7, 0.8, 0.9, 1]
    info = pd.DataFrame(
        {"symbol": [{9: "MYCN", 35: "MYC", 31: "DDR1 /// NM_0042.3"}.get(n, "") for n in range(40)]}
    )
    return replace(
        result,
        matrix=replace(result.matrix, gene_info=info),
        method="discover",
        ranked=True,
        weights=weights,
        scores={"stability": [0.9, 0.5, 0.7]},
        facts={"direction": ["on", "off", "both"], "edge": ["sharp", "graded", ""]},
    )


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    """Chromium, or Firefox if the variable DMC_TEST_BROWSER is "firefox"."""
    firefox = os.environ.get("DMC_TEST_BROWSER") == "firefox"
    names = ["firefox-esr", "firefox"] if firefox else ["chromium", "chromium-browser"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        if firefox:  # this channel drives the system's Firefox, by WebDriver BiDi
            yield playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=QUIET_FIREFOX,
                downloads_path=downloads,
            )
        else:
            yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def visit(browser, downloads):
    """Opens a report. It may raise no error, show no dialog and ask for no other file."""
    context, faults = browser.new_context(offline=True), []

    def opened(path, address="", width=1280):
        page = context.new_page()
        page.downloads = downloads
        page.set_default_timeout(20_000)
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(path.as_uri() + address)
        return page

    yield opened
    context.close()
    assert not faults
