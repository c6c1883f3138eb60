"""Thesis, table 6.4: B³ F1 on John Smith in four folds, with the true count and without."""

from collections.abc import Iterator

import pandas as pd

from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.workflows.resolve import Request
from experiments.page import dots, panels, spread, write_figure, write_table
from experiments.runs import Chains, resolved, scores, train
from experiments.study import Study, combined_rows

SYSTEMS = {
    "SampleRank, leaf depth (thesis.toml)": (0.813, "leaf_depth", "samplerank"),
    "SampleRank, node count": (0.802, "node_count", "samplerank"),
    "Contrastive divergence, leaf depth": (0.787, "leaf_depth", "contrastive_divergence"),
}
COLUMNS = {"count": "True count", "queue": "True count, queue alone", "free": "No count"}


def run(study: Study) -> None:
    rows = combined_rows(study, "accuracy", _thesis(study), _default(study))
    table = spread(rows, ["system"], COLUMNS)
    table.insert(0, "Published", published := pd.Series({name: found[0] for name, found in SYSTEMS.items()}))
    write_table(study, "accuracy", table)
    figure, [[axes]] = panels(1, 1)
    for column in ("count", "free"):
        dots(axes, rows, "system", column, label=COLUMNS[column])
    axes.scatter(published, published.index, marker="|", s=200, color="black", label="Published")
    axes.set(xlabel="B³ F1")
    write_figure(study, "accuracy", figure)


def _thesis(study: Study) -> Iterator[dict]:
    for system, (_, regulariser, algorithm) in SYSTEMS.items():
        for test, model, seed in _trained(study, study.thesis(regulariser, algorithm=algorithm)):
            queue = Chains(test, model).last_state(seed)["b3_f1"]
            yield {"system": system, "seed": seed, "queue": queue} | _f1_by_count(test, model.settings, model, seed)


def _default(study: Study) -> Iterator[dict]:
    for test, model, seed in _trained(study, study.settings(None)):
        yield {"system": "Default, trained", "seed": seed} | _f1_by_count(test, model.settings, model, seed)
        yield {"system": "Default, no labels", "seed": seed} | _f1_by_count(test, study.settings(None), None, seed)


def _trained(study: Study, settings: Settings) -> Iterator[tuple[pd.DataFrame, Model, int]]:
    for training, test in study.folds():
        for seed in range(study.seeds):
            if study.retrain or not seed:
                model = train(training, settings, seed)
            yield test, model, seed


def _f1_by_count(test: pd.DataFrame, settings: Settings, model: Model | None, seed: int) -> dict[str, float]:
    return {
        column: scores(resolved(test, Request(settings, model, seed, count)).assignments, test)["b3_f1"]
        for column, count in (("count", test.entity_id.nunique()), ("free", None))
    }
