"""Fit and measure `confidence`, and a run's estimates of its own precision and recall.

    python -m benchmarks.confidence [--corpora FOLDER] [--fit] [--runs FOLDER]

The calibration is fitted on default runs of the training parts and of generated tables. Each test part is then scored
under a calibration that was fitted without its corpus. --fit also writes the one that is fitted on all of them, which
must follow every refit of the default model.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.calibration import Examples, fit
from benchmarks.corpora import command, corpora_parser
from benchmarks.generators import FAMILIES
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds import confidence
from coref_spark.rounds.confidence import CHANCES, Calibrator, precision_of
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.signals import SIGNALS, tree_signals
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run

MOST_MENTIONS, SEEDS, GENERATED_WEIGHT = 15_000, range(1_000, 1_002), 0.25
HEADER = "| Corpus | Misplaced | AUC | Calibration error | Precision: estimated, true | Recall: estimated, true |"


def placements(run: Path, gold: pd.DataFrame) -> pd.DataFrame:
    """For each labelled mention: its SIGNALS, the `mentions` of its entity, and what each of CHANCES is the chance of.

    Where only some rows are labelled, those are whole entities, so that any other row in their entity is an error.
    """
    stored = StoredRun.open(LocalEngine(), open_run(str(run)))
    forest, assigned = stored.table("forest").select(*SELECTING).collect(), stored.table("assignments").collect()
    trees, placed = select_nodes(forest, stored.run.manifest["cut"])
    signals = tree_signals(trees, placed, np.unique(values(forest["super"]), return_inverse=True)[1])
    rows = assigned.select(["mention_id", "entity_id"]).to_pandas().set_axis(hash_strings(assigned["mention_id"]))
    rows = rows.join(pd.DataFrame(signals, placed["id"][placed["size"] == 1], SIGNALS)).sort_index()
    rows["mentions"] = rows.groupby("entity_id").mention_id.transform("size")
    rows = rows.merge(gold[["mention_id", "entity_id"]].dropna().rename(columns={"entity_id": "true"}))
    piece = rows.groupby(["true", "entity_id"]).mention_id.transform("size")
    largest = (piece == piece.groupby(rows.true).transform("max")) & (
        piece == piece.groupby(rows.entity_id).transform("max")
    )
    recall = piece / rows.groupby("true").mention_id.transform("size")
    return rows.assign(confidence=largest * 1.0, purity=(piece - 1) / (rows.mentions - 1), recall=recall)


def examples_of(rows: pd.DataFrame, weight: float = 1.0) -> Examples:
    return Examples(rows[list(SIGNALS)].to_numpy(), rows[list(CHANCES)].to_numpy(), weight)


def auc(stated: np.ndarray, right: np.ndarray) -> float:
    """The chance that a rightly placed mention has more confidence than a misplaced one."""
    good, bad = right.sum(), (~right).sum()
    return float((pd.Series(stated).rank()[right].sum() - good * (good + 1) / 2) / (good * bad)) if bad else 1.0


def calibration_error(stated: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and the share that is right, over ten bins of equal size."""
    return float(
        np.mean([abs(gaps.mean()) for gaps in np.array_split((stated - right)[stated.argsort(kind="stable")], 10)])
    )


def measures(rows: pd.DataFrame, calibration: Calibrator) -> list[float]:
    """In the order of HEADER."""
    (stated, purity, recall), right = calibration.chances(examples_of(rows).signals).T, rows.confidence.to_numpy() > 0
    precisions = [precision_of(own, rows.mentions).mean() for own in (purity, rows.purity.fillna(1))]
    return [
        1 - right.mean(),
        auc(stated, right),
        calibration_error(stated, right),
        *precisions,
        recall.mean(),
        rows.recall.mean(),
    ]


def resolved(table: pa.Table, run: Path) -> Path:
    """A run that is already there is used again."""
    if not (run / "manifest.json").exists():
        mentions = run.with_suffix(".parquet")
        pq.write_table(table.drop_columns({"entity_id"} & {*table.column_names}), mentions)
        command("resolve", mentions, "--out", run)
    return run


def thinned(table: pa.Table) -> pa.Table:
    """Whole documents, or whole entities, up to about MOST_MENTIONS. A table that is labelled in part stays whole."""
    if len(table) <= MOST_MENTIONS or table["entity_id"].null_count:
        return table
    documents, entities = (
        len(table[name].unique()) if name in table.column_names else 0 for name in ("doc_id", "entity_id")
    )
    keys = hash_strings(table["doc_id" if 0 < documents < entities else "entity_id"])
    return table.filter(keys % len(table) < MOST_MENTIONS)


def corpus_placements(folder: Path, runs: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The placements of the training and the test part. For records both parts are one table, and so one run."""
    train, test = (pq.read_table(folder / f"{part}.parquet") for part in ("train", "test"))
    tested, train = resolved(test, runs / f"{folder.name}-test"), thinned(train)
    trained = tested if folder.parent.name == "records" else resolved(train, runs / f"{folder.name}-train")
    return placements(trained, train.to_pandas()), placements(tested, pd.read_parquet(folder / "test_gold.parquet"))


def generated(runs: Path) -> Iterator[Examples]:
    for family in (name for name in FAMILIES if not name.startswith("case:")):
        for seed in SEEDS:
            run = resolved(table := FAMILIES[family](seed), runs / f"{family}-{seed}")
            yield examples_of(placements(run, table.to_pandas()), GENERATED_WEIGHT)


def print_row(name: str, found: list[float]) -> None:
    print("| {} | {:.1%} | {:.3f} | {:.3f} | {:.2f}, {:.2f} | {:.2f}, {:.2f} |".format(name, *found), flush=True)


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--without", nargs="+", default=(), metavar="NAME", help="corpora to leave out altogether")
    parser.add_argument("--runs", type=Path, help="keep the runs here, and use those that are there")
    parser.add_argument("--fit", action="store_true", help=f"write coref_spark/rounds/{confidence.FILE}")
    arguments = parser.parse_args()
    folders = sorted(
        file.parent for depth in ("*", "records/*") for file in arguments.corpora.glob(f"{depth}/train.parquet")
    )
    with tempfile.TemporaryDirectory() as scratch:
        (runs := arguments.runs or Path(scratch)).mkdir(exist_ok=True)
        parts = {
            folder.name: corpus_placements(folder, runs) for folder in folders if folder.name not in arguments.without
        }
        invented = list(generated(runs))
    real, found = {name: examples_of(train) for name, (train, _) in parts.items()}, []
    if arguments.fit:
        layers = {name: layer.round(4).tolist() for name, layer in fit([*real.values(), *invented])._asdict().items()}
        lines = (f' "{name}": {json.dumps(layer)}' for name, layer in ({"signals": SIGNALS} | layers).items())
        Path(confidence.__file__).with_name(confidence.FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(HEADER, "|---" * 6 + "|", sep="\n")
    for name, (_, test) in parts.items():
        found.append(measures(test, fit([*(own for other, own in real.items() if other != name), *invented])))
        print_row(name, found[-1])
    print_row("Mean", np.mean(found, axis=0).tolist())
    precision, recall = np.abs(np.diff(np.array(found)[:, 3:].reshape(-1, 2, 2))).mean(axis=0).ravel()
    print(f"\nOn average, the estimates are off by {precision:.3f} in precision and {recall:.3f} in recall.")


if __name__ == "__main__":
    main()
