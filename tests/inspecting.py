"""Small runs to explain, report and export."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from coref_spark.cli import main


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
