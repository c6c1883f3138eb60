"""What the Spark job is to do tonight."""

import logging
from datetime import UTC, datetime

from coref_nightly.home import Home, stamp
from coref_nightly.inbox import DOCUMENTS, list_batches, pending
from coref_nightly.runs import plans, pointer

log = logging.getLogger(__name__)
SETTINGS, MODEL, GOLD = "settings.toml", "model.json", "gold"


def plan_run(home: Home) -> str | None:
    """Write the plan of the next run and return its name, or None if there is nothing to take.

    The name follows from all that decides the result, so a retry or a rerun resumes the same run.
    """
    base, batches = pointer(home)["name"], list_batches(home)
    new = pending(batches, plans(home)[base]["taken"] if base else {})
    if not new or not (base or any({"mentions", DOCUMENTS} & {*batch.tables} for batch in new)):
        return None
    name = f"{new[-1].name}-{stamp([base, new, home.files(SETTINGS), base or home.files(MODEL)])}"
    plan = {
        "planned": datetime.now(UTC).isoformat(timespec="microseconds"),
        "base": base,
        "batches": [batch.tables for batch in new],
        "settings": SETTINGS if home.exists(SETTINGS) else None,
        "model": MODEL if home.exists(MODEL) and not base else None,
        "gold": f"{GOLD}*" if any(entry.startswith(GOLD) for entry in home.names()) else None,
        "taken": {batch.name: batch.stamp for batch in batches},
    }
    home.write(f"runs/{name}/plan.json", plan)
    log.info("The run %s takes: %s.", name, ", ".join(batch.name for batch in new))
    return name
