"""Singh's open question: how far independent chains agree, and whether the stopping rule stops at the right time."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from coref_spark.scoring.model import Model
from coref_spark.settings.loading import settings_from
from coref_spark.workflows.resolve import Request
from experiments.page import curves, panels, spread, write_figure, write_table
from experiments.runs import resolved, scores, train
from experiments.study import Study, combined_rows, wikilinks_trained

RULE = 0
EFFORTS = (RULE, 0.3, 1, 3, 10)
"""Multiples of the usual sweeps, with every one made, and rounds until nothing moves."""
MEASURED = {"b3_f1": "B³ F1", "agreement": "Agreement between seeds"}


def run(study: Study) -> None:
    rows = combined_rows(study, "mixing", _singh(study), _default(study)).sort_values("corpus", kind="stable")
    shown = rows[rows.effort.isin([RULE, max(EFFORTS)])]
    shown = shown.assign(stop=shown.effort.map({RULE: "by the rule", max(EFFORTS): f"{max(EFFORTS)} times the sweeps"}))
    by = ["corpus", "system", "stop"]
    work = shown.groupby(by, sort=False)[["rounds", "proposals"]].mean().map("{:,.0f}".format)
    write_table(study, "mixing", work.join(spread(shown, by, MEASURED)))
    figure, grid = panels(2, 2, sharex="row")
    for line, (corpus, own) in zip(grid, rows.groupby("corpus", sort=False), strict=True):
        for axes, (column, label) in zip(line, MEASURED.items(), strict=True):
            curves(axes, own[own.effort != RULE], "system", "proposals", column, "effort")
            stops = own[own.effort == RULE].groupby("system")[["proposals", column]].mean()
            axes.scatter(stops.proposals, stops[column], marker="x", color="black", zorder=3, label="the rule stops")
            axes.set(title=corpus, xscale="log", xlabel="proposals", ylabel=label)
    write_figure(study, "mixing", figure)


def _corpora(study: Study) -> dict[str, pd.DataFrame]:
    return {"John Smith": study.small_corpora()["John Smith"], "Wikilinks sample": study.entity_sample()}


def _singh(study: Study) -> Iterator[dict]:
    models = train(study.folds()[0][0], study.settings("singh")), wikilinks_trained(study, "singh")
    for (corpus, rows), model in zip(_corpora(study).items(), models, strict=True):
        yield from _chains(study, {"corpus": corpus, "system": "singh.toml"}, rows, model)


def _default(study: Study) -> Iterator[dict]:
    for corpus, rows in _corpora(study).items():
        yield from _chains(study, {"corpus": corpus, "system": "Default"}, rows, None)


def _chains(study: Study, names: dict[str, str], rows: pd.DataFrame, model: Model | None) -> Iterator[dict]:
    """Each chain's agreement is its B³ F1 against the next seed's."""
    usual, results = model.settings if model else study.settings(None), {}
    for effort, seed in product(EFFORTS, range(study.seeds)):
        chain = {"sweeps": max(round(usual.chain.sweeps * effort), 1), "patience": 0}
        unstopped = settings_from({"chain": chain, "rounds": {"tolerance": 0, "most": 2 * usual.rounds.most}}, usual)
        results[effort, seed] = resolved(rows, Request(usual if effort == RULE else unstopped, model, seed))
    for (effort, seed), result in results.items():
        other = results[effort, (seed + 1) % study.seeds]
        yield names | {
            "effort": effort,
            "seed": seed,
            "rounds": len(result.rounds),
            "proposals": sum(done["proposed"] for done in result.rounds),
            "b3_f1": scores(result.assignments, rows)["b3_f1"],
            "agreement": scores(result.assignments, other.assignments)["b3_f1"],
        }
