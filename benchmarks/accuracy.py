"""F1 with no labels on the corpora of a list, and under two trials of robustness. Prints Markdown.

    python -m benchmarks.accuracy [--role unseen] [--only NAME ...] [--defaults FILE] [--trials | --trained]

Text is scored by B³, a table by pairs, and two tables by links. The trials add two idle columns, and keep one row of
each entity to see how many are merged away. A trained model is scored only on records that had no label in training.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

import coref_spark as cs
from benchmarks.corpora import TABLES, command
from benchmarks.listed import Listed, list_parser, listed
from coref_spark.metrics import evaluate_labels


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


def trials(corpus: Listed, config: dict) -> tuple[float, float]:
    """F1 with a random date and amount in each row; and the share merged away where there are no duplicates."""
    rows, rng = pd.read_parquet(corpus.folder / "test.parquet"), np.random.default_rng(0)
    days = rng.integers(10_000, 20_000, len(rows)).astype("datetime64[D]").astype(str)
    idle = cs.resolve(rows.assign(noted=days, figure=rng.integers(100, 99_999, len(rows)) / 100), config=config)
    unique = rows[rows.mention_id.isin(corpus.gold.dropna(subset="entity_id").drop_duplicates("entity_id").mention_id)]
    return corpus.f1(idle), 1 - len(cs.resolve(unique, config=config).entities) / len(unique)


def main() -> None:
    parser = list_parser(__doc__)
    parser.add_argument("--defaults", help="another default model, from `python -m fitting`")
    parser.add_argument("--trials", action="store_true")
    parser.add_argument("--trained", action="store_true")
    arguments = parser.parse_args()
    config = {"model": {"defaults": arguments.defaults}} if arguments.defaults else {}
    titles = [
        "Corpus",
        "F1",
        *["Trained"] * arguments.trained,
        *["With idle columns", "Merged away"] * arguments.trials,
    ]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    for corpus in listed(arguments):
        edges = {"edges": path} if (path := corpus.folder / "edges.parquet").exists() and corpus.kind != "links" else {}
        scores = [corpus.f1(corpus.run(config=config, **edges))]
        scores += [split_f1(corpus.folder, True)] if arguments.trained else []
        scores += trials(corpus, config) if arguments.trials and corpus.kind != "links" else []
        print(f"| {corpus.name} | " + " | ".join(f"{score:.3f}" for score in scores) + " |", flush=True)


if __name__ == "__main__":
    main()
