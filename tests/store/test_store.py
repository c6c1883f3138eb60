import errno
import json
import os
import subprocess
import sys
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coref_spark import store
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import CorefError, InputError
from coref_spark.store import checksums, lock
from coref_spark.store.folder import Location

ENGINE = LocalEngine()
FIRST = {"input": "a", "seed": 0, "settings": {"chain": {"steps": (1, 2)}}}
SECOND = {**FIRST, "input": "b"}


def rows(*numbers):
    return ENGINE.distribute(pa.table({"n": pa.array(numbers, pa.int64())}))


def write_run(out, fingerprint, number, overwrite=False, tables=("assignments", "entities")):
    with store.open_draft(str(out), fingerprint, overwrite) as draft:
        if not draft.finished:
            for name in tables:
                rows(number).write(draft.table(name))
            draft.finish({"number": number})


def contents(out):
    run = store.open_run(str(out))
    return {name: ENGINE.read_parquet(run.table(name)).collect()["n"].to_pylist() for name in run.tables}


def edit(out, change):
    (out / "manifest.json").write_text(json.dumps(change(json.loads((out / "manifest.json").read_text()))))


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def save(draft, dataset, state):
    draft.hold("round", dataset)
    draft.checkpoint(["round"], state)


def interrupt_after_checkpoints(out, fingerprint, overwrite=False):
    with pytest.raises(KeyboardInterrupt), store.open_draft(str(out), fingerprint, overwrite) as draft:
        save(draft, rows(1), {"round": 1})
        save(draft, rows(2), {"round": 2})
        raise KeyboardInterrupt


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def test_a_finished_run_holds_its_tables_and_manifest_and_nothing_else(out):
    with store.open_draft(str(out), FIRST, False) as draft:
        rows(1, 2).write(draft.table("assignments"))
        rows().write(draft.table("changes"))
        rows(3).write(f"{draft.scratch}/cached")
        save(draft, rows(4), {})
        assert not (out / "manifest.json").exists()
        draft.finish({"counts": 2})
    assert sorted(path.name for path in out.iterdir()) == ["assignments", "changes", "manifest.json"]
    assert pq.read_table(out / "assignments")["n"].to_pylist() == [1, 2]
    assert pq.read_table(out / "changes").shape == (0, 1)
    assert store.open_run(str(out)).manifest["counts"] == 2


def test_the_same_run_again_touches_nothing(out):
    write_run(out, FIRST, 1)
    before = snapshot(out)
    write_run(out, FIRST, 2)
    assert snapshot(out) == before


def test_another_run_is_refused_by_what_changed(out):
    write_run(out, FIRST, 1)
    with pytest.raises(InputError, match=r"differs in seed, settings \(chain \(steps\)\).*--overwrite"):
        write_run(out, {**FIRST, "seed": 1, "settings": {"chain": {"steps": 3}}}, 2)
    assert contents(out)["entities"] == [1]


def test_resuming_gives_the_last_checkpoint_and_only_that_is_kept(out):
    interrupt_after_checkpoints(out, FIRST)
    assert len(list(out.rglob("*.parquet"))) == 1
    with pytest.raises(InputError, match="unfinished run"):
        store.open_run(str(out))
    with pytest.raises(InputError, match="unfinished run that differs in input"):
        write_run(out, SECOND, 2)
    with store.open_draft(str(out), FIRST, False) as draft:
        held, state = draft.resume(ENGINE)
        assert (held["round"].collect()["n"].to_pylist(), state) == ([2], {"round": 2})
    with store.open_draft(str(out), SECOND, True) as draft:
        assert draft.resume(ENGINE) is None


def test_the_draft_of_a_task_that_ran_twice_is_no_part_of_the_run(out):
    with store.open_draft(str(out), FIRST, False) as draft:
        rows(1).write(draft.table("entities"))
        next(out.rglob("*.parquet")).with_name("_late.tmp").touch()
        draft.finish({})
    (out / "entities" / "_late.tmp").unlink()
    assert contents(out) == {"entities": [1]}


def test_a_damaged_checkpoint_is_not_resumed(out):
    interrupt_after_checkpoints(out, FIRST)
    next(out.rglob("*.parquet")).write_bytes(b"PAR1")
    with store.open_draft(str(out), FIRST, False) as draft:
        assert draft.resume(ENGINE) is None


def test_a_failure_with_nothing_to_resume_leaves_nothing_in_the_way(out):
    with pytest.raises(InputError), store.open_draft(str(out), FIRST, False) as draft:
        rows(1).write(draft.table("mentions"))
        raise InputError("a bad row")
    assert not out.exists()


def test_overwriting_replaces_the_old_tables_and_spares_other_files(out):
    write_run(out, FIRST, 1, tables=("assignments", "changes"))
    (out / "notes.txt").write_text("mine")
    interrupt_after_checkpoints(out, SECOND, overwrite=True)
    assert contents(out) == {"assignments": [1], "changes": [1]}
    write_run(out, SECOND, 2, overwrite=True)
    assert contents(out) == {"assignments": [2], "entities": [2]}
    assert sorted(path.name for path in out.iterdir()) == ["assignments", "entities", "manifest.json", "notes.txt"]


class Stopping:
    """A file system that, from some change on, refuses all changes, as if the process had died or the disk filled."""

    def __init__(self, system, allowed, can_rename):
        self.system, self.allowed, self.changes = system, allowed, count()
        self.type_name = system.type_name if can_rename else "object store"

    def __getattr__(self, name):
        if name not in ("get_file_info", "open_input_stream") and next(self.changes) >= self.allowed:
            raise OSError(errno.ENOSPC, "No space left on device")
        if name == "copy_file":  # an object store needs no folders
            return lambda old, new: self.system.create_dir(os.path.dirname(new)) or self.system.copy_file(old, new)
        if name == "open_output_stream":
            return lambda path, **_: self.system.create_dir(os.path.dirname(path)) or pa.OSFile(path, "w")
        return getattr(self.system, name)


@pytest.mark.parametrize("can_rename", [True, False], ids=["disk", "object store"])
def test_an_overwrite_stopped_at_any_step_leaves_one_whole_run_and_can_be_repeated(tmp_path, monkeypatch, can_rename):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.005)
    old, new = {"assignments": [1], "changes": [1]}, {"assignments": [2], "entities": [2]}
    seen = []
    for allowed in count():
        out = tmp_path / str(allowed)
        write_run(out, FIRST, 1, tables=old)
        with monkeypatch.context() as patch:
            system = Stopping(Location.at(str(out)).system, allowed, can_rename)
            patch.setattr("coref_spark.store.folder.locate", lambda uri, system=system: (system, uri))
            patch.setattr(lock.Lease, "_beat", lambda self: None)
            try:
                write_run(out, SECOND, 2, overwrite=True)
                break
            except OSError:
                seen.append(contents(out))
        write_run(out, SECOND, 2, overwrite=seen[-1] == old)
        assert contents(out) == new
        assert sorted(path.name for path in out.iterdir()) == ["assignments", "entities", "manifest.json"]
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert old in seen and new in seen


def test_a_live_writer_blocks_another_and_a_dead_one_does_not(out):
    opened = f"store.open_draft({str(out)!r}, {FIRST}, False)"
    script = f"from coref_spark import store\nwith {opened}:\n print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        with pytest.raises(InputError, match="being written by another run"):
            write_run(out, FIRST, 1, overwrite=True)
        writer.kill()
    write_run(out, FIRST, 1)
    assert contents(out)["entities"] == [1]


def test_a_lease_holds_while_it_beats_and_a_stalled_writer_learns_that_it_lost(out, monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.2)
    folder = Location.at(str(out))
    first = lock.Lease(folder)
    with pytest.raises(InputError, match="being written by another run"):
        lock.Lease(folder)
    first.check()
    first.release()
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(lock.Lease, "_beat", lambda self: None)
    stalled, successor = lock.Lease(folder), lock.Lease(folder)
    successor.check()
    with pytest.raises(CorefError, match="taken over"):
        stalled.check()


def test_no_beat_lands_while_the_folder_is_tidied(out, monkeypatch):
    """In an object store, a late beat would bring back the folder of unfinished work."""
    leases, beating, delete = [], [], Location.delete

    def watched(location):
        if location.path.endswith("_unfinished"):
            beating.append(leases[0]._heart.is_alive())
        delete(location)

    monkeypatch.setattr("coref_spark.store.draft.acquire", lambda at: leases.append(lock.Lease(at)) or leases[0])
    monkeypatch.setattr(Location, "delete", watched)
    write_run(out, FIRST, 1)
    assert beating == [False]


def test_a_folder_that_is_not_a_run_needs_overwrite_and_keeps_its_files(out):
    out.mkdir()
    (out / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match=r"not a run.*thesis.tex"):
        write_run(out, FIRST, 1)
    assert [path.name for path in out.iterdir()] == ["thesis.tex"]
    (out / "manifest.json").write_text(json.dumps({"files": {"..": {}, "thesis.tex": {}}}))
    write_run(out, FIRST, 1, overwrite=True)
    assert (out / "thesis.tex").read_text() == "mine"


def test_a_folder_that_holds_the_input_is_refused_even_through_a_link(out, tmp_path):
    write_run(out, FIRST, 1)
    (tmp_path / "link").symlink_to(out / "entities")
    with (
        pytest.raises(InputError, match="holds the input"),
        store.open_draft(str(out), SECOND, True, [f"{tmp_path}/link"]),
    ):
        pass
    with store.open_draft(str(out), FIRST, False, [f"{out}.csv"]) as draft:
        assert draft.finished


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda out: next(out.glob("entities/*")).unlink(), "entities/part-00000.parquet is missing"),
        (lambda out: next(out.glob("entities/*")).write_bytes(b"PAR1"), "has 4 bytes"),
        (lambda out: (out / "entities/more.parquet").touch(), "does not belong"),
        (lambda out: (out / "manifest.json").write_text('{"format_ver'), "manifest.json is damaged"),
        (lambda out: (out / "manifest.json").write_text('{"format_version": 1, "files": 3}'), "is damaged"),
        (lambda out: (out / "manifest.json").write_text('{"format_version": 99}'), "version 99.*Upgrade"),
        (lambda out: edit(out, lambda found: found | {"number": 3}), "changed after it was written"),
        (lambda out: edit(out, lambda found: found | {"checksum": None}), "changed after it was written"),
        (lambda out: (out / "manifest.json").unlink(), "not a finished run"),
    ],
)
def test_a_harmed_run_is_refused_and_never_taken_for_finished(out, harm, message):
    write_run(out, FIRST, 1)
    harm(out)
    with pytest.raises(InputError, match=message):
        store.open_run(str(out))
    with pytest.raises(InputError, match="--overwrite"):
        write_run(out, FIRST, 1)
    write_run(out, FIRST, 2, overwrite=True)
    assert contents(out)["entities"] == [2]


def test_a_failed_write_of_a_small_file_keeps_the_old_one(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = tmp_path / "models" / "model.json"
    store.write_atomically(str(file), "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.write_atomically(str(file), "new")
    assert [path.read_text() for path in file.parent.iterdir()] == ["old"]


def test_a_flipped_bit_anywhere_in_a_file_is_refused(out):
    write_run(out, FIRST, 1)
    file = next(out.glob("entities/*"))
    for at in range(0, file.stat().st_size, 7):
        flip(file, at)
        with pytest.raises(InputError, match=r"entities/part-00000\.parquet does not hold the bytes"):
            contents(out)
        with pytest.raises(InputError, match="--overwrite"):
            write_run(out, FIRST, 1)
        flip(file, at)
    edit(out, lambda found: dict(reversed(found.items())))
    assert contents(out)["entities"] == [1]


def test_workers_find_the_checksums_that_the_driver_does(engine, tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"123456789")
    (tmp_path / "b").touch()
    table, expected = Location.at(str(tmp_path)), {"a": "cbf43926", "b": "00000000"}
    assert checksums.file_checksums(table, table.listing()) == expected
    monkeypatch.setattr(checksums, "BYTES_FOR_THE_DRIVER", 0)
    assert checksums.file_checksums(table, table.listing(), engine) == expected


def test_a_file_that_is_handed_on_is_not_read_and_its_damage_still_shows(out, tmp_path, monkeypatch):
    write_run(out, FIRST, 1)
    flip(old := next(out.glob("entities/*")), -20)
    with monkeypatch.context() as patch, store.open_draft(str(tmp_path / "next"), SECOND, False) as draft:
        patch.setattr(checksums, "_checksum", lambda file: pytest.fail(f"{file} was read"))
        draft.hand_on(store.open_run(str(out)), "entities")
        draft.finish({})
    assert old.samefile(tmp_path / "next/entities/kept-00000.parquet")
    with pytest.raises(InputError, match="does not hold the bytes"):
        contents(tmp_path / "next")


def test_the_lock_is_on_a_file_that_is_open_for_writing(out, monkeypatch):
    """NFS shares no other lock between its clients."""
    locked, real = [], lock.lock_descriptor

    def watched(descriptor, blocking):
        locked.append(os.write(descriptor, b"x"))
        return real(descriptor, blocking=blocking)

    monkeypatch.setattr(lock, "lock_descriptor", watched)
    write_run(out, FIRST, 1)
    assert locked == [1]


def test_a_lock_on_a_file_that_was_just_deleted_does_not_count(out, monkeypatch):
    monkeypatch.setattr(lock, "lock_descriptor", lambda *_, **__: next(out.rglob("*.lock")).unlink() or True)
    with pytest.raises(InputError, match="being written by another run"):
        write_run(out, FIRST, 1)


def test_without_locks_a_lease_serves(out, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(lock, "lock_descriptor", refuse)
    write_run(out, FIRST, 1)
    assert sorted(path.name for path in out.iterdir()) == ["assignments", "entities", "manifest.json"]


def test_the_partial_file_of_a_killed_writer_is_removed_and_that_of_a_live_one_is_not(tmp_path):
    opened = f"Location.at({str(tmp_path / 'a.csv')!r}).replacing()"
    script = f"from {Location.__module__} import Location\nwith {opened}:\n print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        store.write_atomically(str(tmp_path / "a.csv"), "one")
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    store.write_atomically(str(tmp_path / "a.csv"), "two")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["two"]
