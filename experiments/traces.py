"""Thesis, figures 6-1, 6-2, 6-7 and 6-8: the chain over time, with no regulariser, node count and leaf depth."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np
import pandas as pd

from coref_spark.rounds.selection import ROOT
from experiments.page import curves, panels, spread, write_figure, write_table
from experiments.runs import Chains
from experiments.study import Study, half_trained

REGIMES = {"leaf depth": "leaf_depth", "node count": "node_count", "none": None}
TRACED = {"b3_f1": "B³ F1", "nodes": "inner nodes", "leaf_depth": "sum of leaf depths", "accepted": "accepted"}
TRACED |= {"score": "edge score"}


def run(study: Study) -> None:
    rows = pd.DataFrame(_traces(study))
    last = rows[rows.step == rows.step.max()]
    shape = spread(last, ["corpus", "regulariser"], {name: TRACED[name] for name in list(TRACED)[1:]}, digits=0)
    write_table(study, "traces", spread(last, ["corpus", "regulariser"], {"b3_f1": "B³ F1"}).join(shape))
    figure, grid = panels(2, len(TRACED), sharex=True)
    for line, (corpus, own) in zip(grid, rows.groupby("corpus", sort=False), strict=True):
        for axes, (column, label) in zip(line, TRACED.items(), strict=True):
            curves(axes, own, "regulariser", "proposed", column, "step")
            axes.set(title=f"{corpus}: {label}", xscale="log", xlabel="proposals")
    write_figure(study, "traces", figure)


def _traces(study: Study) -> Iterator[dict]:
    """Trained on one half of a corpus, and traced on the other."""
    for (corpus, rows), (regime, regulariser) in product(study.small_corpora().items(), REGIMES.items()):
        chains = Chains(rows[len(rows) // 2 :], half_trained(study, corpus, regulariser or "leaf_depth"))
        steps, model = 6 * study.points, {} if regulariser else {"leaf_depth": 0}
        chain = {"sweeps": max(chains.job.settings.chain.sweeps // steps, 1), "patience": 0}
        for seed in range(study.seeds):
            proposed = accepted = 0
            for step, (forest, done) in enumerate(islice(chains.rounds(seed, model=model, chain=chain), steps)):
                proposed, accepted = proposed + done["proposed"], accepted + done["accepted"]
                nodes = chains.nodes(forest)
                work = {"step": step, "proposed": proposed, "accepted": accepted, "score": edge_score(chains, nodes)}
                yield {"corpus": corpus, "regulariser": regime, "seed": seed} | work | chains.measure(nodes)


def edge_score(chains: Chains, nodes: pd.DataFrame) -> float:
    """The weighted cosines of every child with the rest of its parent, without the regulariser."""
    nodes = nodes[nodes["size"] > 0].sort_values("size")
    parents = pd.Index([*nodes.key, ROOT]).get_indexer(nodes.parent)  # a super-entity counts as the root, at -1
    holds = np.zeros((len(nodes) + 1, len(chains.keys)))
    holds[np.arange(len(chains.keys)), chains.keys.get_indexer(nodes.key[: len(chains.keys)])] = 1
    for node, parent in enumerate(parents):
        holds[parent] += holds[node]
    child, rest, score = holds[:-1], holds[parents] - holds[:-1], 0.0
    for weight, gram in chains.grams:
        across, own, others = (
            (one @ gram * other).sum(1) for one, other in ((child, rest), (child, child), (rest, rest))
        )
        score += weight * (across / np.sqrt(own * others).clip(min=1e-9)).sum()
    return score
