"""Running commands as users do, and reading what they wrote."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq

from coref_spark.uris import child, locate

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "people.csv"
FAULTY_JOB = ROOT / "tests" / "support" / "faulty_job.py"


def python(*arguments, environment=None, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **(environment or {})},
        capture_output=True,
        text=True,
        check=False,
        timeout=1800,
        **options,
    )


def coref_spark(*arguments, **options):
    return python("-m", "coref_spark", *arguments, **options)


def rows_of(run, table):
    return sorted(pq.read_table(Path(run) / table).to_pylist(), key=repr)


def manifest_of(run):
    return json.loads((run / "manifest.json").read_text())


def entity_of(run):
    rows = rows_of(run, "assignments")
    found = {row["mention_id"]: row["entity_id"] for row in rows}
    assert len(found) == len(rows)
    return found


def result(run):
    """All that must be the same on every engine."""
    keys = {"assignments": "mention_id", "entities": "entity_id", "tree": "node_id"}
    tables = {name: locate(child(str(run), name)) for name in keys}
    return {
        name: pq.read_table(path, filesystem=system).sort_by(keys[name]).to_pylist()
        for name, (system, path) in tables.items()
    }
