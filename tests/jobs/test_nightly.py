"""The steps of the nightly DAG, with no Airflow and no run: what is new, the check, publishing and pruning."""

import os
import shutil

import pytest

from coref_nightly import runs
from coref_nightly.home import Home, RefusedError
from coref_nightly.inbox import list_batches, pending
from coref_nightly.options import Options
from coref_nightly.planning import plan_run
from coref_nightly.quality import check, faults
from tests.support.commands import ROOT, python
from tests.support.nights import deliver, mentions, pointer

OPTIONS = Options("/home")
SOUND = {"earlier_mentions": 100, "reassigned_mentions": 0, "sample": None}


@pytest.fixture
def home(tmp_path):
    return Home(str(tmp_path))


@pytest.fixture
def night(home, tmp_path):
    """Deliver a batch and leave what the job would."""

    def night(batch, publish=True):
        deliver(tmp_path, batch, mentions=mentions("ada1"))
        name = plan_run(home)
        home.write(f"runs/{name}/run/manifest.json", {"format_version": 1})
        home.write(f"runs/{name}/measures.json", SOUND)
        if publish:
            runs.publish(home, name)
        return name

    return night


def planned(home):
    name = plan_run(home)
    return name and [tables["mentions"].split("/")[1] for tables in runs.plans(home)[name]["batches"]]


def test_the_steps_import_neither_the_package_nor_airflow():
    code = "import sys, coref_nightly.planning, coref_nightly.quality; print(*sys.modules)"
    loaded = python("-c", code, cwd=ROOT / "jobs" / "dags").stdout.split()
    assert "pyarrow" in loaded and not {"coref_spark", "airflow"} & set(loaded)


def test_all_since_the_published_run_is_taken(home, night):
    night("1")
    assert planned(home) is None
    night("2", publish=False), night("3", publish=False)
    assert planned(home) == ["2", "3"]


def test_a_late_or_changed_batch_is_taken_with_all_after_it(home, night, tmp_path):
    night("1"), night("3"), night("4")
    os.utime(tmp_path / "inbox" / "3" / "mentions.csv", (0, 0))
    assert planned(home) == ["3", "4"]
    deliver(tmp_path, "2", mentions=mentions("ben1"))
    assert planned(home) == ["2", "3", "4"]


def test_taken_batches_may_be_deleted(home, night, tmp_path):
    night("1"), night("2")
    shutil.rmtree(tmp_path / "inbox")
    assert planned(home) is None


def test_hidden_files_and_empty_folders_are_no_batches(home):
    for path in ("_1/mentions.csv", "2/_SUCCESS", "3/mentions/_temporary/0.parquet", "4/removals/0.parquet"):
        home.write(f"inbox/{path}", {})
    assert [batch.tables for batch in pending(list_batches(home), {})] == [{"removals": "inbox/4/removals*"}]
    assert plan_run(home) is None, "a first run needs mentions"


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("inbox/mentions.csv", "is a file"),
        ("inbox/1/remove.csv", "1/remove.csv: its name starts with none of"),
        ("inbox/day[1]/mentions.csv", "Rename it"),
        ("in/1/mentions.csv", "no folder named inbox"),
    ],
)
def test_nothing_is_passed_over_in_silence(home, path, message):
    home.write(path, {})
    with pytest.raises(RefusedError, match=message):
        plan_run(home)


def test_a_rerun_plans_the_same_run_unless_what_decides_it_has_changed(home, night, tmp_path):
    names = [night("1", publish=False)]
    assert plan_run(home) == names[0]
    for file in ("settings.toml", "model.json", "inbox/1/removals.csv"):
        (tmp_path / file).touch()
        names.append(plan_run(home))
    assert len(set(names)) == 4


@pytest.mark.parametrize(
    ("measures", "fault"),
    [
        ({"earlier_mentions": 0}, None),
        ({"reassigned_mentions": 2}, None),
        ({"reassigned_mentions": 3}, "3 of 100 earlier mentions"),
        ({"sample": {"mentions": 9, "before": 0.9, "after": 0.89}}, None),
        ({"sample": {"mentions": 9, "before": 0.5, "after": 0.9}}, None),
        ({"sample": {"mentions": 9, "before": 0.9, "after": 0.88}}, "falls from 0.9000 to 0.8800"),
        ({"sample": {"mentions": 0}}, "no mention of the labelled sample"),
    ],
)
def test_the_check(measures, fault):
    assert [fault in found for found in faults(SOUND | measures, OPTIONS)] == [True] * bool(fault)


def test_a_run_that_fails_the_check_can_be_published_by_name(home, night, tmp_path):
    night("1")
    name = night("2", publish=False)
    home.write(f"runs/{name}/measures.json", SOUND | {"reassigned_mentions": 50})
    with pytest.raises(RefusedError, match=f'"override": "{name}"'):
        check(home, name, OPTIONS)
    runs.publish(home, name, "overridden")
    assert (pointer(tmp_path)["run"], pointer(tmp_path)["how"]) == (f"runs/{name}/run", "overridden")


def test_publishing_again_changes_nothing_and_never_goes_back(home, night, tmp_path):
    names, before = [night("1"), night("2")], pointer(tmp_path)
    for name in names:
        runs.publish(home, name)
        assert pointer(tmp_path) == before


def test_only_a_whole_run_that_follows_the_published_one_is_published(home, night, tmp_path):
    night("1")
    overtaken, latest = night("2", publish=False), night("3")
    deliver(tmp_path, "4", mentions=[])
    for name, message in [(overtaken, "does not follow"), (plan_run(home), "not whole"), ("typo", "No run is named")]:
        with pytest.raises(RefusedError, match=message):
            runs.publish(home, name)
    with pytest.raises(RefusedError, match="no ancestor"):
        runs.roll_back(home, overtaken)
    assert pointer(tmp_path)["name"] == latest


def test_a_failed_switch_leaves_the_pointer_whole(home, night, tmp_path, monkeypatch):
    first, second = night("1"), night("2", publish=False)

    def fail(_):
        raise OSError("the disk is full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        runs.publish(home, second)
    assert pointer(tmp_path)["name"] == first


def test_what_is_rolled_back_is_pending_and_is_held_until_it_is_mended(home, night, tmp_path):
    first, _, _ = night("1"), night("2"), night("3")
    for _ in range(2):
        runs.roll_back(home, first)
        assert pointer(tmp_path)["name"] == first
    assert planned(home) == ["2", "3"]
    with pytest.raises(RefusedError, match=r"rolled back, unchanged \(2, 3\)"):
        check(home, night("4", publish=False), OPTIONS)
    shutil.rmtree(tmp_path / "inbox" / "2")
    check(home, night("5", publish=False), OPTIONS)


def test_rolling_back_names_the_batches_that_cannot_be_taken_again(home, night, tmp_path, caplog):
    first, _ = night("1"), night("2")
    shutil.rmtree(tmp_path / "inbox")
    runs.roll_back(home, first)
    assert "to be taken again: 2." in caplog.text


def test_pruning_keeps_the_latest_runs_and_what_is_not_ours(home, night):
    night("1"), night("2", publish=False)
    kept = [night("3"), night("4")]
    failed = [night(batch, publish=False) for batch in "567"]
    home.write("runs/mine/notes.json", {})
    runs.prune(home, 2)
    assert home.names("runs") == [*kept, *failed[1:], "mine"]


def test_pruning_spares_the_published_run_though_it_is_the_oldest(home, night):
    first, _, _ = night("1"), night("2"), night("3")
    runs.roll_back(home, first)
    newest = night("4", publish=False)
    runs.prune(home, 1)
    assert home.names("runs") == [first, newest]


@pytest.mark.parametrize("content", [None, "", "{}", '{"name": "other", "history": ["other"]}'])
def test_a_lost_pointer_neither_starts_again_nor_prunes(home, night, tmp_path, content):
    names, file = [night("1"), night("2")], tmp_path / "published.json"
    file.unlink() if content is None else file.write_text(content)
    for step in (plan_run, lambda home: runs.prune(home, 1)):
        with pytest.raises(RefusedError, match="Restore"):
            step(home)
    assert home.names("runs") == names


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "absolute path"),
        ({"home": "data"}, "absolute path"),
        ({"home": "/a", "kept": 3}, '"kept" is not an option'),
        ({"home": "/a", "keep": 0}, "keep is 0"),
        ({"home": "/a", "keep": "3"}, "keep is '3'"),
        ({"home": "/a", "most_ids_changed": 5}, "from 0 to 1"),
        ({"home": "/a", "most_score_drop": float("nan")}, "from 0 to 1"),
    ],
)
def test_bad_options_are_refused(given, message):
    with pytest.raises(RefusedError, match=message):
        Options.of(given)
