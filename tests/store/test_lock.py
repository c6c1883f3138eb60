"""Writers on a mount whose locks hold on each host alone, as those of FUSE may."""

import subprocess
import sys

import pytest

from coref_spark.errors import CorefError, InputError
from coref_spark.store import lock
from coref_spark.store.folder import Location


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "lock_descriptor", lambda *_, **__: True)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.2)
    return Location.at(str(tmp_path))


@pytest.mark.parametrize("host", ["another", lock._host()], ids=["another host", "this host"])
def test_a_second_writer_is_refused_though_it_gets_the_lock(folder, monkeypatch, host):
    first = lock.acquire(folder)
    monkeypatch.setattr(lock, "_host", lambda: host)
    for _ in range(2):
        with pytest.raises(InputError, match="being written by another run"):
            lock.acquire(folder)
    first.check()
    first.release()
    assert folder.names() == []


def test_a_silent_writer_on_another_host_is_waited_out_and_learns_that_it_lost(folder, monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(lock.Lease, "_beat", lambda self: None)
    stalled = lock.acquire(folder)
    monkeypatch.setattr(lock, "_host", lambda: "another")
    successor = lock.acquire(folder)
    with pytest.raises(CorefError, match="taken over"):
        stalled.check()
    stalled.release()
    successor.check()
    successor.release()
    assert folder.names() == []


def test_a_writer_that_died_on_this_host_costs_no_wait(folder, monkeypatch):
    script = f"import os; from {lock.__name__} import *; held = acquire(Location.at({folder.uri!r})); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert folder.names() == ["_unfinished"]
    monkeypatch.setattr(lock.Lease, "_watch", lambda *_: pytest.fail("it waited"))
    lock.acquire(folder).release()
    assert folder.names() == []
