"""The decorators that compile kernels, and the disk cache behind them.

numba's own cache fails in a read-only install or a zip, and misses a change to a kernel in another file. This one lives
in the first writable folder, under a digest of the kernel's module and of all that it imports from the package.
It extends private classes of numba, as `deferred.py` does, which is why numba's version has an upper bound.
"""

import hashlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core import caching
from numba.core.runtime import rtsys
from numba.core.types import unliteral

from coref_spark.kernels.deferred import DeferredCompiler

F = TypeVar("F", bound=Callable[..., Any])
Record = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""
int64 = cast(Callable[[Any], int], np.int64)
"""Widens a narrow integer, so that a kernel is compiled for one type and not for each."""

log = logging.getLogger(__name__)
_IMPORT = re.compile(r"^from (coref_spark[\w.]*) import", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and may allocate."""
    dispatcher = _compiled(function, nogil=True)
    if not cast(Any, numba.config).DISABLE_JIT and cache_folder():
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def allocating(function: F) -> F:
    """Compile a function that only kernels call, and that may allocate."""
    return cast(F, _called(function))


def inner(function: F) -> F:
    """As `allocating`, but it cannot allocate, which spares it all reference counting."""
    return cast(F, _called(function, _nrt=False))


def inline(function: F) -> F:
    """As `inner`, for a function too small to be worth a call."""
    return cast(F, _called(function, _nrt=False, forceinline=True))


def _called(function: Callable[..., Any], **options: Any) -> Any:
    """numba would compile it once more for each constant that a caller passes, such as a count that starts at 0."""
    dispatcher = _compiled(function, no_cpython_wrapper=True, pipeline_class=DeferredCompiler, **options)
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: typed(tuple(map(unliteral, arguments)), keywords)
    return dispatcher


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    return cast(Any, numba.njit)(function, error_model="numpy", no_cfunc_wrapper=True, **options)


@cache
def cache_folder() -> Path | None:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    user = os.getuid() if hasattr(os, "getuid") else None
    choices = [
        os.environ.get("COREF_SPARK_CACHE"),
        f"{home}/coref-spark",
        f"{tempfile.gettempdir()}/coref-spark-{user}",
    ]
    for folder in map(Path, filter(None, choices)):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Cached machine code is executed, so a folder that another user could have filled is passed over.
            if user is None or folder.stat().st_uid == user:
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


@cache
def source_digest(module: str) -> str:
    source = cast(Any, sys.modules[module].__loader__).get_source(module) or ""
    imported = [source_digest(name) for name in _IMPORT.findall(source) if name != module]
    return hashlib.sha256("".join([numba.__version__, source, *imported]).encode()).hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._module, self._py_file = function.__module__, file

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{self._module}-{self.get_source_stamp()}"

    def get_source_stamp(self) -> str:
        return source_digest(self._module)

    def get_disambiguator(self) -> str:
        return "0"


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = cast(Any, [_Locator])

    def rebuild(self, context: Any, stored: Any) -> Any:
        """Only compiling a caller needs a kernel's bitcode. Reading it anyway would add a quarter to a small run."""
        (name, kind, (machine_code, bitcode)), description, *rest = stored
        context.codegen()._engine._defined_symbols.add(description.llvm_cpython_wrapper_name)
        library = name, kind, (machine_code, binding.parse_assembly("").as_bitcode())
        compiled = super().rebuild(context, (library, description, *rest))
        compiled.library._get_module_for_linking = cache(partial(binding.parse_bitcode, bitcode))
        return compiled


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first import all that it needs to compile, which adds a sixth to a small run.
            rtsys.initialize(context)
            found = self._load_overload(signature, context)
        except Exception:  # a damaged cache costs a compilation, never the run
            found = None
        if found is None:
            _announce_compilation()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


@cache
def _announce_compilation() -> None:
    log.info("Compiling kernels. This takes up to a minute, once; later runs reuse them.")
