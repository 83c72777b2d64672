"""The decorators that compile kernels, on top of Numba's disk cache.

That cache misses a change to a callee in another file, and processes that add different signatures
to one function at once can swap them. So each signature is cached as a function of its own, named
after all that its code depends on.
"""

import hashlib
import inspect
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import binding as llvm
from numba.core import event
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., object])

log = logging.getLogger(__name__)
_config: Any = numba.config

# Callers omit an intrinsic's first parameter, which Numba's annotations do not say.
intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic
# Indices are quicker unsigned, and a literal or a narrow integer would compile a callee twice.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def _if_known(**options: bool) -> dict[str, bool]:
    """The one use of what Numba does not document: two options that only save time."""
    known = getattr(sys.modules.get("numba.core.cpu"), "CPUTargetOptions", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}


_NO_COUNTING = _if_known(_nrt=False)  # of references, which makes mining up to 3 times slower
_NO_WRAPPER = _if_known(no_cpython_wrapper=True)  # for calls from Python: slow to compile


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # Callees inherit `forceinline`. Without it, two of Numba's routines, such as np.nanmin and
    # np.nanmax, can get one symbol in different processes, and the first one loaded serves both.
    return cast(F, _Kernel(function, forceinline=True))


def lean_kernel(function: F) -> F:
    """As `kernel`, without reference counting. It must not allocate or call NumPy's routines."""
    return cast(F, _Kernel(function, **_NO_COUNTING))


def inner(function: F) -> F:
    """Compile a function that only kernels call, and that allocates nothing.

    Without reference counting, passing it a named tuple of arrays costs little.
    """
    return _jit(function, **_NO_COUNTING, **_NO_WRAPPER)


def inlined(function: F) -> F:
    """As `inner`, for the body of a hot loop."""
    return _jit(function, **_NO_COUNTING, **_NO_WRAPPER, forceinline=True)


def spliced(function: F) -> F:
    """As `inner`, for a step that has one caller and calls much else.

    Each compiled function optimises all that it calls again. This one becomes part of its caller.
    """
    return _jit(function, **_NO_COUNTING, **_NO_WRAPPER, inline="always")


def _jit(function: F, *signature: Any, **options: Any) -> F:
    if function.__closure__:  # its siblings must not share its symbol
        function.__qualname__ += os.urandom(6).hex()
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(F, numba.njit(*signature, **options)(function))


class _Kernel:
    """Calls the variant of a function that is compiled for the types of the arguments."""

    _lock = threading.Lock()  # so that threads do not each compile the same variant

    def __init__(self, function: Any, **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func, self._options = function, options
        self.callee = _jit(function, **options, **_NO_WRAPPER)  # what other kernels call
        self._stamp = _source_stamp(function.__module__)
        self._variants: dict[Hashable, Any] = {}

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if keywords or len(args) != self.py_func.__code__.co_argcount:
            bound = inspect.signature(self.py_func).bind(*args, **keywords)
            bound.apply_defaults()
            args = bound.args
        if (variant := self._variants.get(kinds := _kinds(args))) is None:
            signature = tuple(map(numba.typeof, args))
            with self._lock:
                variant = self._variants.get(signature) or self._load_or_compile(signature)
                self._variants[signature] = self._variants[kinds] = variant
        return variant(*args)

    def _load_or_compile(self, signature: Any) -> Any:
        code, closure = self.py_func.__code__, self.py_func.__closure__
        source, options = Path(code.co_filename), self._options | {"nogil": True}
        module_tag = _digest(source)
        tag = f"{module_tag}_{self._stamp}_{_digest(signature, _target())}"
        function = FunctionType(code, self.py_func.__globals__, closure=closure)
        function.__qualname__ = f"{self.py_func.__qualname__}_{tag}"
        if closure or not source.is_file():
            return _jit(function, signature, **options)

        def before_compiling() -> None:
            _announce()
            _remove_cached(source, module_tag, keep=self._stamp)

        with event.install_listener("numba:compile", _OnCompile(function, before_compiling)):
            try:
                return _jit(function, signature, **options, cache=True)
            except (EOFError, UnpicklingError):  # a damaged file
                _remove_cached(source, tag)
            except (OSError, RuntimeError):  # no folder can be written, or the disk is full
                _warn_not_cached()
            return _jit(function, signature, **options)


numba.extending.typeof_impl.register(_Kernel)(lambda kernel, _: numba.typeof(kernel.callee))


class _OnCompile(event.Listener):
    def __init__(self, function: FunctionType, action: Callable[[], None]) -> None:
        self._function, self._action = function, action

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func is self._function:
            self._action()

    def on_end(self, event: Any) -> None:
        pass


def _kinds(values: tuple[Any, ...]) -> Hashable:
    """Tells apart all that `numba.typeof` does, in a small part of its time."""
    kinds: list[object] = [type(values)]
    for value in values:
        if (kind := type(value)) is np.ndarray:
            kinds += value.dtype, value.ndim, value.flags.num
        elif kind is int:
            kinds += kind, value < 2**63
        elif kind in (float, bool, np.int64, np.float64):
            kinds.append(kind)
        else:
            kinds.append(_kinds(value) if isinstance(value, tuple) else numba.typeof(value))
    return tuple(kinds)


def _target() -> object:
    """The processor, and the settings that change the code."""
    names = ("BOUNDSCHECK", "OPT", "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX")
    target = [llvm.get_host_cpu_name(), *(getattr(_config, name, None) for name in names)]
    with suppress(RuntimeError):  # LLVM cannot list every processor's features
        target.append(llvm.get_host_cpu_features().flatten())
    return llvm.get_process_triple(), target


def _remove_cached(source: Path, tag: str, keep: str | None = None) -> None:
    shared = Path(_config.CACHE_DIR or user_cache_path("numba", appauthor=False))
    pattern = f"*_{tag}*.nb[ic]"
    with suppress(OSError):
        for file in [*shared.glob(f"*/{pattern}"), *source.parent.glob(f"__pycache__/{pattern}")]:
            if keep is None or keep not in file.name:
                file.unlink(missing_ok=True)


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


@cache
def _source_stamp(module: str) -> str:
    """A hash of a module and all that it imports from its package: callees, types, constants."""
    sources: dict[str, str] = {}
    pending = [module, __name__]
    while pending:
        name = pending.pop()
        if name not in sources and (file := getattr(sys.modules.get(name), "__file__", None)):
            sources[name], imports = _read_source(file, name.partition(".")[0])
            pending += imports
    return _digest(sorted(sources.items()), numba.__version__, np.__version__)


@cache
def _read_source(file: str, package: str) -> tuple[str, list[str]]:
    """A file's hash, and each name that its top-level absolute imports could give a module."""
    source = Path(file).read_text("utf-8")
    pattern = rf"\n(?:from|import) ({package}\b[\w.]*)(?: import (\([^)]*|.*))?"
    imports = []
    for parent, names in re.findall(pattern, "\n" + source):
        imports += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return _digest(source), imports


@cache
def _announce() -> None:
    # Unless logging has been set up, as by the command, only a warning is shown.
    level = logging.INFO if logging.getLogger("dmc").level else logging.WARNING
    log.log(level, "Compiling for this machine. That happens once, and takes up to half a minute.")


@cache
def _warn_not_cached() -> None:
    log.warning("Compiled code cannot be kept: set NUMBA_CACHE_DIR to a folder that you can write.")
