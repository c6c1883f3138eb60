"""Refit the default model on the training part of each corpus, and on the bundled example.

    python -m benchmarks.refit                    # rewrites coref_spark/default_model.json
    python -m benchmarks.refit --leave-out DIR    # also writes DIR/CORPUS.json, fitted without that corpus

The weights by kind are fitted jointly to the ranked pairs of all corpora, each corpus counting the same, and are
shrunk towards the weights in starting_weights.json, which were set by reasoning about each feature.
"""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import ALL, splits
from coref_spark.dataset import Dataset
from coref_spark.engines.local import LocalEngine
from coref_spark.learning.aggregator import gather_updates, newton_step, sign_bounds, update_and_curvature
from coref_spark.learning.train import fit_weights, prepare
from coref_spark.learning.workers import SHARDED, pack_shards
from coref_spark.model import SORTS, default_weights
from coref_spark.reading.mentions import read_mentions
from coref_spark.sampler.weights import BLEND, Feature, as_vector, default_shares, features_of, named
from coref_spark.settings import Settings

START = Path(__file__).with_name("starting_weights.json")
SHIPPED = Path(__file__).parent.parent / "coref_spark" / "default_model.json"
EXAMPLE = Path(__file__).parent.parent / "examples" / "people.csv"
FITTED = tuple(sort for sort in SORTS if sort != "small")
PULL_SHARED, PULL_APART = 0.01, 0.005
"""Towards the start: on what the sorts of corpus have in common, and on how they differ."""


NAME_FIRMNESS = 3.0
"""What a relation between names means depends less on the corpus than the fit to seven of them would suggest."""


@dataclass(frozen=True)
class Corpus:
    features: list[Feature]
    blend: dict[str, float]
    shards: Dataset

    def mapping(self, kinds: list[Feature]) -> np.ndarray:
        """The matrix that turns the weights of all sorts into this corpus's."""
        columns = {(kind.group, kind.name): column for column, kind in enumerate(kinds)}
        one = np.zeros((len(self.features), len(kinds)))
        one[np.arange(len(one)), [columns[f.default_group, f.name] for f in self.features]] = default_shares(
            self.features
        )
        return np.hstack([one * self.blend[sort] / sum(self.blend[sort] for sort in FITTED) for sort in FITTED])


def observe(path: Path) -> Corpus:
    """Unlabelled rows, where a corpus has any, belong to none of its labelled entities."""
    engine, settings = LocalEngine(), Settings()
    settings = replace(
        settings, model=replace(settings.model, defaults=str(START)), train=replace(settings.train, examples=20_000)
    )
    course = prepare(engine, read_mentions(engine, str(path), settings.input, labels=True), settings, "complete", 0)
    shards = fit_weights(engine, course)[1].map_groups("shard", pack_shards, SHARDED).cache()
    return Corpus(features_of(course.job.layout, settings.model), course.job.weights[BLEND], shards)


def refit(corpora: list[Corpus]) -> dict:
    start = default_weights(str(START))
    used = {(feature.default_group, feature.name) for corpus in corpora for feature in corpus.features}
    kinds = [Feature(0, group, name, group) for group, name in sorted(used)]
    prior = weights = best = np.concatenate([as_vector(kinds, start[sort]) for sort in FITTED])
    firmness = [NAME_FIRMNESS if kind.group.startswith("name:") else 1.0 for kind in kinds]
    mean = np.full((len(FITTED), len(FITTED)), 1 / len(FITTED))
    pull = np.kron(PULL_SHARED * mean / len(FITTED) + PULL_APART * 2 * (np.eye(len(FITTED)) - mean), np.diag(firmness))
    least = np.inf
    for _ in range(10):
        loss, update, curvature = (weights - prior) @ pull @ (weights - prior) / 2, 0.0, 0.0
        for corpus in corpora:
            mapping = corpus.mapping(kinds)
            sums = gather_updates(corpus.shards, Settings().train, mapping @ weights)[1].sum(axis=0)
            own_update, own_curvature = update_and_curvature(sums / sums[0], len(mapping))
            loss, update = loss + sums[1] / sums[0], update + mapping.T @ own_update
            curvature = curvature + mapping.T @ own_curvature @ mapping
        if loss > least:
            weights = (weights + best) / 2
            continue
        settled, least, best = loss > least - 1e-3, loss, weights
        if settled:
            break
        weights = newton_step(weights, update, curvature, prior, pull, sign_bounds(kinds * len(FITTED)))
    fitted = {sort: named(kinds, half.round(2)) for sort, half in zip(FITTED, np.split(best, len(FITTED)), strict=True)}
    return {
        sort: {
            group: start[sort].get(group, {}) | fitted.get(sort, {}).get(group, {})
            for group in start[sort] | fitted.get(sort, {})
        }
        for sort in start
    }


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
    corpora["example"] = observe(EXAMPLE)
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
