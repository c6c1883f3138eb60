"""The batches in the inbox, and which of them a run has yet to take."""

import re
from itertools import dropwhile
from typing import NamedTuple

from coref_nightly.home import Home, RefusedError, stamp

KINDS = ("mentions", "removals", "constraints")
DOCUMENTS = "documents"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.=-]*")
"""No character of it means anything in a glob, a URI or a template."""


class Delivery(NamedTuple):
    """The files of a batch, as they lie in the inbox."""

    name: str
    stamp: str
    """Changes when any of its files does."""
    tables: dict[str, str]
    """A glob for each kind of table that it has, and the folder of any documents."""


def list_batches(home: Home) -> list[Delivery]:
    """In the order of their names. Whatever would otherwise be passed over in silence is refused."""
    if not home.exists("inbox") and not home.exists("runs"):
        raise RefusedError("The home has no folder named inbox. Check the option home, or deliver a first batch.")
    return [batch for name in home.names("inbox") if (batch := _batch(home, name)).tables]


def pending(batches: list[Delivery], taken: dict[str, str]) -> list[Delivery]:
    """The first batch that is new or has changed, and all after it, so that a late one never undoes a later one."""
    return list(dropwhile(lambda batch: taken.get(batch.name) == batch.stamp, batches))


def _batch(home: Home, name: str) -> Delivery:
    files = home.files(folder := f"inbox/{name}")
    if "" in files:
        raise RefusedError(f"{folder} is a file, and a batch is a folder. Move it to inbox/BATCH/mentions.csv or such.")
    if not _NAME.fullmatch(name):
        raise RefusedError(f"{folder}: a batch's name may hold only A-Z, a-z, 0-9 and _ . = -. Rename it.")
    if strays := sorted(file for file in files if not file.startswith((*KINDS, f"{DOCUMENTS}/"))):
        raise RefusedError(
            f"{folder}/{strays[0]}: its name starts with none of {', '.join(KINDS)}, {DOCUMENTS}/. "
            "Rename it, or put _ before its name to have it passed over."
        )
    kinds = [kind for kind in KINDS if any(file.startswith(kind) for file in files)]
    tables = {kind: f"{folder}/{kind}*" for kind in kinds}
    if any(file.startswith(DOCUMENTS) for file in files):
        tables[DOCUMENTS] = f"{folder}/{DOCUMENTS}"
    return Delivery(name, stamp(files), tables)
