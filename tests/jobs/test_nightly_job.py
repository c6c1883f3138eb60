"""The nightly DAG's job, in process: a backlog of batches as one update, and the measures of the result."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from coref_nightly import job, runs
from coref_nightly.home import Home
from coref_nightly.planning import plan_run
from coref_spark.store.folder import Location
from tests.engines.test_cluster import s3  # noqa: F401
from tests.support.nights import deliver, first_day, mentions, pointer, published, write_table


def night(folder):
    home = Home(str(folder))
    name = plan_run(home)
    assert job.main(str(folder), name, None) == 0
    runs.publish(home, name)
    return runs.measured(home, name)[1]


def constraints(home, among):
    rows = pq.read_table(home / pointer(home)["run"] / "constraints").to_pylist()
    found = [(*sorted([row["left"], row["right"]]), row["relation"], row["weight"]) for row in rows]
    return {row for row in found if set(row[:2]) <= set(among)}


@pytest.fixture(scope="module")
def after_first_day(tmp_path_factory):
    first_day(folder := tmp_path_factory.mktemp("home"))
    night(folder)
    return folder


@pytest.fixture
def home(after_first_day, tmp_path):
    return shutil.copytree(after_first_day, tmp_path / "home")


@pytest.mark.parametrize("first_run", [False, True])
def test_the_later_batch_has_the_last_word(home, first_run):
    if first_run:
        shutil.rmtree(home / "runs"), (home / "published.json").unlink()
    early = [("ada2", "ben2", "same"), ("ada2", "chi2", "different", 1), ("ben5", "ada2", "same")]
    late = [("ben2", "ada2", "withdraw"), ("ada2", "ben2", "different"), ("chi2", "ada2", "different", 2)]
    deliver(home, "a", mentions=mentions("ada5", "ben5"), removals=[["dov4"], ["eva4"]], constraints=early)
    deliver(home, "b", mentions=[("ada5", "A. Lovelace", ""), *mentions("dov4")], removals=[["ben5"]], constraints=late)
    night(home)
    names = published(home, "mentions", "name")
    assert len(names) == 24 and names["ada5"] == "A. Lovelace"
    assert "dov4" in names and not {"eva4", "ben5"} & names.keys()
    assert constraints(home, ["ada2", "ben2", "ben5", "chi2"]) == {
        ("ada2", "ben2", "different", None),
        ("ada2", "chi2", "different", 2),
    }


def test_a_threshold_and_rules_in_the_settings_apply_with_the_next_batch(home):
    with (home / "settings.toml").open("a") as file:
        file.write('[model]\nthreshold = 0.9\n[features]\nidentifies = ["context"]\n')
    deliver(home, "a", mentions=[("new", "Ottoline Farquhar", mentions("ada1")[0][2])])
    night(home)
    manifest = json.loads((home / pointer(home)["run"] / "manifest.json").read_text())
    assert published(home)["new"] == published(home)["ada1"] and manifest["settings"]["model"]["threshold"] == 0.9


def test_each_batch_of_a_backlog_changes_only_its_own_columns(home):
    for batch, text in (("a", "mention_id,name\nada1,Ada King\n"), ("b", "mention_id,context\nben1,retired\n")):
        (home / "inbox" / batch).mkdir()
        (home / "inbox" / batch / "mentions.csv").write_text(text)
    night(home)
    names, contexts = (published(home, "mentions", column) for column in ("name", "context"))
    assert (names["ada1"], names["ben1"], contexts["ben1"]) == ("Ada King", "Benjamin Okoro", "retired")
    assert "analytical engine" in contexts["ada1"]


def test_a_withdrawal_of_a_stored_constraint_outlasts_later_batches(home):
    deliver(home, "a", constraints=[("ada1", "ada2", "withdraw")])
    deliver(home, "b", constraints=[("ada1", "ada2", "different", 1)])
    night(home)
    assert constraints(home, ["ada1", "ada2"]) == {("ada1", "ada2", "different", 1)}


def test_a_fault_in_a_backlog_names_its_file_and_line(home, capsys):
    deliver(home, "a", constraints=[("ada1", "ben1", "different")])
    deliver(home, "b", constraints=[("ada1", "chi1", "different"), ("ada1", "nobody", "same")])
    assert job.main(str(home), plan_run(Home(str(home))), None) == 2
    assert 'inbox/b/constraints.csv, line 3: no mention has the id "nobody"' in capsys.readouterr().err


def test_both_runs_are_scored_on_the_labelled_mentions_that_they_share(home):
    write_table(home / "gold.csv", [(id, id[:3]) for id in ("ada1", "ada5", "ben1", "fay4", "nobody")] + [["chi1"]])
    deliver(home, "a", mentions=mentions("ada5"), removals=[["fay4"]], constraints=[("ada1", "ben1", "same")])
    sample = {"mentions": 2, "before": 1, "after": pytest.approx(2 / 3)}
    assert night(home) == {"earlier_mentions": 23, "reassigned_mentions": 4, "sample": sample}


def test_an_empty_batch_passes_and_a_sample_of_other_ids_is_noticed(home):
    before = published(home)
    write_table(home / "gold.csv", [("nobody", "ada")])
    deliver(home, "a", mentions=[], removals=[], constraints=[])
    deliver(home, "b", mentions=[], removals=[], constraints=[])
    assert night(home) == {"earlier_mentions": 24, "reassigned_mentions": 0, "sample": {"mentions": 0}}
    assert published(home) == before


def test_a_retry_leaves_a_finished_run_alone(home):
    deliver(home, "a", mentions=mentions("ada5"), removals=[["fay4"]])
    deliver(home, "b", mentions=mentions("ben5"))
    seen = []
    for _ in range(2):
        name = plan_run(Home(str(home)))
        assert job.main(str(home), name, None) == 0
        seen.append(Home(str(home)).files(f"runs/{name}/run"))
    assert seen[0] and seen[0] == seen[1]


def test_the_first_run_takes_the_model(home):
    manifest = json.loads((home / pointer(home)["run"] / "manifest.json").read_text())
    (home / "model.json").write_text(json.dumps(manifest["model"]))
    shutil.rmtree(home / "runs"), (home / "published.json").unlink()
    night(home)
    assert manifest["default_model"]
    assert not json.loads((home / pointer(home)["run"] / "manifest.json").read_text())["default_model"]


def test_a_home_on_s3(s3, tmp_path):  # noqa: F811
    first_day(tmp_path / "first"), deliver(tmp_path / "second", "a", mentions=mentions("ada5"))
    place, home = Location.at(uri := s3("home")), Home(uri)
    for day in ("first", "second"):
        fs.copy_files(str(tmp_path / day), place.path, destination_filesystem=place.system)
        measures = night(uri)
    runs.prune(home, 1)
    assert measures["sample"]["mentions"] == 24 and plan_run(home) is None
    assert home.names("runs") == [name := runs.pointer(home)["name"]]
    assert home.read(f"runs/{name}/run/manifest.json")["settings"]["rounds"]["most"] == 2
