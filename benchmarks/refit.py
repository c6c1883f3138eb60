"""Refit the default model on the training part of each corpus, the bundled example and synthetic mentions.

    python -m benchmarks.refit                    # rewrites coref_spark/default_model.json
    python -m benchmarks.refit --leave-out DIR    # also writes DIR/CORPUS.json, fitted without that corpus

The weights of each sort are fitted to the ranked pairs of the corpora of that sort, and
are shrunk towards those in starting_weights.json. Sorts share nothing: what one had learned did the others harm.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import ALL, splits
from benchmarks.synthetic import write_mentions
from coref_spark.engines.dataset import Dataset
from coref_spark.engines.local import LocalEngine
from coref_spark.evidence.mentions import read_mentions
from coref_spark.learning.aggregator import gather_updates, newton_step, sign_bounds, update_and_curvature
from coref_spark.learning.training_set import prepare
from coref_spark.learning.workers import as_shards
from coref_spark.scoring.model import Weights, default_weights
from coref_spark.scoring.weights import BLEND, Feature, as_vector, default_shares, features_of, named
from coref_spark.settings import Settings
from coref_spark.workflows.train import fit_weights

START = Path(__file__).with_name("starting_weights.json")
SHIPPED = Path(__file__).parent.parent / "coref_spark" / "default_model.json"
EXAMPLE = Path(__file__).parent.parent / "examples" / "people.csv"
PULL = 0.005
ENOUGH_ENTITIES = 400
"""A corpus with fewer labelled entities counts for less."""
SYNTHETIC_WEIGHT = 0.05
"""Enough to teach the initials and acronyms of running text, which the links of an encyclopaedia seldom have."""
PULL_OWN = 0.0001
"""Among namesakes, how often one name is one entity depends on which names were drawn. Each such corpus has its own
odds of that, which are not kept, so that the weights of its fields need not make up the difference."""
NAME_FIRMNESS = 3.0
"""What a relation between names means depends less on the corpus than a fit to a few of them would suggest."""


@dataclass(frozen=True)
class Corpus:
    features: list[Feature]
    sort: str
    shards: Dataset
    weight: float

    def mapping(self, kinds: list[Feature], is_own: np.ndarray) -> np.ndarray:
        """The matrix that turns weights by kind, and then each corpus's own odds, into this corpus's weights."""
        columns = {(kind.group, kind.name): column for column, kind in enumerate(kinds)}
        chosen = [columns[feature.default_group, feature.name] for feature in self.features]
        odds = [(feature.group, feature.name) == ("name:akin", "mean") for feature in self.features]
        return np.hstack([np.eye(len(kinds))[chosen] * default_shares(self.features)[:, None], np.outer(odds, is_own)])


def observe(path: Path) -> Corpus:
    """Unlabelled rows, where a corpus has any, belong to none of its labelled entities."""
    engine, settings = LocalEngine(), Settings()
    settings = replace(
        settings, model=replace(settings.model, defaults=str(START)), train=replace(settings.train, examples=20_000)
    )
    training_set = prepare(
        engine, read_mentions(engine, str(path), settings.input, labels=True), settings, "complete", 0
    )
    shards = as_shards(fit_weights(engine, training_set)[1])
    blend, weight = training_set.job.weights[BLEND], min(1.0, (training_set.labels.entities / ENOUGH_ENTITIES) ** 0.5)
    return Corpus(
        features_of(training_set.job.layout, settings.model), max(blend, key=blend.__getitem__), shards, weight
    )


def refit(corpora: list[Corpus]) -> dict[str, Weights]:
    return {
        sort: fit_sort(start, [corpus for corpus in corpora if corpus.sort == sort])
        for sort, start in default_weights(str(START)).items()
    }


def fit_sort(start: Weights, corpora: list[Corpus]) -> Weights:
    if not corpora:
        return start
    used = {(feature.default_group, feature.name) for corpus in corpora for feature in corpus.features}
    kinds = [Feature(0, group, name, group) for group, name in sorted(used)]
    pulls = [PULL * (NAME_FIRMNESS if kind.group.startswith("name:") else 1.0) for kind in kinds]
    own = [Feature(0, "own", str(number), "own") for number, one in enumerate(corpora) if one.sort == "namesakes"]
    pull, least = np.diag(pulls + [PULL_OWN] * len(own)), np.inf
    prior = weights = best = as_vector(kinds + own, start)
    for _ in range(10):
        loss, update, curvature = (weights - prior) @ pull @ (weights - prior) / 2, 0.0, 0.0
        for corpus, is_own in zip(corpora, np.eye(len(corpora), len(own)), strict=True):
            mapping = corpus.mapping(kinds, is_own)
            sums = gather_updates(corpus.shards, Settings().train, mapping @ weights)[1].sum(axis=0)
            sums *= corpus.weight / sums[0]
            own_update, own_curvature = update_and_curvature(sums, len(mapping))
            loss, update = loss + sums[1], update + mapping.T @ own_update
            curvature = curvature + mapping.T @ own_curvature @ mapping
        if loss > least:
            weights = (weights + best) / 2
            continue
        settled, least, best = loss > least - 1e-3, loss, weights
        if settled:
            break
        weights = newton_step(weights, update, curvature, prior, pull, sign_bounds(kinds + own))
    fitted = named(kinds, best[: len(kinds)].round(2))
    return {group: start.get(group, {}) | fitted.get(group, {}) for group in start | fitted}


def write(weights: dict, path: Path) -> None:
    """One line for each group."""
    sorts = [
        f' "{sort}": {{\n' + ",\n".join(f'  "{group}": {json.dumps(found)}' for group, found in groups.items()) + "\n }"
        for sort, groups in weights.items()
    ]
    path.write_text('{"weights": {\n' + ",\n".join(sorts) + "\n}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"), help="a folder for each corpus")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--leave-out", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    corpora = {name: observe(splits(arguments.corpora, name)[0] / "train.parquet") for name in ALL}
    corpora["example"] = replace(observe(EXAMPLE), weight=1.0)
    with tempfile.TemporaryDirectory() as scratch:
        write_mentions(synthetic := Path(scratch, "synthetic.parquet"), 30_000, seed=1)
        corpora["synthetic"] = replace(observe(synthetic), weight=SYNTHETIC_WEIGHT)
    write(refit(list(corpora.values())), arguments.out)
    if arguments.leave_out:
        arguments.leave_out.mkdir(parents=True, exist_ok=True)
        for name in ALL:
            write(
                refit([corpus for other, corpus in corpora.items() if other != name]),
                arguments.leave_out / f"{name}.json",
            )


if __name__ == "__main__":
    main()
