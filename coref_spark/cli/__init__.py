"""The command line, which calls only the public API.

Each command is a module, whose docstring is its description. Its `add_arguments(parser)` names each argument as the API
does, and its `run` takes them as keywords and returns the text to print. The API loads when it is first called, so that
`--help` starts at once.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from coref_spark import __version__
from coref_spark.cli.console import escape_what_cannot_be_encoded, for_terminal, run_reporting
from coref_spark.cli.options import not_empty

COMMANDS = {
    "resolve": "find the entities in a table of mentions, or in documents",
    "link": "match the rows of two tables, or tie mentions to a reference list",
    "train": "learn a model from labelled mentions",
    "update": "add, replace or remove mentions, or correct a run, and keep its entity ids",
    "lookup": "find the likeliest entities for a name or for each row of a file, or follow an entity id",
    "evaluate": "score a run against true entities",
    "explain": "say why two mentions are together, or why not",
    "report": "write a page on which to browse and review a run",
    "review": "answer the doubtful pairs of a run, in a spreadsheet or here",
    "export": "write the input's rows with their entities, one best record for each entity, links or pairs",
    "extract": "find the mentions in documents",
    "example": "write a small table, or a folder of articles, to try the commands on",
}
SHOWN_ARGUMENTS = 10


def main(argv: Sequence[str] | None = None, submitted: bool = False) -> int:
    """Run a command, and return its exit status. A `submitted` one uses the session that spark-submit has set up."""
    escape_what_cannot_be_encoded()
    try:
        options = _parsed(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    command, quiet = options.pop("command"), options.pop("quiet")
    if submitted:
        from coref_spark.cli.submitted import run_submitted

        command = partial(run_submitted, command)
    return run_reporting(lambda: print(command(**options)), quiet)


def _parsed(argv: Sequence[str] | None) -> dict[str, Any]:
    """An option that may be repeated, and was not given, is left to the API's default."""
    parser = build_parser()
    arguments, others = parser.parse_known_args(argv)
    if others:
        # The shell has most likely expanded a glob.
        cure = " To read several files, give their folder, or a glob in quotes." if os.path.isfile(others[0]) else ""
        parser.error(f"unrecognized arguments: {' '.join(others[:SHOWN_ARGUMENTS])}.{cure}")
    return {name: given for name, given in vars(arguments).items() if given != []}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A script that shortened an option would break once another began with the same letters.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        super().error(for_terminal(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="coref-spark", description="Find which mentions are the same entity.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        module = import_module(f"{__name__}.{name}")
        module.add_arguments(command := subparsers.add_parser(name, help=summary, description=module.__doc__))
        command.register("type", None, not_empty)
        command.add_argument("--quiet", action="store_true", help="show warnings and errors, but no progress")
        command.set_defaults(command=module.run)
    return parser
