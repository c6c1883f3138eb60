"""Measure updates against full runs: their accuracy, their cost, and how many ids they keep.

    python -m benchmarks.updates [--only batches cost ids] [--corpora FOLDER] [--names wikilinks ...] [--scale 0.1]

batches  each corpus in ten batches, in random order and sorted, against one full run, under the default model
cost     the wall time of adding 1% to 1.5 million synthetic mentions, against that of resolving them all
ids      the share of wikilinks' mentions that keep their entity id when 1% is added

The exit status is 1 if a target is missed.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.speed.bench import COREF_SPARK
from benchmarks.speed.findings import Ratio
from benchmarks.speed.processes import measure
from benchmarks.synthetic import write_mentions
from coref_spark.cli import main as coref_spark
from coref_spark.metrics import evaluate_labels

BATCHES = 10
CORPORA = {"wikilinks": "partial", "patentsview": "complete", "arnetminer": "partial"}
"""With how each is labelled."""


def batches(options: argparse.Namespace, scratch: Path) -> Iterator[Ratio]:
    for name in options.names:
        table, gold = (pq.read_table(options.corpora / name / f"{part}.parquet") for part in ("test", "test_gold"))
        full = evaluate_labels(fed([table], scratch), gold, CORPORA[name])["b3_f1"]
        yield Ratio(f"{name}: B³ F1 of a full run", full)
        orders = {"in random order": table.take(np.random.default_rng(0).permutation(len(table)))}
        orders |= {f"sorted by {by}": table.sort_by(by) for by in ("name", "year") if by in table.column_names}
        for order, rows in orders.items():
            step = -(-len(rows) // BATCHES)
            found = fed([rows.slice(start, step) for start in range(0, len(rows), step)], scratch)
            loss = full - evaluate_labels(found, gold, CORPORA[name])["b3_f1"]
            yield Ratio(f"{name}: B³ F1 lost in ten batches, {order}", loss, "≤", 0.01)


def cost(options: argparse.Namespace, scratch: Path) -> Iterator[Ratio]:
    whole, old, new = (scratch / f"{name}.parquet" for name in ("whole", "old", "new"))
    write_mentions(whole, round(1_515_000 * options.scale))
    parts = with_one_percent_more(pq.read_table(whole))
    fed([part.slice(0, len(part) // 100 + 1) for part in parts], scratch)  # so that nothing is left to compile
    for path, part in zip((old, new), parts, strict=True):
        pq.write_table(part, path, row_group_size=25_000)
    del parts, part
    measure([*COREF_SPARK, "resolve", old, "--out", scratch / "old"])
    full = measure([*COREF_SPARK, "resolve", whole, "--out", scratch / "whole"])
    added = measure([*COREF_SPARK, "update", scratch / "old", new, "--out", scratch / "new"])
    print(added.progress, file=sys.stderr)
    yield Ratio("Synthetic: seconds of a full run", full.wall)
    yield Ratio("Synthetic: CPU time of adding 1%, over a full run's", added.cpu / full.cpu)
    target = ("≤", 0.1) if options.scale == 1 else ()
    yield Ratio("Synthetic: wall time of adding 1%, over a full run's", added.wall / full.wall, *target)


def ids(options: argparse.Namespace, scratch: Path) -> Iterator[Ratio]:
    after = fed(with_one_percent_more(pq.read_table(options.corpora / "wikilinks" / "test.parquet")), scratch)
    both = pq.read_table(scratch / "run-0" / "assignments").join(after, "mention_id", right_suffix="_after")
    kept = pc.mean(pc.equal(both["entity_id"], both["entity_id_after"])).as_py()
    yield Ratio("wikilinks: share of mentions that keep their entity id when 1% is added", kept, "≥", 0.995)


def with_one_percent_more(table: pa.Table) -> list[pa.Table]:
    new = np.random.default_rng(0).permutation(len(table)) < len(table) // 101
    return [table.filter(~new), table.filter(new)]


def fed(tables: list[pa.Table], scratch: Path) -> pa.Table:
    """The assignments after resolving the first table and adding each of the others. The last two runs are kept."""
    for number, table in enumerate(tables):
        pq.write_table(table, batch := scratch / "batch.parquet")
        before, out = (scratch / f"run-{n % 2}" for n in (number - 1, number))
        shutil.rmtree(out, ignore_errors=True)
        command = ["update", before] if number else ["resolve"]
        with redirect_stdout(sys.stderr):
            if status := coref_spark([*map(str, [*command, batch, "--out", out]), "--quiet"]):
                sys.exit(status)
    return pq.read_table(out / "assignments")


MEASURES = {"batches": batches, "cost": cost, "ids": ids}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES), help="the measures to take")
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
    parser.add_argument("--names", nargs="+", choices=CORPORA, default=list(CORPORA), help="the corpora for batches")
    parser.add_argument("--scale", type=float, default=1.0, help="shrink the input of cost, which then has no target")
    options, missed = parser.parse_args(), False
    if set(options.only) != {"cost"} and not options.corpora.is_dir():
        parser.error(f"{options.corpora}: no such folder. Give --corpora, or --only cost.")
    print("| Measure | Found | Target | Met |\n| --- | --- | --- | --- |")
    for name in options.only:
        with tempfile.TemporaryDirectory(prefix="coref-spark-updates-") as scratch:
            for ratio in MEASURES[name](options, Path(scratch)):
                target, met = (
                    (f"{ratio.relation} {ratio.target}", "yes" if ratio.met else "no") if ratio.relation else ("", "")
                )
                print(f"| {ratio.title} | {ratio.value:.4f} | {target} | {met} |", flush=True)
                missed |= ratio.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
