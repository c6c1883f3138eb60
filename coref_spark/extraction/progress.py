"""A progress bar in the log, for work that the driver can only watch."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

log = logging.getLogger(__name__)
BAR_WIDTH = 20
SHORTEST_PAUSE, PAUSE_FACTOR = 0.5, 50
"""A look at the work may be slow, as in an object store. The pause is then so many times as long."""


@contextmanager
def progress_bar(task: str, total: int, done: Callable[[], int]) -> Iterator[None]:
    """A line for each hundredth. It is marked `transient`, so that a terminal may write the next in its place."""
    finished, started = threading.Event(), time.monotonic()

    def watch() -> None:
        shown, pause = 0, SHORTEST_PAUSE
        while not finished.wait(pause):
            asked = time.monotonic()
            with suppress(OSError):
                if shown < int(100 * (share := done() / total)) < 100:
                    shown = int(100 * share)
                    _show(task, share, f", about {_duration((asked - started) * (1 - share) / share)} left")
            pause = max(SHORTEST_PAUSE, PAUSE_FACTOR * (time.monotonic() - asked))

    _show(task, 0, "")
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
    _show(task, 1, "")


def _show(task: str, share: float, left: str) -> None:
    bar = ("#" * int(BAR_WIDTH * share)).ljust(BAR_WIDTH, "-")
    log.info("%s [%s] %d%%%s", task, bar, 100 * share, left, extra={"transient": share < 1})


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
