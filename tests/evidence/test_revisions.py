"""A run and a model keep to the revision of the encoder that they were made with."""

import shutil
from types import SimpleNamespace

import pyarrow as pa
import pytest

import coref_spark as cs
from coref_spark.evidence import embeddings
from coref_spark.pretrained import loading
from tests.evidence.test_embeddings import tiny_model

pytest.importorskip("onnxruntime", reason="needs the embeddings extra")
ROWS = pa.table({"name": ["ada king", "ada lovelace", "king", "met king"] * 2, "entity_id": ["1", "1", "2", "2"] * 2})
BATCH = pa.table({"name": ["lovelace"]})
REPAIR, REFRESH = ({"update": {"refresh_after": share}} for share in (1000, 0))


def config(model, **others):
    return {"features": {"vectors": {"embedding_model": str(model), **others}}}


def revisions(model):
    return model["settings"]["features"]["vectors"]["embedding_revisions"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Its `move` gives main a new commit, as a new process would find it."""

    def download(model, revision, allow_patterns):
        hub.fetched.add(commit := revision or hub.main)
        return str(tmp_path / commit)

    def move():
        hub.main, hub.fetched = "second", set()
        loading._loaded.clear()

    (tmp_path / "first").mkdir()
    tiny_model(tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr(loading, "_loaded", {})
    hub = SimpleNamespace(main="first", fetched=set(), move=move)
    return hub


def test_later_commands_take_the_run_s_commit_after_main_has_moved(hub):
    run = cs.resolve(ROWS, config=config("auto"))
    hub.move()
    for how in (REPAIR, REFRESH, REFRESH):
        run = cs.update(run, pa.table({"name": [f"ada {len(run.assignments)}"]}), config=how)
        assert revisions(run.manifest["model"]) == {embeddings.ENGLISH: "first"}
        assert run.manifest["update"]["refreshed"] == (how is REFRESH)
        cs.lookup(run, "ada")
    assert hub.fetched == {"first"}
    cs.resolve(ROWS, config=config("auto"))
    assert hub.fetched == {"first", "second"}


def test_a_model_keeps_its_commit_through_runs_and_refreshes(hub, tmp_path):
    model = cs.train(ROWS, config=config("auto") | {"train": {"passes": 1, "rounds": 1}}, out=tmp_path / "model.json")
    assert revisions(model.as_json()) == {embeddings.ENGLISH: "first"}
    hub.move()
    cs.update(cs.resolve(ROWS, model=tmp_path / "model.json"), BATCH, config=REFRESH)
    assert hub.fetched == {"first"}


def test_a_revision_can_be_asked_for(hub):
    cs.resolve(ROWS, config=config("auto", embedding_revisions={embeddings.ENGLISH: "second"}))
    assert hub.fetched == {"second"}


def test_a_folder_that_has_changed_is_refused(hub, tmp_path):
    run = cs.resolve(ROWS, config=config(tmp_path / "first", embedding_columns=["name"]))
    hub.move()
    cs.update(run, BATCH, config=REPAIR)
    hub.move()
    (tmp_path / "first/1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    with pytest.raises(cs.InputError, match="the encoder has changed"):
        cs.update(run, BATCH, config=REPAIR)
