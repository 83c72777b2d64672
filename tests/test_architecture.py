import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import dmc

PACKAGE = Path(dmc.__file__).parent
LAYERS = [
    "__init__ errors jit medians",
    "limits",
    "matrix",
    "criteria",
    "io execution",
    "preprocess",
    "biclusters",
    "datasets",
    "mining discovery ensemble",
    "enrichment",
    "report",
    "estimators plot cli",
    "__main__",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}


def imports():
    """(part of dmc, imported module's name as a list), wherever in a file the import stands."""
    for file in PACKAGE.rglob("*.py"):
        if file == PACKAGE / "__init__.py":  # it names every layer, for type checkers only
            continue
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield part, node.module.split(".")
            elif isinstance(node, ast.Import):
                yield from ((part, alias.name.split(".")) for alias in node.names)


def test_imports_run_one_way():
    within = {(part, name[1]) for part, name in imports() if name[0] == "dmc" and len(name) > 1}
    assert [(a, b) for a, b in within if a != b and LEVEL[b] >= LEVEL[a]] == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checkers count too."""
    files = {
        ".".join(["dmc", *file.relative_to(PACKAGE).with_suffix("").parts]): file
        for file in PACKAGE.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): file for name, file in files.items()}
    del files["dmc"]  # it imports nothing until a name is used
    needs = {module: set() for module in files}
    for module, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                needs[module] |= {name if name in files else node.module for name in names}
            elif isinstance(node, ast.Import):
                needs[module] |= {alias.name for alias in node.names}
    assert "dmc.biclusters.store" in needs["dmc.biclusters.result"]
    TopologicalSorter(needs).prepare()  # its error names the circle


def test_only_the_execution_layer_knows_dask():
    assert {part for part, name in imports() if name[0] in ("dask", "distributed")} == {"execution"}


def test_the_mine_command_imports_no_heavy_library_that_it_can_do_without():
    code = "import sys, dmc.cli.mine; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dask", "distributed", "sklearn", "scipy.stats", "matplotlib"} & set(modules)


def test_every_public_name_exists_and_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    for name in dmc.__all__:
        assert getattr(dmc, name) is not None
        assert f"`{name}" in manual


def test_type_checkers_see_every_public_name_where_it_is_defined():
    tree = ast.parse((PACKAGE / "__init__.py").read_text(encoding="utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    assert ast.unparse(block.test) == "TYPE_CHECKING"
    seen = {}
    exec(ast.unparse(block.body), {}, seen)
    assert seen == {name: getattr(dmc, name) for name in dmc.__all__}
    # Only `import x as x` exports a name from a typed package.
    assert all(alias.asname == alias.name for node in block.body for alias in node.names)
