"""What a command shows on standard error, and the status that it exits with."""

import codecs
import errno
import io
import json
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from coref_spark.errors import CorefError, CorefWarning, InputError, redacted, without_secrets
from coref_spark.wording import counted

RESUMES = "Finished output is unharmed, and the same command takes up the work again."


def escape_what_cannot_be_encoded() -> None:
    """A console in a code page such as 1252 shows other characters as \\u escapes, which JSON reads back too."""
    codecs.register_error("unicode-escapes", _as_escapes)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="unicode-escapes")


def _as_escapes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def for_terminal(message: str) -> str:
    """Messages quote headers, ids and URIs, which may hold a password, or an escape code that a terminal would obey."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in redacted(message))


def written(count: int, noun: str, out: str) -> str:
    return f"{counted(count, f'{noun} is', f'{noun}s are')} in {without_secrets(out)}."


def run_reporting(command: Callable[[], int | None], quiet: bool) -> int:
    """Run a command, turning each failure that a user can cure into one message. Bugs keep their traceback."""
    try:
        with _progress_on_stderr(quiet), _termination_as_interrupt():
            status = command() or 0
            sys.stdout.flush()
            return status
    except CorefError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except (KeyboardInterrupt, SystemError) as error:  # numba wraps an interrupt during a kernel in SystemErrors
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        return _fail(f"interrupted. {RESUMES}", 1)
    except MemoryError:
        return _fail("out of memory. Use a larger machine, or --master to run on Spark, which spills to disk.", 1)
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return _fail(f"the disk is full ({error}). Free some space. {RESUMES}", 1)
        return _fail(str(error), 1)


def _fail(message: str, status: int) -> int:
    print(f"coref-spark: error: {for_terminal(message)}", file=sys.stderr)
    return status


class _Progress(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self._start, self._covered = time.time(), 0

    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        line = f"[{record.created - self._start:6.1f}s] {level}{for_terminal(record.getMessage())}"
        is_transient = getattr(record, "transient", False) and sys.stderr.isatty()
        line, self._covered = line.ljust(self._covered), len(line) * is_transient
        return line + ("\r" if is_transient else "\n")


@contextmanager
def _progress_on_stderr(quiet: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("coref_spark"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Progress())
    handler.terminator = ""  # on a terminal, the next line is written over a progress bar
    level = logger.level
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore", category=CorefWarning):  # the log shows them
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Schedulers stop a job with SIGTERM, which would otherwise skip all cleaning up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
