"""Singh's cut in error, and the gain from sub-entities, on a part of wikilinks that is as hard as his corpus."""

from bisect import bisect_left
from collections.abc import Iterator

import pandas as pd

from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.loading import settings_from
from coref_spark.workflows.resolve import Request
from experiments.page import dots, panels, spread, write_figure, write_table
from experiments.runs import resolved, scores, train
from experiments.study import SMALLEST_ENTITY, Study, whole_groups

PUBLISHED_STRINGS, STRINGS = 0.573, "Unique strings"
COLUMNS = {"pairwise_f1": "Pairwise F1", "b3_precision": "B³ P", "b3_recall": "B³ R", "b3_f1": "B³ F1"}


def run(study: Study) -> None:
    training, test = map(hard_part, study.wikilinks())
    rows = pd.DataFrame(_systems(study, whole_groups(training, "entity_id", study.training), test))
    table, error = spread(rows, ["system"], COLUMNS), 1 - rows.groupby("system").b3_f1.mean()
    table["B³ error cut"] = (1 - error / error[STRINGS]).map("{:.0%}".format)
    title = f"system, on {len(test):,} mentions of {test.entity_id.nunique():,} entities"
    write_table(study, "hard", table.rename_axis(title))
    figure, [[axes]] = panels(1, 1)
    for column in ("b3_f1", "pairwise_f1"):
        dots(axes, rows, "system", column, label=COLUMNS[column])
    write_figure(study, "hard", figure)


def hard_part(rows: pd.DataFrame) -> pd.DataFrame:
    """Large entities, those with the most names first, until unique strings score as they did for Singh."""
    sizes = rows.groupby("entity_id").name.agg(["nunique", "size"])
    order = sizes[sizes["size"] >= SMALLEST_ENTITY].sort_values(["nunique", "size"], ascending=False).index

    def first(count: int) -> pd.DataFrame:
        return rows[rows.entity_id.isin(order[:count])]

    return first(bisect_left(range(len(order)), PUBLISHED_STRINGS, 2, key=lambda n: _by_strings(first(n))["b3_f1"]))


def _by_strings(rows: pd.DataFrame) -> dict[str, float]:
    return scores(rows.assign(entity_id=rows.name), rows)


def _systems(study: Study, training: pd.DataFrame, test: pd.DataFrame) -> Iterator[dict]:
    singh, trained = (train(training, study.settings(preset)) for preset in ("singh", None))
    flat = settings_from({"chain": {"alternations": 0, "sweeps": 4 * singh.settings.chain.sweeps}}, singh.settings)
    systems: dict[str, tuple[Settings, Model | None]] = {
        "singh.toml": (singh.settings, singh),
        "singh.toml, no sub-entities": (flat, singh),
        "Default, no labels": (study.settings(None), None),
        "Default, trained": (trained.settings, trained),
    }
    yield {"system": STRINGS, "seed": 0} | _by_strings(test)
    for system, (settings, model) in systems.items():
        for seed in range(study.seeds):
            found = resolved(test, Request(settings, model, seed)).assignments
            yield {"system": system, "seed": seed} | scores(found, test)
