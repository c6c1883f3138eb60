"""Running commands as users do, and reading what they wrote."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest

from coref_spark.cli import main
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


def on_both_engines(job, out, *arguments):
    """Run a command into `out-local`, and its script in jobs/ on the session that is open into `out-spark`.

    In the arguments, `{}` stands for either ending. The results must be equal.
    """
    local, spark = (
        [*(str(one).format(end) for one in arguments), "--out", f"{out}-{end}"] for end in ("local", "spark")
    )
    assert main([job, *local, "--quiet"]) == 0
    with patch.object(sys, "argv", [job, *spark, "--quiet"]), pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "jobs" / f"{job}.py"), run_name="__main__")
    assert manifest_of(Path(f"{out}-spark"))["engine"].startswith("Spark")
    assert result(f"{out}-spark") == result(f"{out}-local")
    return Path(f"{out}-spark")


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
