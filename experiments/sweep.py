"""Thesis, figures 6-3 and 6-4: each regulariser's constant swept, with the two that it left untried."""

from itertools import product

import numpy as np
import pandas as pd

from experiments.page import curves, panels, spread, write_figure, write_table
from experiments.runs import Chains
from experiments.study import Study, half_trained

RANGES = {"leaf_depth": (0.002, 0.5), "node_count": (0.05, 1), "child_distance": (0.02, 0.5), "child_range": (0.05, 1)}
SHAPE = {"leaf_depth": 0, "tuned_size": 0, "children": 4, "fewest_children": 3, "most_children": 8}
"""A node is made with two children, so a regulariser that favours two would never hold one back."""


def run(study: Study) -> None:
    found = []
    for corpus, mentions in study.small_corpora().items():
        chains = Chains(mentions, half_trained(study, corpus, "leaf_depth"))
        for name, seed in product(RANGES, range(study.seeds)):
            for constant in np.geomspace(*RANGES[name], study.points).round(3).tolist():
                tried = {"corpus": corpus, "regulariser": name.replace("_", " "), "constant": constant, "seed": seed}
                found.append(tried | chains.last_state(seed, **SHAPE | {name: constant}))
    rows, by = pd.DataFrame(found), ["corpus", "regulariser"]
    means = rows.groupby([*by, "constant"], sort=False).b3_f1.mean()
    table = spread(rows, [*by, "constant"], {"b3_f1": "B³ F1 at the best constant"})
    write_table(study, "sweep", table.loc[means.groupby(by, sort=False).idxmax()])
    figure, grid = panels(2, 2)
    for (quality, shape), (corpus, own) in zip(grid, rows.groupby("corpus", sort=False), strict=True):
        curves(quality, own, "regulariser", "constant", "b3_f1")
        curves(shape, own, "regulariser", "nodes", "leaf_depth", "constant")
        quality.set(title=corpus, xscale="log", xlabel="constant", ylabel="B³ F1")
        shape.set(title=corpus, yscale="log", xlabel="inner nodes", ylabel="sum of leaf depths")
    write_figure(study, "sweep", figure)
