"""Small runs to explain, report and export."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.cli import main
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run


def run_command(*arguments):
    assert main([*map(str, arguments[:1]), "--quiet", *map(str, arguments[1:])]) == 0


def resolved(folder, rows, config="", constraints=(), options=()):
    """A run of a file, or of a list of rows. A constraint is left, right, relation and perhaps a weight."""
    folder.mkdir(exist_ok=True)
    if isinstance(rows, list):
        pq.write_table(pa.Table.from_pylist(rows), rows := folder / "rows.parquet")
    (folder / "config.toml").write_text(config)
    if constraints:
        keys = ("left", "right", "relation", "weight")
        lines = [json.dumps(dict(zip(keys, row, strict=False))) for row in constraints]
        (folder / "constraints.jsonl").write_text("\n".join(lines))
        options = (*options, "--constraints", folder / "constraints.jsonl")
    run_command("resolve", rows, "--out", folder / "run", "--config", folder / "config.toml", *options)
    return folder / "run"


def linked(folder, left, right, mode, constraints=(), shelved=True):
    """A run of two tables, each of names by id. A constraint is left, right and a relation, or else `same`."""
    for side, names in (("left", left), ("right", right)):
        cells = {"mention_id": list(names), "name": list(names.values())}
        cells |= {"shelf": [f"{side} {id_}" for id_ in names]} if shelved else {}
        pq.write_table(pa.table(cells), folder / f"{side}.parquet")
    rows = [",".join((*row, "same")[:3]) for row in constraints]
    (folder / "given.csv").write_text("\n".join(["left,right,relation", *rows]))
    options = (*filter(None, [mode]), *("--constraints", folder / "given.csv") * bool(rows))
    run_command("link", folder / "left.parquet", folder / "right.parquet", *options, "--out", folder / "run")
    return folder / "run"


def stored(run, engine=None):
    return StoredRun.open(engine or LocalEngine(), open_run(str(run)))
