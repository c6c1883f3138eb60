"""The command line.

Each command is a module whose `register(subparsers)` adds a parser and sets its default `run`, a function of the parsed
arguments. That function imports what it needs, so that `--help` and the light commands start at once.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from coref_spark import __version__
from coref_spark.cli.console import run_reporting
from coref_spark.cli.options import not_empty

COMMANDS: list[str] = [
    # One module of this package on each line, in the order of --help.
    "resolve",
    "train",
    "update",
    "lookup",
    "evaluate",
    "explain",
    "report",
    "export",
    "extract",
    "example",
]


def main(argv: Sequence[str] | None = None, submitted: bool = False) -> int:
    """Run a command, and return its exit status. A `submitted` one uses the session that spark-submit has set up."""
    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    if submitted:
        from coref_spark.cli.submitted import run_submitted

        return run_reporting(partial(run_submitted, arguments), arguments.quiet)
    return run_reporting(partial(arguments.run, arguments), arguments.quiet)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="coref-spark", description="Find which mentions are the same entity.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").register(subparsers)
    for command in subparsers.choices.values():
        command.register("type", None, not_empty)
        command.add_argument("--quiet", action="store_true", help="show warnings and errors, but no progress")
    return parser
