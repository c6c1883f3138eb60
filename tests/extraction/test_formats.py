"""PDF and Word files, and telling a folder of documents from one of tables."""

import gzip
import io
import zipfile

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from coref_spark.errors import InputError
from coref_spark.extraction import Method
from coref_spark.extraction.files import holds_documents
from coref_spark.settings import Settings
from coref_spark.tables import limits
from tests.extraction.samples import folder, pdf, word
from tests.extraction.test_extract import column, extract

PROSE = "Marta Quill, the cellist, opened the season.\nShe played Elgar, and then left.\n"


def test_a_pdf_s_mentions_have_their_page(engine, tmp_path):
    report = pdf("Adaeze\nOkafor spoke.", "", "Then, after a long wait, Oka-\nfor left with Lloyd-\nOkafor.")
    files = {"report.PDF": report, "download": gzip.compress(pdf("Okafor")), "note.txt": "Okafor"}
    rows = extract(folder(tmp_path, files), Method(pattern=r"(Adaeze\s+|Lloyd-)?Okafor"), engine)
    assert [(row["doc_id"], row["name"], row["page"]) for row in rows] == [
        ("download", "Okafor", 1),
        ("note.txt", "Okafor", None),
        ("report.PDF", "Adaeze Okafor", 1),
        ("report.PDF", "Okafor", 3),
        ("report.PDF", "Lloyd-Okafor", 3),
    ]
    assert all(row["document"][row["start"] : row["end"]].split() == row["name"].split() for row in rows)


def test_a_word_file_is_read_as_its_reader_sees_it(tmp_path):
    def edit(document):
        document.add_table(1, 2).cell(0, 1).text = "Okafor2"
        changes = "<w:moveFrom><w:r><w:t>Okafor0</w:t></w:r></w:moveFrom><w:ins><w:r><w:t>Okafor3</w:t></w:r></w:ins>"
        box = "<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>Okafor4</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
        document.add_paragraph()._p.addnext(parse_xml(f"<w:p {nsdecls('w')}>{changes}{box}</w:p>"))
        document.paragraphs[0].add_run("for1").bold = True
        document.sections[0].footer.paragraphs[0].text = "Okafor5"

    rows = extract(
        folder(tmp_path, {"a.docx": word("Oka", edit=edit), "~$a.docx": "lock"}), Method(pattern=r"Okafor\d")
    )
    assert rows[0]["document"] == "\n\n".join(f"Okafor{number}" for number in range(1, 6))
    assert len(rows) == 5


def test_each_file_that_cannot_be_read_is_named_and_counted(tmp_path, caplog):
    files = {
        "scan.pdf": pdf(None),
        "half.pdf": pdf(None, "Okafor"),
        "secret.pdf": pdf("Okafor", encrypted=True),
        "secret.docx": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        "cut.pdf": pdf("Okafor")[:40],
        "cut.docx": word("Okafor")[:500],
        "empty.pdf": b"",
    }
    assert [(row["doc_id"], row["page"]) for row in extract(folder(tmp_path, files))] == [("half.pdf", 2)]
    for warning in (
        "such as scans, were passed over: 1, namely scan.pdf.",
        "without their scanned pages: 1, namely half.pdf.",
        "Encrypted files were passed over: 2, namely secret.docx, secret.pdf.",
        "Broken PDF or Word files were passed over: 3, namely cut.docx, cut.pdf, empty.pdf.",
    ):
        assert warning in caplog.text


@pytest.mark.parametrize(("name", "make"), [("x.pdf", pdf), ("x.docx", word)])
def test_the_limit_is_on_the_text(tmp_path, name, make):
    source = folder(tmp_path, {name: make(*["Okafor spoke"] * 10)})
    assert column(extract(source, max_document_bytes=200), "name") == ["Okafor"] * 10
    with pytest.raises(InputError, match=f"{name}: longer than 100 bytes"):
        extract(source, max_document_bytes=100)


def test_a_word_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1 << 20)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (8 << 20))
    with pytest.raises(InputError, match=r"x\.docx: unpacks to more than"):
        extract(folder(tmp_path, {"x.docx": content.getvalue()}))


@pytest.mark.parametrize(
    ("files", "source", "expected"),
    [
        ({"a.txt": PROSE}, "", True),
        ({"a.txt": "Marta Quill, cellist"}, "", True),
        ({"0/960114.114": PROSE, "1/960115.2": PROSE, "index.csv": "a,b\n1,2\n"}, "", True),
        ({"a.txt": PROSE, "b.csv": "name\nAda\n"}, "*.txt", True),
        ({"a.pdf": pdf("Ada")}, "a.pdf", True),
        ({"a.txt": "company\nAcme\n"}, "a.txt", False),
        ({"a.csv": "name\nAda\n", "README.md": PROSE, "LICENSE": PROSE, "notes.txt": PROSE}, "", False),
        ({"part-00000": "first\tlast\nAda\tKing\n", "part-00001": "", "_SUCCESS": ""}, "", False),
        ({"2024.txt": "Name\nAda King\n", "2025.txt": '{"name": "Ada"}\n'}, "", False),
        ({}, "absent", False),
    ],
)
def test_which_inputs_are_documents(tmp_path, files, source, expected):
    assert holds_documents(str(folder(tmp_path, files) / source), Settings()) is expected
