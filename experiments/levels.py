"""Singh's ablation: F1 against samples and rounds, with and without sub- and super-entities, for 1 to 64 units."""

from collections.abc import Iterator
from itertools import islice, product

import pandas as pd

from experiments.page import curves, panels, spread, write_figure, write_table
from experiments.runs import Chains
from experiments.study import Study, wikilinks_trained

MODELS = {
    "flat": (0, "random"),
    "sub-entities": (2, "random"),
    "super-entities": (0, "super_entity"),
    "both": (2, "super_entity"),
}
UNITS = (1, 4, 16, 64)


def run(study: Study) -> None:
    rows = pd.DataFrame(_rounds(study))
    last = spread(rows[rows["round"] == rows["round"].max()], ["model", "units"], {"pairwise_f1": "f1"})
    table = last.f1.unstack(sort=False).rename(columns=lambda units: f"{units} unit{'s' * (units > 1)}")
    write_table(study, "levels", table)
    figure, grid = panels(2, len(UNITS), sharey=True, sharex="row")
    for (by_samples, by_round), (units, own) in zip(grid.T, rows.groupby("units"), strict=True):
        curves(by_samples, own, "model", "samples", "pairwise_f1", "round")
        curves(by_round, own, "model", "round", "pairwise_f1")
        by_samples.set(title=f"units: {units}", xscale="log", xlabel="samples, all units together")
        by_round.set(xlabel="rounds")
    for axes in grid[:, 0]:
        axes.set(ylabel="pairwise F1")
    write_figure(study, "levels", figure)


def _rounds(study: Study) -> Iterator[dict]:
    """A round has the same number of sweeps in every model, and no rule stops the rounds."""
    chains = Chains(mentions := study.entity_sample(), wikilinks_trained(study, "singh"))
    for name, units, seed in product(MODELS, UNITS, range(study.seeds)):
        (alternations, redistribution), samples = MODELS[name], 0
        chain = {"alternations": alternations, "sweeps": chains.job.settings.chain.sweeps * (1 if alternations else 4)}
        rounds = {"redistribution": redistribution, "units": units, "unit_size": len(mentions), "parts": 0}
        for forest, done in islice(chains.rounds(seed, chain=chain, rounds=rounds), study.points * 3 // 2):
            samples += done["proposed"]
            tried = {"model": name, "units": units, "seed": seed, "round": done["number"], "samples": samples}
            yield tried | chains.measure(chains.nodes(forest, true_count=False))
