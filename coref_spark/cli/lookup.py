"""`coref-spark lookup`: the stored entities that a name may refer to, or what became of an entity id."""

import argparse
import json
from dataclasses import asdict
from typing import Any

from coref_spark.cli.options import allow_after_options
from coref_spark.errors import InputError
from coref_spark.wording import printable


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "lookup",
        help="find the likeliest entities for a name, or follow an entity id",
        description="List the stored entities that a mention would most likely join. The run is only read.",
    )
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve or update")
    asked = parser.add_mutually_exclusive_group(required=True)
    allow_after_options(asked.add_argument("name", type=str, metavar="NAME", nargs="?", help="the mention as written"))
    asked.add_argument("--id", metavar="ENTITY_ID", help="in place of a name: print the present id of an entity")
    parser.add_argument("--context", type=str, metavar="TEXT", help="the text around the name")
    parser.add_argument(
        "--cell",
        type=_cell,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="evidence in another column of the run, as in city=Leeds; may be repeated",
    )
    parser.add_argument("--top", type=int, default=5, metavar="K", help="the most entities to list (default: 5)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local import LocalEngine
    from coref_spark.identity.lineage import follow_ids
    from coref_spark.rounds.stored import StoredRun
    from coref_spark.store import open_run
    from coref_spark.workflows.lookup import look_up

    stored = StoredRun.open(LocalEngine(), open_run(arguments.folder))
    cells = dict(arguments.cell) | ({"context": arguments.context} if arguments.context else {})
    if arguments.id is None:
        matches = [asdict(match) for match in look_up(stored, cells | {"name": arguments.name}, arguments.top)]
        print(json.dumps(matches) if arguments.json else _table(matches))
    elif cells:
        raise InputError("--context and --cell describe a NAME, and --id takes none. Leave them out.")
    else:
        (present,) = follow_ids(stored, [arguments.id])
        print(json.dumps({"entity_id": present}) if arguments.json else present or "removed")


def _table(matches: list[dict[str, Any]]) -> str:
    if not matches:
        return "No stored entity is likely."
    lines = [f"{'Entity':<17}{'Score':>9}  Joins{'Mentions':>10}  Name"]
    for match in matches:
        name = printable((match["name"] or "")[:80])
        joins = "yes" if match["joins"] else "no"
        lines.append(f"{match['entity_id']}{match['score']:9.2f}  {joins:<5}{match['size']:10,}  {name}")
    return "\n".join(lines)


def _cell(text: str) -> tuple[str, str]:
    column, mark, value = text.partition("=")
    if not column or not mark:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=VALUE, as in city=Leeds")
    return column, value
