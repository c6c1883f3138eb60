"""The errors and warnings that a user can act on, and keeping secrets out of all that is shown or stored."""

import logging
import re
import traceback
import warnings

_PORT_OR_DRIVE = r"(?:hdfs|viewfs)://[^/:]*:\d+/|file:/+[a-z]:[/\\]"
CREDENTIALS = re.compile(rf"(?!{_PORT_OR_DRIVE})[a-z][a-z0-9+.-]+://?[^/:?]*:(?=.*@)", re.IGNORECASE)
"""Matches a URI up to where its password begins."""
_URI_IN_TEXT = re.compile(r"\b[a-z][a-z0-9+.-]{1,30}:/\S*[^\s:,.)\"']", re.IGNORECASE)


class CorefError(Exception):
    """A failure with a known cause, such as a full disk. The command prints it and exits with 1."""

    def __init__(self, message: str) -> None:
        super().__init__(redacted(message))


class InputError(CorefError, ValueError):
    """Bad input or usage. The message names the place, the cause and the cure; the command exits with 2."""


class CorefWarning(UserWarning):
    """Something that the user should know, such as rows that were left out, after which the work goes on."""


class WarningHandler(logging.Handler):
    """Raises each warning that the package logs through `warnings` too, where Python's users see it.

    It does so at once, in the thread that logs, so a filter that makes it an error stops the call unfinished.
    """

    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        """With no registry, a second call's warning is shown even if it has the words of the first's."""
        place = _caller() or (record.pathname, record.lineno, record.name)
        warnings.warn_explicit(redacted(record.getMessage()), CorefWarning, *place)


def _caller() -> tuple[str, int, str] | None:
    """The file, line and module that called into the package. A worker thread has none."""
    caller, is_ours = None, False
    for frame, line in traceback.walk_stack(None):
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] == "coref_spark":
            is_ours = True
        elif is_ours and module != "contextlib":
            is_ours, caller = False, (frame.f_code.co_filename, line, module)
    return None if caller and caller[2].startswith(("concurrent.", "threading")) else caller


def without_secrets(uri: str) -> str:
    """A URI without its user, password and options. A password may hold any character, so it runs to the last `@`.

    The query of a web address stays, since it is no storage option but may be part of a mention's id.
    """
    scheme, slashes, rest = re.split("(:/+)", uri, maxsplit=1) if ":/" in uri else ("", "", uri)
    if CREDENTIALS.match(uri):
        # An `@` among the options cannot be told from one in the password, and then neither side of it is safe.
        rest = "" if re.search(r"@.*\?\w+=.*@", rest) else rest.rpartition("@")[2]
    mark = {"sc": ";", "http": None, "https": None}.get(scheme.lower(), "?")
    return scheme + slashes + (rest.partition(mark)[0] if mark and scheme else rest)


def redacted(message: str) -> str:
    """A message without the secrets of any URI in it, whoever worded it."""
    return _URI_IN_TEXT.sub(lambda uri: without_secrets(uri[0]), message)
