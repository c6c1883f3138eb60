"""Settings of the whole process, which a command may make and a library may not. Figures are for 50,000 rows."""

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8
_MALLOC = {_MMAP_THRESHOLD: 32 << 20, _TRIM_THRESHOLD: 256 << 20, _TOP_PAD: 16 << 20, _ARENA_MAX: 1}
"""With one arena, a thread uses what another has freed, which lowers the peak by a sixth."""
_HEAVY = ("resolve", "link", "update", "train", "lookup", "explain", "evaluate", "export", "report", "review")


@contextmanager
def tuned_process(argv: Sequence[str]) -> Iterator[None]:
    gc.set_threshold(200_000)  # importing numba makes that many objects, and collecting them in vain takes 0.15 s
    _keep_freed_memory()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the engine has a thread for each core, and idle ones here spin
    if argv and argv[0] in _HEAVY and not any(word.startswith(("--master", "-h", "--help")) for word in argv):
        _start_arrow_without_pandas()
    yield
    gc.freeze()  # or they would all be walked once more on the way out


def with_kernels(job: Callable[..., object], options: dict[str, Any]) -> str:
    """What the job returns, as text. The kernels of its later stages are made ready while it reads its input."""
    from coref_spark.cli.compiling import compiling_ahead

    with compiling_ahead():
        return str(job(**options))


def _keep_freed_memory() -> None:
    """Batches come and go by the hundred. Handing each back costs about 0.3 s of system time."""
    with suppress(OSError, AttributeError, TypeError):  # only glibc has these settings
        for option, value in _MALLOC.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _start_arrow_without_pandas() -> None:
    """Arrow looks for pandas once, when it makes its first array. Only Spark needs it, and it takes 0.3 s to import."""

    class Hidden:
        @staticmethod
        def find_spec(name: str, *_: object) -> None:
            if name == "pandas":
                raise ImportError(name)

    sys.meta_path.insert(0, Hidden)  # type: ignore[arg-type]
    try:
        import pyarrow

        pyarrow.array([0])
    finally:
        sys.meta_path.remove(Hidden)  # type: ignore[arg-type]
