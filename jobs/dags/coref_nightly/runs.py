"""The runs that are kept, and the pointer to the published one.

`runs/NAME` holds `plan.json`, written first, the `run` itself, and `measures.json`, written once the run is whole.
"""

import logging
from typing import Any

from coref_nightly.home import Home, RefusedError

log = logging.getLogger(__name__)
POINTER = "published.json"
Record = dict[str, Any]


def plans(home: Home) -> dict[str, Record]:
    """The plan of each run, the oldest first. A folder without one is not ours."""
    found = {name: plan for name in home.names("runs") if (plan := home.read(f"runs/{name}/plan.json"))}
    return dict(sorted(found.items(), key=lambda entry: entry[1]["planned"]))


def pointer(home: Home) -> Record:
    """`history` names the published run and its ancestors that are kept, the oldest first."""
    found, kept = home.read(POINTER), plans(home)
    if found is None and not any(plan["base"] for plan in kept.values()):
        return {"name": None, "history": [], "rolled_back": {}}
    if found is None or found.get("name") not in kept or found["name"] not in found.get("history", ()):
        raise RefusedError(
            f"{POINTER} is missing, or names no run under runs/. Restore them from a copy: "
            "starting again would change every entity id."
        )
    return found


def measured(home: Home, name: str) -> tuple[Record, Record]:
    """The plan and the measures of a whole run."""
    kept = plans(home)
    if name not in kept:
        raise RefusedError(f'No run is named "{name}". Those kept are: {", ".join(kept) or "none"}.')
    measures = home.read(f"runs/{name}/measures.json")
    if measures is None or not home.exists(f"runs/{name}/run/manifest.json"):
        raise RefusedError(f"The run {name} is not whole, and cannot be published. Trigger the DAG to finish it.")
    return kept[name], measures


def publish(home: Home, name: str, how: str = "checked") -> None:
    """Point at a run, unless another was published since it was planned: that one's changes would be lost."""
    now, (plan, _) = pointer(home), measured(home, name)
    if name in now["history"]:
        log.info("The run %s has been published already.", name)
    elif plan["base"] != now["name"]:
        raise RefusedError(
            f"The run {name} does not follow from {now['name']}, which is published now. Trigger the DAG for a new one."
        )
    else:
        _point(home, [*now["history"], name], how, {})


def roll_back(home: Home, name: str) -> None:
    """Point at an earlier run. The batches that came after it are pending again, and the check holds them."""
    now, (plan, _) = pointer(home), measured(home, name)
    if name not in now["history"]:
        raise RefusedError(f"The run {name} is no ancestor of the published one. Give one of: {now['history']}.")
    if name == now["name"]:
        return
    kept, place = plans(home), now["history"].index(name) + 1
    taken = {batch: mark for later in now["history"][place:] for batch, mark in kept[later]["taken"].items()}
    undone = {batch: mark for batch, mark in taken.items() if plan["taken"].get(batch) != mark}
    if gone := sorted(undone.keys() - set(home.names("inbox"))):
        log.warning("These batches are undone, and are no longer in the inbox to be taken again: %s.", ", ".join(gone))
    _point(home, now["history"][:place], "rolled back", undone)


def prune(home: Home, keep: int) -> None:
    """Keep the last `keep` published runs, and as many of the newest that an override could still publish."""
    now, kept = pointer(home), plans(home)
    candidates = [name for name, plan in kept.items() if plan["base"] == now["name"]]
    wanted = {now["name"], *now["history"][-keep:], *candidates[-keep:]}
    for name in [name for name in kept if name not in wanted]:
        log.info("Deleting the run %s.", name)
        # In this order, a deletion that is cut short leaves nothing that passes for whole, and is taken up again.
        for path in (f"runs/{name}/measures.json", f"runs/{name}/run", f"runs/{name}"):
            home.delete(path)


def _point(home: Home, history: list[str], how: str, rolled_back: dict[str, str]) -> None:
    name, kept = history[-1], plans(home)
    history = [each for each in history if each in kept]
    home.write(
        POINTER, {"run": f"runs/{name}/run", "name": name, "how": how, "history": history, "rolled_back": rolled_back}
    )
    log.info("Published %s (%s).", name, how)
