"""List the stored entities that a mention would most likely join. The run is only read."""

import json
from argparse import ArgumentParser
from collections import UserString
from typing import Any

import coref_spark
from coref_spark.cli.console import written
from coref_spark.cli.options import READING, add_shared, allow_after_options, pairs
from coref_spark.errors import InputError
from coref_spark.wording import printable


class _File(UserString):
    """To `lookup`, text is a name, and `pathlib` would spoil a URI."""

    def __fspath__(self) -> str:
        return self.data


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run")
    add, add_asked = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    allow_after_options(add_asked("name", type=str, metavar="NAME", nargs="?", help="the mention as written"))
    add_asked("--file", metavar="FILE", help="in place of a name: a table of mentions, each looked up")
    add_asked("--id", dest="id_", metavar="ENTITY_ID", help="in place of a name: print the present id of an entity")
    add("--context", type=str, metavar="TEXT", help="the text around the name")
    cell = pairs("cells", "COLUMN=VALUE", "city=Leeds", optional="right")
    add("--cell", **cell, help="evidence in another column of the run, as in city=Leeds; may be repeated")
    add("--top", type=int, default=5, metavar="K", help="the most entities for a mention (default: 5)")
    add_shared(output := parser.add_mutually_exclusive_group(), "--json")
    output.add_argument("--out", metavar="FILE", help="write the answers to a .csv, .xlsx, .jsonl or .parquet file")
    add_shared(parser, "--overwrite", *READING)


def run(run: str, name: str | None, file: str, id_: str, context: str, as_json: bool, **options: Any) -> str:
    cells = options.pop("cells", {}) | ({"context": context} if context else {})
    if name is None and not (cells or id_ or file):
        raise InputError("There is nothing to look up. Give a NAME, --cell, --file or --id.")
    if cells and (id_ or file):
        raise InputError("--context and --cell describe a NAME, and --id and --file take none. Leave them out.")
    if id_ and options["out"]:
        raise InputError("--id prints one id, and writes no file. Leave out --out.")
    loaded = coref_spark.load(run, frames="arrow")
    if id_:
        (present,) = loaded.follow([id_])
        return json.dumps({"entity_id": present}) if as_json else present or "removed"
    asked = _File(file) if file else cells | ({} if name is None else {"name": name})
    found = coref_spark.lookup(loaded, asked, **options)
    if options["out"]:
        return written(len(found), "answer", options["out"])
    return json.dumps(found.to_pylist()) if as_json else _table(found.to_pylist())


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
