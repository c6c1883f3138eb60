"""The command line.

Each command is a module whose `register(subparsers)` adds a parser and sets its default `run`, a function of the parsed
arguments. That function imports what it needs, so that `--help` and the light commands start at once.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from coref_spark import __version__
from coref_spark.cli.console import escape_what_cannot_be_encoded, printable, run_reporting
from coref_spark.cli.options import not_empty

COMMANDS: list[str] = [
    # One module of this package on each line, in the order of --help.
    "resolve",
    "link",
    "train",
    "update",
    "lookup",
    "evaluate",
    "explain",
    "report",
    "review",
    "export",
    "extract",
    "example",
]
SHOWN_ARGUMENTS = 10


def main(argv: Sequence[str] | None = None, submitted: bool = False) -> int:
    """Run a command, and return its exit status. A `submitted` one uses the session that spark-submit has set up."""
    escape_what_cannot_be_encoded()
    try:
        arguments = _parsed(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    if submitted:
        from coref_spark.cli.submitted import run_submitted

        return run_reporting(partial(run_submitted, arguments), arguments.quiet)
    return run_reporting(partial(arguments.run, arguments), arguments.quiet)


def _parsed(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    arguments, others = parser.parse_known_args(argv)
    if others:
        # The shell has most likely expanded a glob.
        cure = " To read several files, give their folder, or a glob in quotes." if os.path.isfile(others[0]) else ""
        parser.error(f"unrecognized arguments: {' '.join(others[:SHOWN_ARGUMENTS])}.{cure}")
    return arguments


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A script that shortened an option would break once another began with the same letters.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="coref-spark", description="Find which mentions are the same entity.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").register(subparsers)
    for command in subparsers.choices.values():
        command.register("type", None, not_empty)
        command.add_argument("--quiet", action="store_true", help="show warnings and errors, but no progress")
    return parser
