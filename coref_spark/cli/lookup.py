"""`coref-spark lookup`: the stored entities that new mentions may refer to, or what became of an entity id."""

import argparse
import json
from typing import Any

from coref_spark.cli.options import add_folder_argument, add_input_options, add_overwrite_option, allow_after_options
from coref_spark.errors import InputError
from coref_spark.wording import counted, printable


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "lookup",
        help="find the likeliest entities for a name or for each row of a file, or follow an entity id",
        description="List the stored entities that a mention would most likely join. The run is only read.",
    )
    add_folder_argument(parser)
    asked = parser.add_mutually_exclusive_group()
    allow_after_options(asked.add_argument("name", type=str, metavar="NAME", nargs="?", help="the mention as written"))
    asked.add_argument("--file", metavar="FILE", help="in place of a name: a table of mentions, each looked up")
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
    parser.add_argument("--top", type=int, default=5, metavar="K", help="the most entities for a mention (default: 5)")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument("--out", metavar="FILE", help="write the answers to a .csv, .xlsx, .jsonl or .parquet file")
    add_overwrite_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.api.lookup import ask
    from coref_spark.api.run import load
    from coref_spark.uris import shown

    cells = dict(arguments.cell) | ({"context": arguments.context} if arguments.context else {})
    if arguments.name is None and not (cells or arguments.id or arguments.file):
        raise InputError("There is nothing to look up. Give a NAME, --cell, --file or --id.")
    run = load(arguments.folder, frames="arrow")
    if cells and (arguments.id or arguments.file):
        raise InputError("--context and --cell describe a NAME, and --id and --file take none. Leave them out.")
    if arguments.id:
        if arguments.out:
            raise InputError("--id prints one id, and writes no file. Leave out --out.")
        (present,) = run.follow([arguments.id])
        print(json.dumps({"entity_id": present}) if arguments.json else present or "removed")
        return
    asked = arguments.file or cells | ({} if arguments.name is None else {"name": arguments.name})
    options = {name: getattr(arguments, name) for name in ("top", "config", "out", "overwrite")}
    found = ask(run._stored(), asked, columns=dict(arguments.column), **options)
    if arguments.out:
        print(f"{counted(len(found), 'answer is', 'answers are')} in {shown(arguments.out)}.")
    else:
        print(json.dumps(found.to_pylist()) if arguments.json else _table(found.to_pylist()))


def _table(answers: list[dict[str, Any]]) -> str:
    if not answers:
        return "No stored entity is likely."
    lines = [f"{'Entity':<17}{'Score':>9}{'Chance':>8}  Joins{'Mentions':>10}  Name"]
    for answer in answers:
        if answer.get("rank") == 1:
            lines += ["", printable(f"{answer['mention_id']}: {answer['query'] or '(no name)'}")]
        figures = f"{answer['score']:9.2f}{answer['chance']:8.2f}  {'yes' if answer['joins'] else 'no':<5}"
        name = (answer["name"] or "")[:80] + (f" ({answer['details']})" if answer["details"] else "")
        lines.append(f"{answer['entity_id']}{figures}{answer['size']:10,}  {printable(name)}")
    return "\n".join(lines)


def _cell(text: str) -> tuple[str, str]:
    column, mark, value = text.partition("=")
    if not column or not mark:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=VALUE, as in city=Leeds")
    return column, value
