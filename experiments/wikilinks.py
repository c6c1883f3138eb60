"""Singh's table: unique strings, a clustering baseline, his model and the default, on all of wikilinks' test part."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.speed import rival_step
from coref_spark.scoring.model import Model
from coref_spark.workflows.resolve import Request
from experiments.page import dots, panels, spread, write_figure, write_table
from experiments.runs import resolved, scores
from experiments.study import Study, combined_rows, wikilinks_trained

STRINGS, RIVAL, SINGH = "Unique strings", "Clustering baseline", "singh.toml"
PUBLISHED = {STRINGS: "0.415 / 0.573", RIVAL: "0.430 / 0.648", SINGH: "0.514 / 0.737"}
COLUMNS = {
    f"{measure}_{part}": f"{name} {short}"
    for measure, name in (("pairwise", "Pairwise"), ("b3", "B³"))
    for part, short in (("precision", "P"), ("recall", "R"), ("f1", "F1"))
}


def run(study: Study) -> None:
    rows = combined_rows(study, "wikilinks", _others(study), _default(study))
    table, error = spread(rows, ["system"], COLUMNS), 1 - rows.groupby("system").b3_f1.mean()
    table["B³ error cut"] = (1 - error / error[STRINGS]).map("{:.0%}".format)
    table["Published F1, pairwise / B³"] = pd.Series(PUBLISHED)
    write_table(study, "wikilinks", table)
    figure, [[axes]] = panels(1, 1)
    for column in ("b3_f1", "pairwise_f1"):
        dots(axes, rows, "system", column, label=COLUMNS[column])
    write_figure(study, "wikilinks", figure)


def _others(study: Study) -> Iterator[dict]:
    test = study.wikilinks()[1]
    yield {"system": STRINGS, "seed": 0} | _scored(test.assign(entity_id=test.name), test)
    if (study.tools / "rivals.py").exists():
        yield {"system": RIVAL, "seed": 0} | _scored(_rival(study), test)
    else:
        print(f"{study.tools} has no rivals.py, so the clustering baseline is left out.", file=sys.stderr)
    yield from _seeds(study, SINGH, wikilinks_trained(study, "singh"))


def _default(study: Study) -> Iterator[dict]:
    yield from _seeds(study, "Default, no labels", None)
    yield from _seeds(study, "Default, trained", wikilinks_trained(study, None))


def _seeds(study: Study, system: str, model: Model | None) -> Iterator[dict]:
    test, settings = study.wikilinks()[1], model.settings if model else study.settings(None)
    for seed in range(study.seeds):
        yield {"system": system, "seed": seed} | _scored(
            resolved(test, Request(settings, model, seed)).assignments, test
        )


def _rival(study: Study) -> pd.DataFrame:
    folder, command = study.corpora / "wikilinks", [sys.executable, rival_step.__file__, study.tools, "linear"]
    with tempfile.TemporaryDirectory() as scratch:
        model, out = Path(scratch, "model.json"), Path(scratch, "out.parquet")
        for step in (["train", folder / "train.parquet", model], ["resolve", folder / "test.parquet", model, out]):
            subprocess.run([*command, *step], check=True, stdout=subprocess.DEVNULL)
        return pd.read_parquet(out)


def _scored(predicted: pd.DataFrame, gold: pd.DataFrame) -> dict[str, float]:
    return {name: score for name, score in scores(predicted, gold).items() if name in COLUMNS}
