"""Thesis, figure 6-6 and table 6.2: one constant on corpora of many sizes, and the size correction."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from experiments.page import curves, panels, spread, write_figure, write_table
from experiments.runs import Chains
from experiments.study import Study, half_trained

PENALTIES = {"c / 2": 0.5, "c": 1, "2c": 2, "c, corrected": 1}
PUBLISHED = ["none", 173, 96, "", 199, 111, 55, ""]
SMALLEST = 20


def run(study: Study) -> None:
    rows, by = pd.DataFrame(_trials(study)), ["corpus", "penalty"]
    depth = rows[rows.regulariser == "leaf_depth"]
    good = depth[depth.b3_f1 >= 0.9 * depth.groupby("corpus").b3_f1.transform("max")]
    table = spread(depth, by, {"b3_f1": "B³ F1, mean of the sizes"})
    table["Median good size"] = good.groupby(by).mentions.median().map("{:.0f}".format)
    write_table(study, "sizes", table.fillna("none").assign(published=PUBLISHED))
    figure, grid = panels(2, 2, sharey=True)
    for axes, ((corpus, name), own) in zip(grid.flat, rows.groupby(["corpus", "regulariser"], sort=False), strict=True):
        curves(axes, own, "penalty", "mentions", "b3_f1")
        axes.set(title=f"{corpus}: {name.replace('_', ' ')}", xlabel="mentions", ylabel="B³ F1")
    write_figure(study, "sizes", figure)


def _trials(study: Study) -> Iterator[dict]:
    """The constant c was tuned on half of the corpus."""
    for (corpus, rows), name in product(study.small_corpora().items(), ("leaf_depth", "node_count")):
        model = half_trained(study, corpus, name)
        for size in np.linspace(SMALLEST, len(rows), study.points, dtype=int).tolist():
            chains = Chains(rows[:size], model)
            for penalty, seed in product(list(PENALTIES)[: 4 if name == "leaf_depth" else 3], range(study.seeds)):
                constant = {name: getattr(model.settings.model, name) * PENALTIES[penalty]}
                found = chains.last_state(seed, **constant, **({} if "corrected" in penalty else {"tuned_size": 0}))
                yield {"corpus": corpus, "regulariser": name, "penalty": penalty, "seed": seed} | found
