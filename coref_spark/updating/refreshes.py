"""When an update must resolve all mentions anew, and to how many entities."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coref_spark.columns.column import UNKNOWN, Mentions
from coref_spark.columns.samples import draw
from coref_spark.columns.understanding import recognise
from coref_spark.engines.dataset import Dataset
from coref_spark.rounds.choices import REACH
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.method import ModelSettings
from coref_spark.tables.headers import STANDARD, plain
from coref_spark.tables.keyed import distinct, hashed, keys_of, picked
from coref_spark.updating.delta import Delta
from coref_spark.wording import counted

log = logging.getLogger(__name__)
MOST_LOWERED = 2.0
"""Of the threshold, in log odds, over any number of updates. Far below its own, a run's entities are a poor start:
namesakes who have grown apart stay apart, and so many search again that a refresh costs little more."""


def reason_to_refresh(stored: StoredRun, settings: Settings, batch: Mentions | None, delta: Delta) -> str | None:
    """Stored bags and scores hold only under the settings, the counts and the kinds that they were made with."""
    old, new = (_scoring_settings(side) for side in (stored.settings, settings))
    if changed := [name for name in old if old[name] != new[name]]:
        return f"the settings under [{changed[0]}] have changed"
    if _entities_asked(stored) and settings.model.threshold != stored.settings.model.threshold:
        return "the threshold takes the place of --entities"
    was, now = stored.settings.model.least_odds, settings.model.least_odds
    if now < was and (now < -REACH or not stored.has_rivals):
        return "the run kept no near misses as unlikely as the threshold"
    if stored.history.get("lowered", 0) + was - now > MOST_LOWERED:
        return "the threshold is far below that at which the run's entities formed"
    drift, before = stored.history["drift"] + delta.size, stored.run.manifest["statistics"]["mentions"]
    if delta.size and drift >= settings.update.refresh_after * before:
        return f"{counted(drift, 'mention')} came, went or changed after the last count, which was of {before:,}"
    return _misjudged(stored, batch, delta, settings.input) if batch and delta.size else None


def entities_left(stored: StoredRun, delta: Delta, rise: float) -> int | None:
    """`--entities` was said of the rows that it came with. It holds, less the entities that go, until others come."""
    if rise or not (asked := _entities_asked(stored)):
        return None
    if delta.size > delta.counts["removed"]:
        log.warning("--entities %d was for the earlier rows. From now on, the evidence decides the number.", asked)
        return None
    staying = picked(stored.table("assignments"), delta.leaving, "anti").select("entity_id")
    gone = stored.run.manifest["counts"]["entities"] - distinct(keys_of(staying, hashed("entity_id"))).count()
    return int(max(asked - gone, 0)) or None


def _scoring_settings(settings: Settings) -> dict[str, Any]:
    given, model = settings.input, replace(settings.model, threshold=ModelSettings.threshold)
    cells = given.kinds, given.placeholders, given.list_separator, given.date_order, given.decimal
    return {"input": cells, "features": settings.features, "model": model, "selection": settings.selection}


def _entities_asked(stored: StoredRun) -> int | None:
    return stored.run.manifest.get("entities", stored.run.manifest.get("fingerprint", {}).get("entities"))


def _misjudged(stored: StoredRun, batch: Mentions, delta: Delta, settings: InputSettings) -> str | None:
    """Why the run's columns must be understood anew, if the batch shows that they must."""
    chosen, brought = {*map(plain, settings.kinds)}, delta.arriving.schema.names
    notations = {column.name: column.notation for column in batch.columns}
    suspects = [
        column
        for column in stored.model.columns
        if column.name in notations.keys() & brought
        and (
            column.notation == UNKNOWN != notations[column.name]
            or (column.kind == "ignored" and plain(column.name) not in chosen and stored.run.manifest["default_model"])
        )
    ]
    samples = draw(delta.arriving, [column.name for column in suspects], batch.count, settings)
    suspects = [column for column in suspects if samples[column.name].filled and column.name not in STANDARD]
    for column in (column for column in suspects if column.kind != "ignored"):
        return f'the batch shows how the dates of "{column.name}" are written'
    before = stored.run.manifest["counts"]["mentions"]
    after = before + delta.counts["added"] - delta.counts["removed"]
    names = _evidence([column.name for column in suspects], delta.rows, after, settings)
    for name in sorted({*names} - {*_evidence(names, delta.stored, before, settings)}):
        return f'"{name}" was ignored, and is evidence now'
    return None


def _evidence(names: Sequence[str], rows: Dataset, count: int, settings: InputSettings) -> list[str]:
    """Those of the columns that a first run of these rows would not ignore."""
    if not names:
        return []
    rows = rows.select("mention_id", *names).cache()
    verdicts = recognise(rows, draw(rows, names, count, settings), settings)
    return [name for name in names if verdicts[name].kind != "ignored"]
