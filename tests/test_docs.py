"""Run the examples of the README, the manual and the docstrings.

Every `sh` and `python` block runs, unless the line above it is `<!-- not run: REASON -->`. A page's
blocks run in order, share their variables, and start in a folder that holds only `examples/`.
"""

import doctest
import logging
import pkgutil
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib import pyplot

import dmc
from dmc.cli.main import main, parse
from tests.clusters import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
MODULES = [
    module.name
    for module in pkgutil.walk_packages(dmc.__path__, "dmc.")
    if not module.ispkg
    and b">>> " in Path(module.module_finder.find_spec(module.name).origin).read_bytes()
]


@pytest.fixture
def as_a_reader(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    level = logging.getLogger("dmc").level
    yield
    logging.getLogger("dmc").setLevel(level)
    pyplot.close("all")


def commands(script):
    lines = re.split(r"\n|&&", script.replace("\\\n", " "))
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def run_command(words):
    assert words[0] == "dmc", f"only dmc's commands can run; mark this one as not run: {words}"
    assert main(words[1:]) == 0, shlex.join(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, as_a_reader):
    text, variables = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        not_run, language, code = block.groups()
        assert language in ("sh", "python", "text", ""), "no example may go unnoticed"
        if language == "python":
            padding = "\n" * text.count("\n", 0, block.start(3))  # for true line numbers
            compiled = compile(padding + code, page, "exec")
            if not not_run:
                exec(compiled, variables)
        elif language == "sh":
            for words in commands(code):
                if not not_run:
                    run_command(words)
                elif words[0] == "dmc":
                    parse(words[1:])  # its options at least must exist


def test_main_job_finds_the_planted_biclusters(as_a_reader):
    _, _, first_block = BLOCK.search(PAGES[0].read_text("utf-8")).groups()
    program, *arguments = commands(first_block)[-1]
    run_command([Path(program).name, *arguments])
    assert len(dmc.Biclusters.load("out")) == 5
    assert dmc.verify("out")


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/algorithms/*.md"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{file}#{anchor}"


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, as_a_reader):
    assert doctest.testmod(import_module(name)).failed == 0
