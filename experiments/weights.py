"""Thesis, table 6.1: the weights that each learner gives to words, names and entity type."""

from itertools import product

import pandas as pd

from experiments.page import dots, panels, spread, write_figure, write_table
from experiments.runs import train
from experiments.study import Study

LEARNERS = {
    "Contrastive divergence": {"algorithm": "contrastive_divergence"},
    "SampleRank, pairwise F1": {"objective": "pairwise"},
    "SampleRank, B³ F1": {"objective": "b3"},
}
BAGS = {"words": ("context", "document"), "names": ("name:words",), "type": ("entity_type",)}
PUBLISHED = [
    *("0.47, 0.28, 0.25", "0.93, 0.06, 0.00", "0.88, 0.05, 0.07"),
    *("0.38, 0.50, 0.12", "0.39, 0.61, 0.00", "0.37, 0.61, 0.02"),
]


def run(study: Study) -> None:
    found, corpora = [], study.small_corpora()
    for corpus, learner, seed in product(corpora, LEARNERS, range(study.seeds)):
        # No constant is searched for, and any will do for the one run that scores the model.
        model = train(corpora[corpus], study.settings("thesis", train=LEARNERS[learner] | {"search_steps": 0}), seed)
        fields = {
            group.removeprefix("field:"): weights["edge"]
            for group, weights in model.weights.items()
            if "edge" in weights
        }
        bags = {bag: sum(fields.get(name, 0.0) for name in names) for bag, names in BAGS.items()}
        found.append({"corpus": corpus, "learner": learner, "seed": seed, **bags})
    table = spread(rows := pd.DataFrame(found), ["corpus", "learner"], {bag: bag for bag in BAGS}, digits=2)
    write_table(study, "weights", table.assign(published=PUBLISHED))
    figure, [grid] = panels(1, 2, sharex=True, sharey=True)
    for axes, (corpus, own) in zip(grid, rows.groupby("corpus", sort=False), strict=True):
        for bag in BAGS:
            dots(axes, own, "learner", bag, label=bag)
        axes.set(title=corpus, xlabel="weight")
    write_figure(study, "weights", figure)
