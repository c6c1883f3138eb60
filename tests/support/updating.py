"""Running resolve and update on rows, and checking what must hold of every run."""

from collections import defaultdict
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from coref_spark.cli import main
from tests.support.commands import EXAMPLE, entity_of, manifest_of, rows_of

PEOPLE = csv.read_csv(EXAMPLE).drop_columns("entity_id").to_pylist()
NEVER_REFRESH = "[update]\nrefresh_after = 1000\n"


class Runs:
    """Each command writes a new folder, from rows that are written to files of their own."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, count()

    def resolve(self, rows, *options, **given):
        return self._run(["resolve", self.file(rows), *options], **given)

    def update(self, run, rows=None, *options, **given):
        return self._run(["update", run, *([] if rows is None else [self.file(rows)]), *options], **given)

    def file(self, rows):
        if isinstance(rows, Path):
            return rows
        names = dict.fromkeys(name for row in rows for name in row) or ["name"]
        path = self.folder / f"table-{next(self._numbers)}.parquet"
        pq.write_table(pa.table({name: [row.get(name) for row in rows] for name in names}), path)
        return path

    def pairs(self, constraints):
        path = self.folder / f"pairs-{next(self._numbers)}.csv"
        lines = [",".join(map(str, [*row, ""][:4])) for row in constraints]
        path.write_text("\n".join(["left,right,relation,weight", *lines]) + "\n")
        return path

    def _run(self, command, constraints=None, remove=None, config=None, status=0):
        out = self.folder / f"run-{next(self._numbers)}"
        if constraints:
            command += ["--constraints", self.pairs(constraints)]
        if remove:
            command += ["--remove", self.file([{"mention_id": mention} for mention in remove])]
        if config:
            out.with_suffix(".toml").write_text(config)
            command += ["--config", out.with_suffix(".toml")]
        assert main([*map(str, command), "--out", str(out), "--quiet"]) == status
        return out


def members_of(run):
    members = defaultdict(set)
    for mention, entity in entity_of(run).items():
        members[entity].add(mention)
    return dict(members)


def check_whole(run, mention_ids):
    """Every table tells of the same mentions and entities, and every hard constraint holds."""
    entities, members, tree = entity_of(run), members_of(run), rows_of(run, "tree")
    assert sorted(entities) == sorted(mention_ids) == sorted(row["mention_id"] for row in rows_of(run, "mentions"))
    assert sorted((row["mention_id"], row["entity_id"]) for row in tree if row["mention_id"]) == sorted(
        entities.items()
    )
    assert {row["parent_id"] for row in tree} - {row["node_id"] for row in tree} == {None}
    sizes = sorted((row["entity_id"], row["size"]) for row in rows_of(run, "entities"))
    assert sizes == sorted((entity, len(mentions)) for entity, mentions in members.items())
    counts = manifest_of(run)["counts"]
    assert (counts["mentions"], counts["entities"]) == (len(entities), len(members))
    for row in rows_of(run, "constraints"):
        if row["weight"] is None:
            assert (entities[row["left"]] == entities[row["right"]]) == (row["relation"] == "same"), row


def check_changes(old_run, new_run):
    """`changes` and `lineage` say what a comparison of the two runs' members shows."""
    old, new, events = members_of(old_run), members_of(new_run), defaultdict(set)
    for row in rows_of(new_run, "changes"):
        events[row["change"]].add((row["old_entity_id"], row["new_entity_id"]))
    overlaps = {(a, b): len(old[a] & new[b]) for a in old for b in new if old[a] & new[b]}
    assert events["changed"] == {(a, a) for a in old.keys() & new.keys() if old[a] != new[a]}
    assert events["removed"] == {(a, None) for a in old.keys() - {a for a, _ in overlaps}}
    assert events["created"] == {(None, b) for b in new.keys() - {b for _, b in overlaps}}
    assert events["merged"] | events["split"] == {(a, b) for a, b in overlaps if a != b}
    retired = dict(events["merged"] | events["removed"])
    assert retired.keys() == old.keys() - new.keys()
    for a, heir in [*events["merged"], *((a, a) for a in old.keys() & new.keys())]:
        assert overlaps[a, heir] == max(overlaps.get((a, b), 0) for b in new)
        assert overlaps[heir, heir] >= overlaps[a, heir]
    before, after = (
        {row["entity_id"]: row["successor_id"] for row in rows_of(run, "lineage")} for run in (old_run, new_run)
    )
    assert after == {entity: retired.get(onward, onward) for entity, onward in before.items()} | retired
    assert not after.keys() & new.keys()
