"""What the chain, the rounds and each family of evidence add, and how many true pairs never meet. Prints Markdown.

    python -m benchmarks.ablation [--only weps ...] [--trained]

Every cell is the default model, scored on the test part with seed 0. With --trained
it is a model that was trained and tuned under the cell's own settings.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.accuracy import split_f1
from benchmarks.corpora import TABLES, TEXT, corpora_parser, splits
from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.channels import Span
from coref_spark.evidence.fields import lay_out
from coref_spark.kernels.buffers import values
from coref_spark.learning.training_set import training_set_of
from coref_spark.rounds.loop import Rounds
from coref_spark.sampler.job import Job
from coref_spark.scoring.gain import Scorer
from coref_spark.settings import Settings
from coref_spark.settings.method import FeatureSettings

FAMILIES = FeatureSettings().evidence
VARIANTS = {"All": "", "Greedy only": "chain.sweeps = 0", "One round": "rounds.most = 1"}
_CERTAIN = 1e4


@dataclass(frozen=True)
class Oracle(Job):
    """Merges whatever meets and has one label, and nothing else."""

    def scorer(self) -> Scorer:
        scorer = super().scorer()
        channels = scorer.spec.channels
        channels = channels._replace(agree=Span(channels.agree.start, channels.label + 1))
        return scorer._replace(spec=scorer.spec._replace(channels=channels, bonus=_CERTAIN))


def never_meet(path: Path) -> float:
    """The share of true pairs that even the oracle leaves apart."""
    engine, settings = LocalEngine(), Settings()
    training = training_set_of(
        engine, read_mentions(engine, str(path), settings.input, labels=True), settings, "partial", 0
    )
    rounds = Rounds(engine, Oracle(**vars(training.job)), quiet=True)
    sizes = values(
        rounds.converge(rounds.first(training.leaves), training.job.mentions).select("size").collect()["size"]
    )
    true_sizes = values(training.labels.rows.select("true_size").collect()["true_size"])
    return float(1 - np.sum(sizes * (sizes - 1)) / np.sum(true_sizes - 1))


def without(family: str, path: Path) -> str | None:
    """Settings that leave a family out, unless the corpus has none of it anyway."""
    others = tuple(other for other in FAMILIES if other != family)
    columns = read_mentions(LocalEngine(), str(path), Settings().input).columns
    unchanged = len(lay_out(columns, FeatureSettings(evidence=others))) == len(lay_out(columns, FeatureSettings()))
    return None if unchanged else f"features.evidence = {json.dumps(others)}"


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=(*TEXT, *TABLES), metavar="NAME")
    parser.add_argument("--families", nargs="*", choices=FAMILIES, default=FAMILIES, help="those to leave out in turn")
    parser.add_argument("--trained", action="store_true", help="train a model for each cell")
    arguments = parser.parse_args()
    titles = ["Corpus", *VARIANTS, *(f"No `{family}`" for family in arguments.families), "Pairs that never meet"]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    for name in arguments.only:
        folders = splits(arguments.corpora, name)
        train, cells = folders[0] / "train.parquet", []
        for settings in (*VARIANTS.values(), *(without(family, train) for family in arguments.families)):
            scores = (split_f1(folder, arguments.trained, 0, settings) for folder in folders)
            cells.append("" if settings is None else f"{mean(scores):.3f}")
        print(f"| {name} | " + " | ".join(cells) + f" | {never_meet(train):.1%} |", flush=True)


if __name__ == "__main__":
    main()
