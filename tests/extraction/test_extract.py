import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_spark.cli import main
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.extraction import Method, extract_mentions
from coref_spark.extraction.pages import ENGLISH, article, read_page
from coref_spark.extraction.rows import MOST_COPIES
from coref_spark.settings.loading import settings_from
from tests.extraction.samples import folder

OKAFOR = Method(pattern=r"(?:Adaeze\s+)?Okafor")
STORY = "Café owner Adaeze\r\nOkafor spoke first. Later, Ms. Okafor left."
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def table(root, **columns):
    pq.write_table(pa.table(columns), root / "documents.parquet")
    return root / "documents.parquet"


def extract(source, method=OKAFOR, engine=None, **limits):
    found = extract_mentions(engine or LocalEngine(), str(source), method, settings_from({"extract": limits}))
    rows = found.rows.collect().sort_by([("doc_id", "ascending"), ("start", "ascending")]).to_pylist()
    assert found.mentions == len(rows)
    return rows


def column(rows, name):
    return [row[name] for row in rows]


def test_a_folder_tree_on_every_engine(engine, tmp_path, caplog):
    page = "<html><script>Okafor</script><h1>News</h1><p>Dr. <b>Oka</b>for &amp; sons</p>"
    files = {"a/1.114": STORY, "b/_page.html": page, "none.txt": "", ".git/x": STORY, "logo.png": PNG + b"Okafor"}
    rows = extract(folder(tmp_path, files), engine=engine)
    assert column(rows, "mention_id") == ["a/1.114#11-25", "a/1.114#50-56", "b/_page.html#10-16"]
    assert rows[0] == {
        "mention_id": "a/1.114#11-25",
        "name": "Adaeze Okafor",
        "context": "Café owner Adaeze Okafor spoke first. Later, Ms. Okafor left.",
        "document": STORY,
        "doc_id": "a/1.114",
        "entity_type": None,
        "start": 11,
        "end": 25,
        "page": None,
    }
    assert rows[2]["document"] == "News\n\nDr. Okafor & sons"
    assert "(.docx) were passed over: 1, namely logo.png" in caplog.text


def test_a_table_on_every_engine(engine, tmp_path):
    source = table(tmp_path, Text=[STORY, STORY, None, "Okafor"], **{"Doc ID": ["007", "007", "8", None]})
    rows = extract(source, engine=engine)
    assert column(rows, "doc_id")[:2] == ["007", "007"]
    assert column(rows, "name") == ["Adaeze Okafor", "Okafor", "Okafor"]
    with pytest.raises(InputError, match=r'rows 1 and 2: doc_id "a" appears twice'):
        extract(table(tmp_path, text=["Okafor", "other"], doc_id=["a", "a"]), engine=engine)


def test_ids_do_not_depend_on_the_order_of_rows(tmp_path):
    texts = [f"Okafor, number {number}" for number in range(600)]
    rows = extract(table(tmp_path, text=texts))
    assert rows == extract(table(tmp_path, text=texts[::-1]))
    assert len(set(column(rows, "mention_id"))) == 600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", "gzip"])
def test_any_encoding_gives_the_same_rows(tmp_path, encoding):
    content = gzip.compress(STORY.encode()) if encoding == "gzip" else STORY.encode(encoding)
    assert extract(folder(tmp_path / "a", {"x": content})) == extract(folder(tmp_path / "b", {"x": STORY}))


def test_a_stray_byte_costs_no_document(tmp_path, caplog):
    source = folder(tmp_path, {"a": b"\0Okafor spoke at some length", "b": "Zoë, Éva, Okafor".encode() + b"\xff"})
    assert column(extract(source), "doc_id") == ["a", "b"]
    assert "could not be decoded: 1, namely b." in caplog.text


def test_a_stray_byte_garbles_no_other_character(tmp_path, caplog):
    source = folder(tmp_path, {"a": "José Okafor spoke at some length. ".encode() + b"It\x92s late.", "b": "Okafor"})
    found = extract_mentions(LocalEngine(), str(source), OKAFOR, settings_from({}))
    assert "could not be decoded: 1, namely a." in caplog.text and "Windows-1252" not in caplog.text
    assert "José Okafor spoke at some length. It\ufffds late." in found.rows.collect()["context"].to_pylist()


def test_a_glob_and_a_single_file(tmp_path):
    folder(tmp_path, {"a/x.txt": "Okafor", "a/y.md": "Okafor"})
    assert column(extract(tmp_path / "*" / "*.txt"), "doc_id") == ["a/x.txt"]
    assert column(extract(tmp_path / "a" / "y.md"), "doc_id") == ["y.md"]


def test_context_is_cut_between_words(tmp_path):
    source = folder(tmp_path, {"x": "alpha beta gamma Okafor delta epsilon"})
    assert column(extract(source, context_chars=9), "context") == ["gamma Okafor delta"]


@pytest.mark.parametrize("mentions", [100, 1_000, 10_000])
def test_a_long_document_is_not_repeated_whole(tmp_path, mentions):
    text = "".join(f"Then Okafor{number}, again, spoke at some length. " for number in range(mentions))
    rows = extract(folder(tmp_path, {"x": text}), Method(pattern=r"Okafor\d+"))
    assert len(rows) == mentions
    assert sum(map(len, column(rows, "document"))) <= MOST_COPIES * len(text)
    assert all(row["name"] in row["document"] for row in rows)


def test_a_group_called_name_is_the_mention_and_empty_matches_are_none(tmp_path):
    source = folder(tmp_path, {"x": "Dr. Éva Kovács and Dr. Li"})
    assert column(extract(source, Method(pattern=r"Dr\. (?P<name>\w+)")), "name") == ["Éva", "Li"]
    assert column(extract(source, Method(pattern="(Li)?")), "name") == ["Li"]


def test_a_list_of_names(tmp_path):
    text = "NEW YORK: New\nYork Times hires O’Neil and Zoe\u0308, not Yorker or New Yorkshire. 他在北京大学。"
    names = Method(names=("New York", "New York Times", "York", "O'Neil", "Zoë", "北京"))
    found = column(extract(folder(tmp_path, {"x": text}), names), "name")
    assert found == ["NEW YORK", "New York Times", "O’Neil", "Zoe\u0308", "北京"]


def test_links_are_labelled_with_their_targets(tmp_path):
    page = """<nav><a href="/wiki/Main_Page">Home</a></nav><p>The <a href="/wiki/Yellow_River"> <i>Huang</i> He</a>
        <a href="/wiki/File:Map.png">map</a> <a href="/wiki/Henan"><img src="x"></a> floods"""
    other = '<link rel="canonical" href="https://example.org/wiki/A"><p><a href="/wiki/B">not Wikipedia</a>'
    (row,) = extract(folder(tmp_path, {"x.html": page, "y.html": other}), Method(links=True))
    assert (row["name"], row["entity_id"], row["context"]) == ("Huang He", "Yellow_River", "The Huang He map floods")
    assert row["document"][row["start"] : row["end"]] == "Huang He"


@pytest.mark.parametrize(
    ("href", "title"),
    [
        ("https://en.m.wikipedia.org/wiki/k%C3%B6ln#History", "Köln"),
        ("//de.wikipedia.org/wiki/Gelber Fluss", "de:Gelber_Fluss"),
        ("./Star_Trek:_Voyager", "Star_Trek:_Voyager"),
        ("/wiki/3:10_to_Yuma", "3:10_to_Yuma"),
        ("/wiki/User_talk:Someone", None),
        ("/w/index.php?title=Red&action=edit", None),
        ("https://notwikipedia.org/wiki/A", None),
        ("about.html", None),
        ("#top", None),
        ("http://[", None),
    ],
)
def test_which_links_lead_to_articles(href, title):
    assert article(href, ENGLISH) == title


SPARK_NLP = {"begin": 3, "end": 8, "result": "Okafor", "metadata": {"entity": "PER"}}
SPARK_NLP_TYPE = pa.struct(
    {"begin": pa.int32(), "end": pa.int32(), "result": pa.string(), "metadata": pa.map_(pa.string(), pa.string())}
)


@pytest.mark.parametrize(
    "spans",
    [
        [[{"start": 2, "end": 8, "entity_group": "PER", "score": 0.9}, {"start": 9, "end": 14, "entity_group": "X"}]],
        [json.dumps({"ents": [{"start": 2, "end": 8, "label": "PER"}] * 2})],
        [json.dumps([{"start": 1, "end": 2, "start_char": 2, "end_char": 8, "label_": "PER"}])],
        [json.dumps([[2, 8, "PER"]])],
        pa.array([[SPARK_NLP]], pa.list_(SPARK_NLP_TYPE)),
    ],
)
def test_the_spans_of_other_tools(tmp_path, spans):
    (row,) = extract(table(tmp_path, text=["🙂 Okafor spoke"], ents=spans), Method(spans="ents"), types=["per"])
    assert (row["name"], row["start"], row["end"], row["entity_type"]) == ("Okafor", 2, 8, "PER")


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ("Okafor", "is no list of spans"),
        ('[{"start": 0}]', "has no start and end"),
        ('[{"start": 0, "end": 1.5}]', "has no start and end"),
        ('[{"start": 0, "end": 7}]', "lies outside the text"),
        ('[{"start": 0, "end": 1, "text": "Okafor"}]', "points at other text"),
    ],
)
def test_wrong_spans_are_refused(tmp_path, spans, message):
    with pytest.raises(InputError, match=f"d1: .*{message}"):
        extract(table(tmp_path, text=["Okafor"], doc_id=["d1"], ents=[spans]), Method(spans="ents"))


@pytest.mark.parametrize(
    ("content", "pattern", "limits", "message"),
    [
        ("a" * 80 + "!", "(a|aa)+$", {"pattern_seconds": 0.05}, "x: --pattern takes too long"),
        ("a", "((a{999}){999}){999}", {}, "counted repeats"),
        ("a", "(a", {}, r"missing \)"),
        ("a " * 600, ".+", {}, "over 1,000 characters long"),
        ("a " * 600, "a", {"max_document_mentions": 500}, "more than 500 mentions"),
        (gzip.compress(b"a " * 600), "a", {"max_document_bytes": 1000}, "longer than 1,000 bytes"),
        ("<div>" * 3000, "a", {}, "nests over 2,000"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_limits(tmp_path, content, pattern, limits, message):
    with pytest.raises(InputError, match=message):
        extract(folder(tmp_path, {"x": content}), Method(pattern=pattern), **limits)


@seeded
@given(st.binary(), st.sampled_from([b"", b"<html>", b"\xff\xfe", b"\x1f\x8b"]))
def test_any_bytes_give_rows_or_our_own_error(tmp_path_factory, content, opening):
    try:
        rows = extract(folder(tmp_path_factory.mktemp("bytes"), {"x": opening + content}), Method(pattern=r"\w+"))
    except InputError as error:
        assert "x" in str(error)
    else:
        assert all(row["name"] in row["context"] for row in rows)


@seeded
@given(st.lists(st.sampled_from(["<a href=/wiki/A>", "</a>", "<p>", "</p>", "<nav>", "<!--", "<td>", " ", "b", "&"])))
def test_links_lie_within_the_text_of_any_page(pieces):
    page = read_page("x", "".join(pieces))
    assert all(0 <= link.start < link.end <= len(page.text) for link in page.links)


@pytest.mark.parametrize("extension", ["parquet", "csv", "jsonl", "xlsx"])
def test_the_command_repeats_harmlessly_and_replaces_only_when_told(tmp_path, capsys, extension):
    out = tmp_path / f"mentions.{extension}"
    command = ["extract", str(folder(tmp_path, {"x.txt": f"={STORY}"})), "--out", str(out), "--pattern"]
    assert main([*command, "Okafor"]) == 0
    assert "2 mentions in 1 of 1 document:" in capsys.readouterr().out
    written = out.stat().st_mtime_ns, out.read_bytes()
    assert main([*command, "Okafor"]) == 0
    assert main([*command, "Adaeze"]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert (out.stat().st_mtime_ns, out.read_bytes()) == written
    assert main([*command, "Nobody", "--overwrite"]) == 0
    assert out.read_bytes() != written[1]


def test_the_command_with_names_and_another_header(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(folder(tmp_path, {"news.csv": "id,body\n1,Li met Okafor\n", "names.txt": "Okafor\r\n\r\nLi\r\n"}))
    command = ["extract", "news.csv", "--out", "out.parquet", "--names", "names.txt"]
    assert main(command) == 2
    assert "--column text=HEADER" in capsys.readouterr().err
    assert main([*command, "--column", "text=body", "--column", "doc_id=id"]) == 0
    assert pq.read_table("out.parquet")["mention_id"].to_pylist() == ["1#0-2", "1#7-13"]


def test_a_folder_of_which_nothing_can_be_read_is_refused(tmp_path, capsys):
    source, out = folder(tmp_path, {"logo.png": PNG + b"Okafor"}), tmp_path / "mentions.csv"
    assert main(["extract", str(source), "--out", str(out), "--pattern", "Okafor"]) == 2
    assert "none of its files has text that can be read" in capsys.readouterr().err
    assert not out.exists()
