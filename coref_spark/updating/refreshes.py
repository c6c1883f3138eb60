"""When an update must resolve all mentions anew, and to how many entities."""

import logging
from dataclasses import replace
from typing import Any

from coref_spark.columns.column import Mentions
from coref_spark.rounds.choices import REACH
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.settings.method import ModelSettings
from coref_spark.tables.keyed import distinct, hashed, keys_of, picked
from coref_spark.updating.columns import misjudged
from coref_spark.updating.delta import Delta
from coref_spark.wording import counted

log = logging.getLogger(__name__)


def reason_to_refresh(stored: StoredRun, settings: Settings, batch: Mentions | None, delta: Delta) -> str | None:
    """Stored bags and scores hold only under the settings, the counts and the kinds that they were made with."""
    old, new = (_scoring_settings(side) for side in (stored.settings, settings))
    if changed := [name for name in old if old[name] != new[name]]:
        return f"the settings under [{changed[0]}] have changed"
    if _entities_asked(stored) and settings.model.threshold != stored.settings.model.threshold:
        return "the threshold takes the place of --entities"
    reached = -REACH if stored.has_rivals else stored.settings.model.least_odds
    if settings.model.least_odds < min(reached, stored.settings.model.least_odds):
        return "the run kept no near misses as unlikely as the threshold"
    drift, before = stored.history["drift"] + delta.size, stored.run.manifest["statistics"]["mentions"]
    if delta.size and drift >= settings.update.refresh_after * before:
        return f"{counted(drift, 'mention')} came, went or changed after the last count, which was of {before:,}"
    return misjudged(stored, batch, delta, settings.input) if batch and delta.size else None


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
    cells = [
        getattr(settings.input, name) for name in ("kinds", "placeholders", "list_separator", "date_order", "decimal")
    ]
    model = replace(settings.model, threshold=ModelSettings.threshold)
    return {"input": cells, "features": settings.features, "model": model, "selection": settings.selection}


def _entities_asked(stored: StoredRun) -> int | None:
    return stored.run.manifest.get("entities", stored.run.manifest.get("fingerprint", {}).get("entities"))
