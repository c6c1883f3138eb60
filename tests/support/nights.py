"""A home for the nightly DAG. As a script, this stands in for spark-submit, and runs the same job in process."""

import csv
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq

HEADERS = {
    "mentions": ["mention_id", "name", "context"],
    "removals": ["mention_id"],
    "constraints": ["left", "right", "relation", "weight"],
    "gold": ["mention_id", "entity_id"],
}
PEOPLE = {
    "ada": ("Ada Lovelace", "wrote notes on the analytical engine"),
    "ben": ("Benjamin Okoro", "scored twice in the cup final"),
    "chi": ("Chiyo Tanaka", "conducted the symphony orchestra"),
    "dov": ("Dov Perelman", "opened a bakery by the harbour"),
    "eva": ("Eva Lindqvist", "mapped glaciers from a small plane"),
    "fay": ("Fay Whitcombe", "argued the appeal before the court"),
}


def install_dag(airflow_home):
    """By the manual's own commands."""
    root = Path(__file__).parents[2]
    for line in re.findall(r"^.*\$AIRFLOW_HOME/dags.*$", (root / "docs" / "airflow.md").read_text(), re.MULTILINE):
        subprocess.run(["sh", "-c", line], cwd=root, env={**os.environ, "AIRFLOW_HOME": str(airflow_home)}, check=True)


def mentions(*ids):
    """`ada1` is a mention of Ada."""
    return [(id, PEOPLE[id[:3]][0], " ".join(PEOPLE[id[:3]])) for id in ids]


def write_table(path, rows):
    header = HEADERS[path.stem]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row, *[""] * (len(header) - len(row))] for row in rows)])


def deliver(home, batch, **tables):
    for kind, rows in tables.items():
        write_table(home / "inbox" / batch / f"{kind}.csv", rows)


def first_day(home):
    """Four mentions of each person, held together by constraints, so that no test rests on the model's weights."""
    ids = [f"{person}{number}" for person in PEOPLE for number in range(1, 5)]
    together = [(f"{id[:3]}1", id, "same") for id in ids if id[3] != "1"]
    deliver(home, "2026-01-01", mentions=mentions(*ids), constraints=together)
    write_table(home / "gold.csv", [(id, id[:3]) for id in [*ids, "ada5", "eva5"]])
    (home / "settings.toml").write_text("[rounds]\nmost = 2\n[update]\nrefresh_after = 1\n")


def pointer(home):
    return json.loads((home / "published.json").read_text())


def published(home, table="assignments", column="entity_id"):
    rows = pq.read_table(home / pointer(home)["run"] / table).to_pydict()
    return dict(zip(rows["mention_id"], rows[column], strict=True))


if __name__ == "__main__":
    *_, job, home, name = sys.argv
    sys.exit(runpy.run_path(job)["main"](home, name, master=None))
