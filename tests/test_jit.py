"""The kernel cache, seen from fresh processes that use a small package of kernels."""

import os
import pickle
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from dmc import jit

PACKAGE = {
    "__init__.py": "",
    "constants.py": "STEP = 1\n",
    "unrelated.py": "",
    "callee.py": """
import numpy as np
from dmc.jit import inner
from sample.constants import STEP

@inner
def step(x):
    return x + STEP

@inner
def least(x):
    return np.nanmin(x)

@inner
def most(x):
    return np.nanmax(x)
""",
    "caller.py": """
import numpy as np
from dmc.jit import kernel
from sample import callee

@kernel
def stepped(x):
    return callee.step(x)

@kernel
def total(x):
    return stepped(x) + stepped(x)

@kernel
def item(place, default=0):
    return np.arange(5)[:2][place] + default

@kernel
def least(x):
    return np.nanmin(x), callee.least(x)

@kernel
def most(x):
    return np.nanmax(x), callee.most(x)
""",
    "lean.py": """
from collections import namedtuple
import numpy as np
from dmc.jit import inlined, inner, lean_kernel, spliced
from dmc.mining.kernels.reference import by_reference

Part = namedtuple("Part", "flag values")
Whole = namedtuple("Whole", "scale part out")

@inlined
def value(whole, place):
    return whole.part.values[place] * whole.scale

def adder(step):
    @inner
    def add(whole):
        for place in range(len(whole.out)):
            whole.out[place] += value(whole, place) + step * whole.part.flag
    return add

add_one, add_ten = adder(1), adder(10)

@spliced
def both(whole):
    add_one(whole)
    add_ten(whole)

@lean_kernel
def fill(whole):
    both(by_reference(whole))

def filled():
    whole = Whole(2, Part(True, np.arange(3)), np.zeros(3, int))
    fill(whole)
    return whole.out
""",
}
COMPILING = "Compiling for this machine"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "sample").mkdir()
    for name, source in PACKAGE.items():
        (tmp_path / "sample" / name).write_text(source)
    return tmp_path / "sample"


def start(package, expression, first="from sample.caller import *", **environment):
    script = f"import sys; {first}; print({expression})"
    own = {"NUMBA_CACHE_DIR": "", "NUMBA_BOUNDSCHECK": "0"}
    own["XDG_CACHE_HOME"] = str(package.parent / "user")
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script],
        cwd=package.parent,
        env=os.environ | own | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcome(process):
    out, notes = process.communicate()
    assert process.returncode == 0, notes
    return out.strip(), notes


def run(package, expression="stepped(1)", **environment):
    return outcome(start(package, expression, **environment))


def cached(package):
    """The folder of each file of compiled code, from the top."""
    return [file.relative_to(package.parent).parts[0] for file in package.parent.rglob("*.nbc")]


def test_compiles_once_and_again_only_for_a_change_that_matters(package):
    calls = "total(1), stepped(1.0)"
    out, notes = run(package, calls)
    assert out == "4 2.0" and notes.count(COMPILING) == 1
    (package / "unrelated.py").write_text("STEP = 3\n")
    assert run(package, f"{calls}, __import__('sample.unrelated').unrelated.STEP") == (
        "4 2.0 3",
        "",
    )
    (package / "constants.py").write_text("STEP = 5\n")  # two imports away
    assert run(package, "total(1)")[0] == "12"
    assert cached(package) == ["sample"]  # nothing stale is left, even of a kernel not called


def test_a_damaged_file_is_compiled_again(package):
    run(package)
    [file] = package.glob("__pycache__/*.nbc")
    file.write_bytes(file.read_bytes()[:-100])
    out, notes = run(package)
    assert out == "2" and COMPILING in notes and not file.exists()


def test_processes_fill_the_cache_at_once(package):
    calls = ["stepped(1)", "stepped(1)", "stepped(1.5)", "stepped(1j)"]
    answers = ["2", "2", "2.5", "(1+1j)"]
    processes = [start(package, call) for call in calls]
    assert [outcome(process)[0] for process in processes] == answers
    assert run(package, ", ".join(calls)) == (" ".join(answers), "")
    # Signatures that shared an index could take each other's place in it.
    assert len(list(package.glob("__pycache__/*.nbi"))) == 3


def test_routines_compiled_by_different_processes_stay_apart(package):
    calls = ["least(np.arange(5.0))", "most(np.arange(5.0))"]
    for call in calls:
        run(package, call)
    assert run(package, ", ".join(calls)) == ("(0.0, 0.0) (4.0, 4.0)", "")


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache with XDG_CACHE_HOME")
def test_an_install_that_cannot_be_written(package):
    # Files where the folders should be stop even root, whom permissions do not.
    (package / "__pycache__").touch()
    out, notes = run(package, "stepped(1), stepped(1.0)", XDG_CACHE_HOME=os.devnull)
    assert out == "2 2.0" and notes.count("set NUMBA_CACHE_DIR") == 1
    run(package)
    assert run(package) == ("2", "")
    (package / "constants.py").write_text("STEP = 5\n")
    assert run(package)[0] == "6" and cached(package) == ["user"]


def test_numba_cache_dir_is_honoured(package):
    for step in (1, 5):
        (package / "constants.py").write_text(f"STEP = {step}\n")
        out, _ = run(package, NUMBA_CACHE_DIR=str(package.parent / "chosen"))
        assert out == str(1 + step) and cached(package) == ["chosen"]


def test_bounds_checks_have_their_own_code(package):
    assert run(package, "item(3)")[0] == "3"  # past the slice, but within its array
    assert "IndexError" in start(package, "item(3)", NUMBA_BOUNDSCHECK="1").communicate()[1]
    assert run(package, "item(3), item(default=2, place=1)") == ("3 3", "")


@pytest.mark.parametrize("forgotten", [False, True])
def test_references_with_and_without_the_undocumented_options(package, forgotten):
    first = "from sample.lean import *; from dmc import jit"
    if forgotten:
        first = "from numba.core.cpu import CPUTargetOptions as o; o = o.__bases__[0]; " + (
            f"del o._nrt, o.no_cpython_wrapper; {first}"
        )
    out, _ = run(package, "filled(), len(jit._NO_COUNTING | jit._NO_WRAPPER)", first=first)
    assert out == f"[11 15 19] {0 if forgotten else 2}"


def test_other_users_of_numba_see_no_change(package):
    probe = "numba.njit(lambda: 1)"
    first = f"import numba; from sample.caller import *; stepped(1); f = {probe}; f()"
    out, notes = run(package, "f.overloads[()].fndesc.uid < 100", first=first)
    assert out == "True" and notes.count(COMPILING) == 1


class Pair(NamedTuple):
    left: object
    right: object


def test_arguments_of_different_types_never_share_a_variant():
    grid = np.zeros((4, 4))
    frozen = grid.copy()
    frozen.flags.writeable = False
    arrays = [grid, grid.T, grid[::2], grid[0], frozen, grid.astype("f4"), np.zeros(1, "i8,f8")]
    numbers = [1, -1, 2**63, 1.0, True, 1j, np.int64(1), np.uint8(1), np.float32(1), None, "a"]
    values = [*arrays, *numbers]
    values += [make((a, b)) for make in (tuple, Pair._make) for a in values for b in values]
    types = {}
    for value in values:
        assert types.setdefault(jit._kinds((value,)), numba.typeof(value)) == numba.typeof(value)


@jit.kernel
def never_called():
    pass


def test_a_kernel_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(never_called)) is never_called
