"""The stored entities that a new mention would most likely join. The run is scanned, a row group at a time."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.candidates.shared_keys import held_keys
from coref_spark.engines.checksums import verified
from coref_spark.errors import InputError
from coref_spark.evidence.channels import AKIN
from coref_spark.evidence.mentions import understand
from coref_spark.evidence.names.keys import PASSIVE
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.parts import PART_COLUMNS, read_parts
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.redistribution import REACH
from coref_spark.rounds.rows import SUBTREES, Subtrees
from coref_spark.rounds.selection import SELECTING, select_nodes
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts
from coref_spark.settings.loading import nearest
from coref_spark.store import RunFolder
from coref_spark.store.folder import Location
from coref_spark.tables.headers import STANDARD, plain, standard_names
from coref_spark.tables.keyed import mention_keys
from coref_spark.tables.portable import TEXT, spelled

log = logging.getLogger(__name__)
_IDS = ("mention_id", "entity_id")
_NAMESAKE = 0.9
"""An entity whose names are this akin is listed whatever it scores: a bare name has nothing else to go by."""
_PARTS = [name for name, _ in PART_COLUMNS]


@dataclass(frozen=True)
class Match:
    entity_id: str
    name: str | None
    size: int
    score: float
    """Of joining the mention to the entity, as `explain` would show it."""
    joins: bool
    """Whether that is enough for a merge."""


def look_up(stored: StoredRun, mention: Mapping[str, Any], top: int = 5) -> list[Match]:
    """At most `top` entities, the likeliest first. `mention` has a `name`, and may have any other column of the run."""
    if top < 1:
        raise InputError(f"--top is {top}. Give 1 or more.")
    job, cut = stored.job(), stored.run.manifest["cut"]
    leaf = _leaf(stored, job, mention)
    best: list[tuple[float, int]] = []
    for subtrees in _scan(stored.run, "forest", "keys", partial(_share_a_key, leaf), [*SELECTING, *_PARTS]):
        best = sorted([*best, *_scored(job, cut, leaf, subtrees)], reverse=True)[:top]
    entities = _entities_of(stored.run, [key for _, key in best])
    least = max(job.settings.selection.threshold, 0.0)
    return [Match(**entities[key], score=round(score, 4), joins=score > least) for score, key in best]


def _leaf(stored: StoredRun, job: Job, mention: Mapping[str, Any]) -> pa.Table:
    engine, settings = stored.engine, replace(stored.settings.input, columns={})
    query = engine.distribute(_row(stored, mention))
    rows = understand(query, settings, stored.model.columns, "the query").rows
    leaf = make_leaves(job, rows, engine.share(stored.statistics())).collect()
    return Subtrees.read(leaf, len(job.layout)).as_table(job.layout, SUBTREES)


def _row(stored: StoredRun, mention: Mapping[str, Any]) -> pa.Table:
    """The mention's evidence. It may be headed as the run's input was."""
    names = standard_names(list(map(str, mention)), (), STANDARD, stored.settings.input, "the mention")
    cells = {name: _cell(value) for name, value in zip(names, mention.values(), strict=True) if name not in _IDS}
    columns = [column.name for column in stored.model.columns if column.kind not in _IDS]
    for name in cells:
        if plain(name) not in map(plain, [*columns, "name", "context"]):
            raise InputError(
                f'The run has no evidence in a column "{name}". The nearest is "{nearest(name, columns)}".'
            )
    if "context" in cells and "context" not in columns:
        log.warning("The run has no context column, so the context is no evidence.")
    if not any(str(cell[0].as_py() or "").strip() for cell in cells.values()):
        raise InputError("There is no name to look up, nor any other value. Give one.")
    return pa.table(cells)


def _cell(value: Any) -> pa.Array:
    """What pandas takes for missing is null."""
    try:
        return pa.array([value], from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array([spelled(value)], TEXT)


def _scan(
    run: RunFolder, table: str, probe: str, wanted: Callable[[pa.Table], np.ndarray], columns: Sequence[str]
) -> Iterator[pa.Table]:
    """The `columns` of the rows that are `wanted` for their `probe` column. No other row group is read any further."""
    folder = Location.at(run.table(table))
    for name in (name for name in run.manifest["files"][table] if name.endswith(".parquet")):
        with verified(folder.system, (folder / name).path) as file:
            for group in range(file.num_row_groups):
                if (found := wanted(file.read_row_group(group, [probe]))).any():
                    yield file.read_row_group(group, list(columns)).filter(found)


def _share_a_key(leaf: pa.Table, table: pa.Table) -> np.ndarray:
    (_, own, own_kinds), (rows, keys, kinds) = held_keys(leaf), held_keys(table)
    shared = np.isin(keys, own[own_kinds != PASSIVE]) | (np.isin(keys, own) & (kinds != PASSIVE))
    return np.bincount(rows[shared], minlength=len(table)) > 0


def _scored(job: Job, cut: int, leaf: pa.Table, subtrees: pa.Table) -> list[tuple[float, int]]:
    """The score and the least key of each entity within reach. One that is cut out of a part is scored as all of it."""
    (_, nodes), placed = select_nodes(subtrees, cut)
    leaves = nodes["span"] == 1
    entities, members = np.unique([placed["entity"][leaves], np.cumsum(nodes["is_part"])[leaves]], axis=1)
    starts = run_starts(entities)
    parts, _ = read_parts(pa.concat_tables([leaf.select(_PARTS), subtrees.select(_PARTS)]), len(job.layout))
    sums = sum_parts(parts, np.append(0, members), np.append(0, starts + 1), job.layout.summary_limits())
    each, scorer = np.arange(1, len(starts)), job.scorer()
    found = compare_parts(sums, 0 * each, each, scorer)
    akin = found.dots[:, AKIN] / sums.bags["count"][1:, 0]
    near = (akin > _NAMESAKE) | (found.scores > -REACH) & ((akin > 0) | (not scorer.shape.binary))
    return list(zip(found.scores[near].tolist(), placed["least"][entities[starts[:-1]]][near].tolist(), strict=True))


def _entities_of(run: RunFolder, keys: list[int]) -> dict[int, dict[str, Any]]:
    """The id, name and size of the entity of each mention."""
    if not keys:
        return {}

    def has_key(table: pa.Table) -> np.ndarray:
        return np.isin(mention_keys(table), keys)

    key_of: dict[str, int] = {}
    for rows in _scan(run, "assignments", "mention_id", has_key, _IDS):
        key_of |= zip(rows["entity_id"].to_pylist(), mention_keys(rows).tolist(), strict=True)

    def has_id(table: pa.Table) -> np.ndarray:
        return values(pc.is_in(table["entity_id"], pa.array(list(key_of), TEXT)))

    found = _scan(run, "entities", "entity_id", has_id, ["entity_id", "name", "size"])
    return {key_of[entity["entity_id"]]: entity for rows in found for entity in rows.to_pylist()}
