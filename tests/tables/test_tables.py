"""Files of every format, as people save them."""

import csv
import gzip
import io
import json
import sys
import zipfile
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_spark.columns.cells import evidence
from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables import decoding, files, formats, limits, sources
from coref_spark.tables.formats import parquet
from coref_spark.tables.reading import open_table, read_table
from tests.store.test_store import FIRST, write_run

ROWS = [
    {"mention_id": "007", "name": "Zoë Müller", "context": 'She said "no", twice;\nthen left.'},
    {"mention_id": "7.0", "name": "Varga, Ilse", "context": None},
    {"mention_id": "NA", "name": "Null", "context": "A band."},
]
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def as_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def as_lines(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def as_workbook(**sheets):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    book.save(sink)
    return sink.getvalue()


def read(source, engine=None, **options):
    table = open_table(engine or LocalEngine(), str(source), InputSettings(**options), ["name"], ["mention_id"])
    return table.rows.select(*table.names).collect().sort_by(table.names[0]).to_pylist()


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


SHEET = [ROWS[0], *(row.values() for row in ROWS)]
VARIANTS = {
    "clean.csv": as_csv(),
    "bom.csv": as_csv(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf16.txt": as_csv(delimiter="\t").encode("utf-16"),
    "unmarked.csv": as_csv().encode("utf-16-be"),
    "windows.csv": as_csv(delimiter=";").encode("cp1252"),
    "declared.csv": "sep=^\r\n" + as_csv(delimiter="^"),
    "mac.csv": as_csv().replace("\r\n", "\r"),
    "title.csv": "Mentions, by name\nName\n;;\n" + as_csv(delimiter=";") + ";;\n\n",
    "margins.csv": as_csv([{"": None, **row, " ": None} for row in ROWS]),
    "trailing.csv": as_csv().replace("\r\n", ",\r\n").replace("context,", "context"),
    "headers.csv": as_csv().replace("mention_id,name", " Mention ID ,NAME"),
    "packed.tsv.gz": gzip.compress(as_csv(delimiter="\t").encode()),
    "lines.jsonl": as_lines(),
    "gaps.ndjson.gz": gzip.compress(("\ufeff" + as_lines().replace("\n", "\r\n\r\n")).encode()),
    "array.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"mentions": ROWS}).encode("utf-16"),
    "no-extension": as_lines(),
    "rows.parquet": as_parquet(pa.Table.from_pylist(ROWS), row_group_size=2),
    "book.xlsx": as_workbook(notes=[["Read me"]], data=[["A title"], [], *([None, *row] for row in SHEET)]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_rows(tmp_path, name):
    assert read(saved(tmp_path, name, VARIANTS[name])) == ROWS


def test_every_engine_reads_a_folder_of_every_format(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(sources, "FILES_FOR_THE_DRIVER", 1)
    names = ["windows.csv", "packed.tsv.gz", "array.json", "lines.jsonl", "rows.parquet", "book.xlsx"]
    for name in names:
        saved(tmp_path, f"in/{name}", VARIANTS[name])
    assert read(tmp_path / "in", engine) == [row for row in ROWS for _ in names]


def test_folders_globs_and_uris(tmp_path, caplog):
    folder = tmp_path / "my data"
    saved(folder, "year=2020/a.csv", "name,City\nA,Leeds\n")
    saved(folder, "year=2021/b.jsonl", '{"Name": "B", "city": "York", "age": 3}\n')
    for name in ("_SUCCESS", ".a.csv.crc", "README.md"):
        saved(folder, name, "not a table")
    rows = [
        {"name": "A", "City": "Leeds", "year": "2020", "age": None},
        {"name": "B", "City": "York", "year": "2021", "age": 3},
    ]
    assert read(folder) == read(folder.as_uri()) == read(f"{folder}/year=*") == rows
    assert "README.md" in caplog.text
    assert [row["name"] for row in read(f"{folder}/**/*.csv") + read(f"{folder.as_uri()}/*/b.json?")] == ["A", "B"]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "json", "parquet"])
def test_splits_give_every_row_once_and_know_their_lines(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(files, "BLOCK_BYTES", 97)
    for module in (formats, parquet):
        monkeypatch.setattr(module, "SPLIT_BYTES", 300)
    monkeypatch.setattr(parquet, "PART_BYTES", 300)
    rows = [{"mention_id": f"{n:03}", "name": f'é "{n}",\r\n{n}'} for n in range(200)]
    write = {
        "csv": as_csv,
        "jsonl": as_lines,
        "json": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
        "parquet": lambda rows: as_parquet(pa.Table.from_pylist(rows)),
    }[extension]
    path = saved(tmp_path, f"a.{extension}", write(rows))
    assert read(path) == rows
    splits = sources.survey_files(LocalEngine(), str(path), {"name"}, InputSettings())[0].survey.splits
    assert len(splits) > 3 or extension == "json"
    saved(tmp_path, path.name, write([*rows, {"mention_id": "100", "name": "x"}]))
    lines = {"csv": "lines 202 and 402", "jsonl": "lines 101 and 201", "json": "lines 402 and 802"}
    with pytest.raises(InputError, match=lines.get(extension, "rows 101 and 201")):
        read_mentions(LocalEngine(), str(path), InputSettings())


def test_one_row_group_is_cached_as_several_batches(tmp_path):
    path = saved(tmp_path, "a.parquet", as_parquet(pa.table({"name": [str(n) for n in range(5000)]})))
    sizes = [len(batch) for batch in read_table(LocalEngine(2), str(path), InputSettings()).stream()]
    assert sum(sizes) == 5000 and max(sizes) < 2000


def test_stray_quotes_within_a_line_are_text(tmp_path):
    path = saved(tmp_path, "a.csv", 'name,context\n"Bob" Hale,a 5" disk\nIlse, "bees, wasps"\n')
    assert [list(row.values()) for row in read(path)] == [['"Bob" Hale', 'a 5" disk'], ["Ilse", "bees, wasps"]]


def test_commas_in_a_lone_column_are_text(tmp_path):
    assert read(saved(tmp_path, "a.csv", "name\nHale, Bob\nVarga, Ilse"))[0] == {"name": "Hale, Bob"}


def test_json_values_are_not_reinterpreted(tmp_path):
    rows = [
        {"name": "A", "day": "2024-01-02", "big": 2**70 + 1, "mixed": 1, "tags": [], "at": {"x": 1}, "size": 1},
        {"name": "B", "day": "2024-01-03", "big": 1, "mixed": "a", "tags": ["t"], "at": None, "size": 2.5},
    ]
    expected = [rows[0] | {"big": str(2**70 + 1), "mixed": "1", "at": '{"x": 1}'}, rows[1] | {"big": "1"}]
    for column in list(rows[0])[1:]:
        path = saved(tmp_path, "a.jsonl", as_lines([{key: row[key] for key in ("name", column)} for row in rows]))
        assert [row[column] for row in read(path)] == [row[column] for row in expected]


def test_workbook_cells_read_as_they_are_shown(tmp_path):
    sheet = [["name", "n", "day"], ["A", 7.0, datetime(2024, 1, 2)]]
    path = saved(tmp_path, "a.xlsx", as_workbook(first=sheet, second=sheet[:1]))
    assert read(path, sheet="first") == [{"name": "A", "n": 7, "day": datetime(2024, 1, 2).date()}]
    with pytest.raises(InputError, match=r'"first", "second".*input\.sheet'):
        read(path)


def test_a_formula_that_was_never_calculated_is_named(tmp_path, caplog):
    path = saved(tmp_path, "a.xlsx", as_workbook(other=[["=1"]], data=[["name", "n"], ["A", 0], ["B", "=B2+1"]]))
    assert read(path) == [{"name": "A", "n": 0}, {"name": "B", "n": None}]
    assert "no saved result, which read as empty or 0: 1, the first in B3" in caplog.text
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", '="A"', '="B"'])
        sheet.write_formula("A4", '="C"', value="C")
    assert read(path)[-1] == {"name": "C"} and "or 0: 2, the first in A2" in caplog.text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("José", "cp1252"), ("João Núñez", "cp1252"), ("O’Brien – £5", "cp1252"), ("Zo\ufffd", "utf-8"), ("Ø", "cp1252")],
)
def test_one_name_shows_the_encoding(tmp_path, name, encoding):
    assert read(saved(tmp_path, "a.csv", f"name\n{name}".encode(encoding))) == [{"name": name}]


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("gap", [0, 40_000], ids=["near", "beyond the sample"])
def test_utf_8_with_a_stray_byte_is_not_taken_for_windows_1252(tmp_path, extension, gap):
    rows = [{"name": name} for name in ["O~Brien", *["Al"] * gap, "José"]]
    text = as_csv(rows) if extension == "csv" else as_lines(rows).replace("\\u00e9", "é")
    path = saved(tmp_path, f"a.{extension}", text.encode().replace(b"~", b"\x92"))
    with pytest.raises(InputError, match=f"line {1 + (extension == 'csv')}: the text is not valid U"):
        read(path)
    assert read(path, rejects=str(tmp_path / "rejects.csv"))[gap:] == [{"name": "José"}]


def test_windows_1252_that_is_utf_8_here_and_there_is_still_read(tmp_path):
    names = ["CAFÉ’S", *["José Núñez"] * 5]
    assert [
        row["name"] for row in read(saved(tmp_path, "a.csv", "\n".join(["name", *names]).encode("cp1252")))
    ] == names


def test_text_that_is_valid_utf_8_is_read_so_however_odd(tmp_path):
    names = ["Acme™ η", *["The standard edition of the handbook"] * 20]
    assert [row["name"] for row in read(saved(tmp_path, "a.csv", "\n".join(["name", *names])))] == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("lead", [1, 2, 3, 3000])
def test_a_sample_of_a_long_file_cuts_no_character(tmp_path, monkeypatch, encoding, lead):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1 << 11)
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 1 << 10)
    names = ["A"] * lead + ["José Núñez" if encoding == "cp1252" else "José 北京 😀"] * 900
    rows = read(saved(tmp_path, "a.csv", "\n".join(["name", *names]).encode(encoding)))
    assert [row["name"] for row in rows] == names


@pytest.mark.parametrize("source", ["", "/*", "/**/*"])
def test_a_run_or_a_model_among_the_tables_is_not_read(tmp_path, source):
    saved(tmp_path, "a.csv", as_csv())
    saved(tmp_path, "model.json", json.dumps({"format_version": 1, "weights": {}}, indent=1))
    write_run(tmp_path / "run", FIRST, 1)
    assert read(f"{tmp_path}{source}") == ROWS
    assert [file.label for file in files.list_files(f"{tmp_path}/*/entities")] == [
        f"{tmp_path}/run/entities/part-00000.parquet"
    ]


MALFORMED = {
    "long.csv": ('name,context\nA,"x\ny"\nB,1,2\nC,z\n', 4, "3 cells where the header has 2"),
    "short.csv": ("name,context\nA,x\nB\nC,z\n", 3, "1 cells where"),
    "unclosed.csv": ('name,context\nA,x\nB,"y\nC,z\n', 3, "quote"),
    "swallowing.csv": ('name,context\nA,x\nB,"y\nC,"z"\n', 3, "quote"),
    "bytes.csv": ("name,context\nA,éé\n".encode() + b"B,\xff\nC,z\n", 3, "UTF-8"),
    "syntax.jsonl": ('{"name": "A"}\n\n{"name": B}\n{"name": "C"}\n', 3, "not valid JSON"),
    "scalar.jsonl": ('{"name": "A"}\nnull\n{"name": "C"}\n', 2, "not a JSON object"),
    "surrogate.jsonl": ('{"name": "A"}\n{"name": "\\ud800"}\n{"name": "C"}\n', 2, "Unicode"),
    "deep.jsonl": ('{"name": "A"}\n{"name": ' + "[" * 99_999 + "]" * 99_999 + '}\n{"name": "C"}', 2, "max_nesting"),
    "nested.jsonl": ('{"name": "A"}\n{"name": ' + "[" * 32 + "]" * 32 + '}\n{"name": "C"}', 2, "max_nesting"),
    "item.json": ('[{"name": "A"},\n3,\n{"name": "C"}]', 2, "not a JSON object"),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_row_stops_the_run_or_is_set_aside(tmp_path, name, caplog):
    content, line, cause = MALFORMED[name]
    path, rejects = saved(tmp_path, name, content), tmp_path / "rejects.jsonl"
    with pytest.raises(InputError, match=f"{name}, line {line}: .*{cause}.*input.rejects"):
        read(path)
    assert [row["name"] for row in read(path, rejects=str(rejects))] == ["A", "C"]
    assert json.loads(rejects.read_text())["line"] == line
    assert "Malformed rows: 1." in caplog.text


def test_rejects_never_replace_the_input(tmp_path):
    path = saved(tmp_path, "a.csv", as_csv())
    with pytest.raises(InputError, match="also read as input"):
        read(path, rejects=str(path))
    assert read(path) == ROWS


REFUSED = [
    ("a.csv", "", {}, "is empty"),
    ("a.csv", "author,text\nA,b\n", {}, r'no column "name".*"author", "text".*--column name=HEADER'),
    ("a.csv", "name,city,city\nA,b,c\n", {}, 'two columns are headed "city"'),
    ("a.csv", "Name,NAME\nA,b\n", {}, '"Name" and "NAME"'),
    ("a.csv", "name\nОльга Ветрова\n".encode("cp1251"), {}, "input.encoding"),
    ("a.csv.gz", gzip.compress(as_csv().encode())[:-20], {}, "cannot be read"),
    ("a.json", '[{"name": "A"},\n{"name": ', {}, "line 2: not valid JSON"),
    ("a.parquet", VARIANTS["rows.parquet"][:-9], {}, "not valid Parquet"),
    ("a.xlsx", VARIANTS["book.xlsx"][:-99], {}, "not a valid xlsx"),
    ("a.csv", "name\nA\n" + "x" * 200, {"max_cell_bytes": 100}, 'line 3: the cell in column "name".*max_cell_bytes'),
    ("a.csv", "name\nA\n" + "x" * 900, {"max_cell_bytes": 100}, "line 3: the row does not end"),
    ("a.jsonl", as_lines([{"name": "A", "l": ["xx"] * 60}]), {"max_cell_bytes": 100}, 'column "l"'),
    ("a.csv", "name,a,b\n", {"max_columns": 2}, "max_columns"),
    ("a.parquet", as_parquet(pa.table({"name": [[[["A"]]]]})), {"max_nesting": 2}, "max_nesting"),
    ("a.csv.gz", gzip.compress(b"name\n" + b"A\n" * 9999), {"max_unpacked_bytes": 999}, "max_unpacked_bytes"),
    ("a.xlsx", VARIANTS["book.xlsx"], {"max_unpacked_bytes": 999}, "max_unpacked_bytes"),
]


@pytest.mark.parametrize(("name", "content", "options", "message"), REFUSED, ids=[case[3] for case in REFUSED])
def test_refusals_name_the_file_and_the_cure(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, content), **options)


def test_a_file_that_expands_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1000)
    with pytest.raises(InputError, match="max_expansion"):
        read(saved(tmp_path, "a.csv.gz", gzip.compress(b"name\n" + b"A\n" * 99_999)))


def test_settings_settle_what_cannot_be_guessed(tmp_path):
    path = saved(tmp_path, "a.csv", "name:x\nauthor:text\nОльга:Ветрова\n".encode("cp1251"))
    options = {"encoding": "cp1251", "delimiter": ":", "header_line": 2, "columns": {"name": "Author"}}
    assert read(path, **options) == [{"name": "Ольга", "text": "Ветрова"}]


@pytest.mark.parametrize(("source", "message"), [("absent.csv", "no such file"), ("table:people", "--master")])
def test_a_source_that_is_not_there(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


@seeded
@given(
    st.lists(st.tuples(st.text('ab"é,;\t\r\n ', max_size=6), st.text('a",;\n', max_size=4)), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, cells, delimiter):
    rows = [{"mention_id": str(n), "name": name or None, "x": x or None} for n, (name, x) in enumerate(cells)]
    assert read(saved(tmp_path_factory.getbasetemp(), "written.csv", as_csv(rows, delimiter=delimiter))) == rows


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "2024-01-02"])


@seeded
@given(st.lists(st.dictionaries(st.sampled_from("xy"), scalars | st.lists(scalars, max_size=2)), max_size=3))
def test_json_lines_and_an_array_of_the_same_rows_agree(tmp_path_factory, rows):
    rows, folder = [{"name": str(n), **row} for n, row in enumerate(rows)], tmp_path_factory.getbasetemp()
    lines, array = saved(folder, "written.jsonl", as_lines(rows)), saved(folder, "written.json", json.dumps(rows))
    assert repr(read(lines)) == repr(read(array))


@st.composite
def damaged_files(draw):
    name = draw(st.sampled_from(sorted(VARIANTS)))
    content = VARIANTS[name].encode() if isinstance(VARIANTS[name], str) else VARIANTS[name]
    pieces = st.binary(max_size=8) | st.sampled_from([b'"', b"\n", b",", b"\0", b"[", b"{", b"\xff\xfe", b"\\"])
    for _ in range(draw(st.integers(1, 3))):
        at, piece = draw(st.integers(0, len(content))), draw(pieces)
        content = content[:at] + piece + content[at + draw(st.sampled_from([0, len(piece), 9999])) :]
    return name, content


@settings(seeded, max_examples=600)
@given(damaged_files() | st.tuples(st.sampled_from(sorted(VARIANTS)), st.binary()))
def test_any_bytes_give_mentions_or_our_own_error(tmp_path_factory, file):
    path = saved(tmp_path_factory.getbasetemp(), *file)
    try:
        mentions = read_mentions(LocalEngine(), str(path), InputSettings())
    except InputError as error:
        assert path.name in str(error)
    else:
        rows = mentions.rows.collect()
        rows.validate(full=True)
        for column in mentions.columns:
            assert len(evidence(rows[column.name], column, InputSettings())) == mentions.count


def test_a_zip_archive_is_told_from_a_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "mentions.zip", "w") as archive:
        archive.writestr("mentions.csv", as_csv())
    with pytest.raises(InputError, match="Unpack it"):
        read(tmp_path / "mentions.zip")


def test_a_reader_takes_one_module_and_one_entry(tmp_path, monkeypatch):
    """Of a format that is a zip archive inside, as many are."""
    table, bad = pa.table({"Name": ["Li"]}), formats.Malformed(2, "it is torn", "Mend it", "W")
    module = SimpleNamespace(
        UNIT="card",
        survey=lambda *_: formats.Survey(table.schema, [formats.Split()], {}),
        read=lambda *_: [formats.Chunk(table, np.array([1]), [bad])],
    )
    monkeypatch.setitem(sys.modules, "coref_spark.tables.formats.cards", module)
    monkeypatch.setitem(files.FORMATS, "cards", "cards")
    path = saved(tmp_path, "box.cards", b"PK\x03\x04")
    with pytest.raises(InputError, match="card 2: it is torn"):
        read(path)
    assert read(path, rejects=str(tmp_path / "rejects.csv")) == [{"name": "Li"}]
    assert "it is torn" in (tmp_path / "rejects.csv").read_text()


@pytest.mark.parametrize("source", [".", "table", "table/year=2024", "table/*/*.parquet"])
def test_a_delta_table_is_not_read_as_its_files(tmp_path, source):
    saved(tmp_path, "table/year=2024/part-0.parquet", as_parquet(pa.Table.from_pylist(ROWS)))
    saved(tmp_path, "table/_delta_log/0.json", '{"remove": {"path": "year=2024/part-0.parquet"}}')
    with pytest.raises(InputError, match="table: is a Delta table"):
        read(tmp_path / source)
