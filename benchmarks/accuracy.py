"""F1 on the test part of each corpus: trained, and with no labels. Prints Markdown.

    python -m benchmarks.refit --out /tmp/all.json --leave-out /tmp/without
    python -m benchmarks.accuracy --without /tmp/without [--seeds 3] [--only weps ...]

Text is scored by B³ and records by pairs. A trained model is scored only on the records that had no label in training.
`--without` holds the default model refitted without each corpus, which is what a new user can expect. The folds of a
corpus overlap, so the shipped default has seen their test rows: training on folds starts from the refitted one too.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.corpora import TABLES, TEXT, command, corpora_parser, splits
from coref_spark.metrics import evaluate_labels


def accuracy_options(description: str | None) -> argparse.ArgumentParser:
    parser = corpora_parser(description)
    parser.add_argument("--only", nargs="+", default=(*TEXT, *TABLES), metavar="NAME")
    parser.add_argument("--without", type=Path, required=True, metavar="DIR", help="the --leave-out of the refit")
    return parser


def split_f1(folder: Path, trained: bool, seed: int = 0, settings: str = "") -> float:
    """Resolve a split's test part under `settings`, in TOML, after training on its other part or not."""
    with tempfile.TemporaryDirectory() as scratch:
        config, model, run = (Path(scratch, name) for name in ("settings.toml", "model.json", "run"))
        config.write_text(settings)
        if trained:
            options = ("--labels", "complete", "--config", config, "--seed", seed)
            command("train", folder / "train.parquet", "--out", model, *options)
        how = ("--model", model) if trained else ("--config", config)
        command("resolve", folder / "test.parquet", "--out", run, "--seed", seed, *how)
        gold = pq.read_table(folder / "test_gold.parquet")
        if folder.name not in TABLES:
            return evaluate_labels(pq.read_table(run / "assignments"), gold, "complete")["b3_f1"]
        seen = pq.read_table(folder / "train.parquet", columns=["mention_id", "entity_id"]).drop_null()["mention_id"]
        gold = gold.filter(pc.invert(pc.is_in(gold["mention_id"], seen))) if trained else gold
        return evaluate_labels(pq.read_table(run / "assignments"), gold, "partial")["pairwise_f1"]


def starting_from(defaults: Path) -> str:
    return f"model.defaults = '{defaults}'\n"


def main() -> None:
    parser = accuracy_options(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Corpus | Trained | No labels, corpus left out | No labels, shipped model | Widest gap between seeds |")
    print("|---|---|---|---|---|")
    for name in arguments.only:
        folders, unseen = splits(arguments.corpora, name), starting_from(arguments.without / f"{name}.json")
        columns = [
            [mean(split_f1(folder, trained, seed, settings) for folder in folders) for seed in range(arguments.seeds)]
            for trained, settings in ((True, unseen if len(folders) > 1 else ""), (False, unseen), (False, ""))
        ]
        gap = max(max(scores) - min(scores) for scores in columns)
        print(f"| {name} | " + " | ".join(f"{mean(scores):.3f}" for scores in columns) + f" | {gap:.3f} |", flush=True)


if __name__ == "__main__":
    main()
