"""Write the stored run and model of the present format to tests/fixtures/format-N.

    python -m scripts.make_fixtures

Later releases must open them, so a folder that exists is refused. Delete it first only if its format is unreleased.
"""

import sys
import tempfile
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from coref_spark.cli import main
from coref_spark.store import FORMAT_VERSION

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "people.csv"
CONSTRAINTS = "left,right,relation,weight\nm001,m002,different,\nm003,m020,same,\nm005,m030,different,0.5\n"


def run(*arguments: object) -> None:
    if status := main([*map(str, arguments), "--quiet"]):
        sys.exit(status)


def make_fixtures(folder: Path, scratch: Path) -> None:
    """The run has been updated, so that none of its tables is empty. No document is split between the batches."""
    rows = csv.read_csv(EXAMPLE)
    first, later, constraints, removals = (scratch / f"{name}.csv" for name in ("first", "later", "pairs", "remove"))
    csv.write_csv(rows.slice(0, 61), first)
    csv.write_csv(rows.slice(61, 3), later)
    constraints.write_text(CONSTRAINTS)
    folder.mkdir()
    run("train", EXAMPLE, "--out", folder / "model.json")
    run("resolve", first, "--model", folder / "model.json", "--out", scratch / "run")
    assigned = pq.read_table(scratch / "run" / "assignments").sort_by("mention_id")
    csv.write_csv(assigned.filter(pc.equal(assigned["entity_id"], assigned["entity_id"][-1])), removals)
    (refresh := scratch / "refresh.toml").write_text("update.refresh_after = 0")
    run("update", scratch / "run", "--remove", removals, "--config", refresh, "--out", scratch / "fewer")
    refresh.write_text("update.refresh_after = 0.25")
    run("update", scratch / "fewer", later, "--constraints", constraints, "--config", refresh, "--out", folder / "run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make_fixtures(ROOT / "tests" / "fixtures" / f"format-{FORMAT_VERSION}", Path(temporary))
