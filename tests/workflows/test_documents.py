"""From a folder of documents to a run, with a tiny model."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coref_spark as cs
from coref_nightly import job, planning, runs
from coref_nightly.home import Home
from coref_spark.cli import main
from coref_spark.extraction import tagging
from coref_spark.pretrained import loading
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from coref_spark.workflows import resolve as resolving
from tests.extraction.samples import folder, pdf, tiny_hub, word
from tests.support.commands import ROOT, entity_of, manifest_of, on_both_engines, result, rows_of

NEWS = {
    "a.txt": "The cellist Marta Quill played in Oslo. Then Quill flew to Lagos.",
    "b/c.pdf": pdf("The programme.", "The cellist Marta Quill met Oscar Vane."),
    "d.docx": word("The trawlers of Oscar Vane sail from Oslo."),
    "none.txt": "nobody is here",
    "scan.pdf": pdf(None),
}
REPAIR = {"update": {"refresh_after": 1000}}


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder(tmp_path / "news", NEWS)
    return tiny_hub(tmp_path / "hub", monkeypatch)


@pytest.fixture
def read(monkeypatch):
    """The texts that the model has read."""
    texts, real = [], tagging.recognise
    monkeypatch.setattr(tagging, "recognise", lambda tagger, text: texts.append(text) or real(tagger, text))
    return texts


def names_in(run):
    return sorted((row["doc_id"], row["name"]) for row in rows_of(run, "mentions") if row["doc_id"])


def test_the_run_s_mentions_are_those_of_extract(tmp_path, capsys):
    assert main(["resolve", "news", "--out", "run"]) == 0
    printed = capsys.readouterr()
    assert "100%" in printed.err and "1, namely scan.pdf" in printed.err and "Marta Quill" in printed.out
    assert main(["extract", "news", "--out", "found.parquet"]) == 0
    assert rows_of(tmp_path / "run", "mentions") == rows_of(tmp_path, "found.parquet")
    assert main(["resolve", "found.parquet", "--out", "two-steps"]) == 0
    assert result(tmp_path / "run") == result(tmp_path / "two-steps")
    manifest = manifest_of(tmp_path / "run")
    kinds = {column["name"]: column["kind"] for column in manifest["model"]["columns"]}
    assert kinds["start"] == kinds["end"] == kinds["page"] == "ignored"
    assert (manifest["documents"]["read"], manifest["documents"]["scanned"]) == (4, 1)
    assert not (tmp_path / "run/_unfinished").exists()


def test_the_index_of_entities(tmp_path):
    same = pa.table({"left": ["a.txt#12-23"] * 2, "right": ["a.txt#45-50", "b/c.pdf#28-39"], "relation": ["same"] * 2})
    run = cs.resolve("news", constraints=same)
    cs.export(run, out="index.parquet", entities=True)
    index = pq.read_table("index.parquet").to_pylist()
    assert list(index[0].items())[1:7] == [
        ("entity_name", "Marta Quill"),
        ("entity_size", 3),
        ("entity_aliases", ["Quill"]),
        ("entity_type", "PER"),
        ("document_count", 2),
        ("documents", ["a.txt", "b/c.pdf"]),
    ]
    assert list(index[0])[7:] == ["name"]
    assert {row["entity_id"]: row["documents"] for row in index} == {
        entity: sorted(set(rows["doc_id"])) for entity, rows in run.rows.groupby("entity_id")
    }
    assert (sizes := [row["entity_size"] for row in index]) == sorted(sizes, reverse=True)


def test_no_document_is_read_twice_after_an_interruption_or_a_finished_run(tmp_path, monkeypatch, read):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(resolving, "build", interrupt)
        assert main(["resolve", "news", "--out", "run"]) == 1
    assert main(["resolve", "news", "--out", "run"]) == 0
    written = {file: file.stat().st_mtime_ns for file in [tmp_path / "run", *(tmp_path / "run").rglob("*")]}
    assert main(["resolve", "news", "--out", "run"]) == 0
    folder(tmp_path / "news", {"e.txt": "Then Li came."})
    assert main(["resolve", "news", "--out", "run"]) == 2
    assert written == {file: file.stat().st_mtime_ns for file in [tmp_path / "run", *(tmp_path / "run").rglob("*")]}
    assert len(read) == 4
    assert main(["resolve", "news", "--out", "run", "--overwrite"]) == 0
    assert read[4:] == ["Then Li came."]


@pytest.mark.parametrize("config", [REPAIR, None])
def test_an_update_takes_new_and_changed_documents(tmp_path, read, config):
    before = cs.resolve("news", out="run")
    changes = {"a.txt": "The cellist Marta Quill is ill.", "d.docx": word("withdrawn"), "e.txt": "Then Li came."}
    (folder(tmp_path / "news", changes) / "none.txt").unlink()
    read.clear()
    after = cs.update(before, "news", out="later", config=config)
    assert sorted(read) == ["The cellist Marta Quill is ill.", "Then Li came.", "withdrawn"]
    assert names_in(tmp_path / "later") == [
        ("a.txt", "Marta Quill"),
        ("b/c.pdf", "Marta Quill"),
        ("b/c.pdf", "Oscar Vane"),
        ("e.txt", "Li"),
    ]
    assert entity_of(tmp_path / "later")["a.txt#12-23"] == entity_of(tmp_path / "run")["a.txt#12-23"]
    again = cs.update(after, "news", out="again")
    assert result(tmp_path / "again") == result(tmp_path / "later")
    assert len(read) == 3 and again.manifest["documents"] == after.manifest["documents"]
    assert after.manifest["documents"]["read"] == 5


def test_a_document_that_can_no_longer_be_read_keeps_its_mentions(tmp_path, caplog):
    run = cs.resolve("news", out="run")
    cs.update(run, folder(tmp_path / "news", {"d.docx": NEWS["d.docx"][:100]}), out="later")
    assert "Broken PDF or Word files were passed over: 1, namely d.docx" in caplog.text
    for table in ("assignments", "sources"):
        assert rows_of(tmp_path / "later", table) == rows_of(tmp_path / "run", table)


def test_documents_without_a_name_are_added_to_the_run_of_a_table(tmp_path):
    run = cs.update(cs.resolve(pa.table({"name": ["Ada King"]})), folder(tmp_path / "dull", {"a.html": "no one"}))
    assert (run.manifest["counts"]["mentions"], run.manifest["documents"]["read"]) == (1, 1)


def test_no_offset_of_a_removed_mention_is_kept(tmp_path):
    def spans(run):
        return {row["doc_id"]: row["annotations"] for row in rows_of(tmp_path / run, "sources")}

    cs.update(cs.resolve("news", out="run"), remove=["a.txt#12-23"], out="removed")
    assert "[12, 23" in spans("run")["a.txt"]
    assert spans("removed") == spans("run") | {"a.txt": None}


def test_a_removed_mention_stays_away_and_a_document_with_none_left_is_forgotten(tmp_path):
    gone = [row["mention_id"] for row in cs.extract("news").to_dict("records") if row["name"] in ("Oslo", "Oscar Vane")]
    run = cs.update(cs.resolve("news"), remove=gone, out="removed")
    assert "d.docx" not in {row["doc_id"] for row in rows_of(tmp_path / "removed", "sources")}
    (tmp_path / "news/d.docx").unlink()
    assert cs.update(run, "news").manifest["counts"]["mentions"] == 4


def test_updates_keep_the_model_s_revision(tmp_path, hub):
    run = cs.update(cs.resolve("news", config={"extract": {"types": ["PER"]}}), remove=["a.txt#12-23"])
    hub.main = "second"
    hub.fetched.clear()
    loading._loaded.clear()
    cs.update(run, folder(tmp_path / "more", {"e.txt": "Then Li came to Oslo."}), out="later")
    assert hub.fetched == {"first"}
    assert names_in(tmp_path / "later")[-2:] == [("d.docx", "Oscar Vane"), ("e.txt", "Li")]
    with pytest.raises(cs.InputError, match=f'found by "{DEFAULT_NER_MODEL}" at revision first'):
        cs.update(run, "more", config={"extract": {"revision": "second"}})


def test_documents_are_linked_to_a_list_and_updated(tmp_path):
    people = pa.table({"id": ["p1", "p2"], "name": ["Oscar Vane", "Ada King"]})
    run = cs.link("news", people, reference=True, out="run")
    assert ("d.docx#16-26", "p1") in {(row["left_id"], row["right_id"]) for row in rows_of(tmp_path / "run", "links")}
    run = cs.update(run, folder(tmp_path / "news", {"d.docx": word("Then Ada King sailed.")}), out="later")
    assert [name for path, name in names_in(tmp_path / "later") if path == "d.docx"] == ["Ada King"]
    cs.export(run, out="index.parquet", entities=True)
    index = rows_of(tmp_path, "index.parquet")
    assert {path for row in index if row["entity_name"] == "Ada King" for path in row["documents"]} == {"d.docx"}
    with pytest.raises(cs.InputError, match="news: holds documents"):
        cs.link(people, "news")


@pytest.mark.parametrize(
    ("files", "out", "message"),
    [({"x.pdf": pdf(None)}, "run", "none of its files has text"), (NEWS, "news", "is not empty"), (NEWS, ".", "holds")],
)
def test_what_is_refused_costs_none_of_the_model_s_time(tmp_path, read, files, out, message):
    with pytest.raises(cs.InputError, match=message):
        cs.resolve(folder(tmp_path / "input", files), out=out)
    assert not read and not list(tmp_path.rglob("_unfinished"))


def test_the_nightly_job_takes_documents(tmp_path):
    def night():
        name = planning.plan_run(home := Home(str(tmp_path)))
        assert job.main(str(tmp_path), name, None) == 0
        runs.publish(home, name)
        return names_in(tmp_path / json.loads((tmp_path / "published.json").read_text())["run"])

    folder(tmp_path / "inbox", {"1/documents/a.txt": "Then Wu came.", "2/documents/a.txt": NEWS["a.txt"]})
    assert [name for _, name in night()] == ["Lagos", "Marta Quill", "Oslo", "Quill"]
    batch = {
        "documents/a.txt": "Then Li met Bo.",
        "documents/b.txt": "It is Oslo.",
        "removals.csv": "mention_id\nb.txt#6-10",
    }
    folder(tmp_path / "inbox/3", batch)
    assert night() == [("a.txt", "Bo"), ("a.txt", "Li")]


@pytest.mark.deployment
def test_spark_gives_the_same_runs(tmp_path, spark, hub):
    config = {"extract": {"model": str(hub.folder / "first")}}
    sessions = {"local": None, "spark": spark}
    for name, session in sessions.items():
        cs.resolve("news", out=name, config=config, spark=session)
    folder(tmp_path / "news", {"a.txt": "Then Oscar Vane left.", "e.txt": NEWS["a.txt"]})
    for name, session in sessions.items():
        run = cs.update(name, "news", out=f"{name}-later", config=REPAIR, spark=session)
        cs.export(run, out=f"{name}.csv", entities=True)
    for end in ("", "-later"):
        assert result(tmp_path / f"local{end}") == result(tmp_path / f"spark{end}")
        assert rows_of(tmp_path / f"local{end}", "sources") == rows_of(tmp_path / f"spark{end}", "sources")
    assert (tmp_path / "local.csv").read_bytes() == (tmp_path / "spark.csv").read_bytes()


def test_the_job_links_a_folder_to_a_list_as_this_process_does(tmp_path, spark, hub):
    (tmp_path / "tiny.toml").write_text(f"extract.model = {json.dumps(str(hub.folder / 'first'))}")
    (tmp_path / "list.csv").write_text("id,name\np1,Oscar Vane\np2,Ada King\n")
    options = "--reference", "--threshold", 0.4, "--rule", "name=identifies", "--config", "tiny.toml"
    links = rows_of(on_both_engines("link", "run", "news", "list.csv", *options), "links")
    assert links == rows_of(tmp_path / "run-local", "links")
    assert {(row["left_id"], row["right_id"]) for row in links} == {("b/c.pdf#44-54", "p1"), ("d.docx#16-26", "p1")}


@pytest.mark.pretrained
def test_the_bundled_articles_with_the_real_model(tmp_path, monkeypatch):
    monkeypatch.undo()
    shutil.copytree(ROOT / "examples/articles", tmp_path / "articles")
    cs.export(cs.resolve(tmp_path / "articles"), out=tmp_path / "index.parquet", entities=True)
    index = {row["entity_name"]: row for row in rows_of(tmp_path, "index.parquet")}
    assert index["Adaeze Okafor"]["documents"] == ["01-harbour.txt", "03-ruling.txt", "08-minutes.pdf"]
    assert (index["Adaeze Okafor"]["entity_aliases"], index["Calder Rovers"]["entity_type"]) == (["Okafor"], "ORG")
