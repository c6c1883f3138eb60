"""Files are read as their users see them."""

from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

import coref_spark as cs
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import as_values
from coref_spark.tables.reading import as_given, open_table


def rows_in(path, **options):
    table = as_given(open_table(LocalEngine(), str(path), InputSettings(**options))).collect()
    return [table.column_names[:-1], *map(list, zip(*map(as_values, table.columns[:-1]), strict=True))]


def csv_rows(folder, text, **options):
    (folder / "a.csv").write_text(text)
    return rows_in(folder / "a.csv", **options)


def test_a_workbook_comes_back_as_it_is_shown(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        zip_code, day, moment = (book.add_format({"num_format": code}) for code in ("00000", "d/m/yy", "d/m/yy h:mm"))
        sheet.merge_range("B1:G1", "Members")
        sheet.write_row("B3", ["Name", "Firm", "Zip", "Spend", "Joined", "Seen"])
        sheet.write_column("B4", ["Ilse Varga", "Tomas Reyes", "Nora Hallidane"])
        sheet.merge_range("C4:C5", "Acme")
        sheet.write_column("D4", [2134, 10001, 501], zip_code)
        sheet.write_column("E4", [12.5, 7])
        sheet.write_formula("E6", "=NA()", value="#N/A")
        sheet.write_column("F4", [date(2020, 2, 1), date(2021, 3, 4)], day)
        sheet.write_column("G4", [datetime(2020, 2, 1, 9, 30), datetime(2021, 3, 4)], moment)
    shown = [
        ["Name", "Firm", "Zip", "Spend", "Joined", "Seen"],
        ["Ilse Varga", "Acme", "02134", 12.5, date(2020, 2, 1), datetime(2020, 2, 1, 9, 30)],
        ["Tomas Reyes", "Acme", "10001", 7, date(2021, 3, 4), datetime(2021, 3, 4)],
        ["Nora Hallidane", None, "00501", "#N/A", None, None],
    ]
    assert rows_in(path) == shown
    cs.export(cs.resolve(path), out := tmp_path / "out.xlsx")
    assert [row[1:-3] for row in rows_in(out)] == shown
    assert [cell.data_type for cell in openpyxl.load_workbook(out).active[2][3:7]] == ["s", "n", "d", "d"]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("000\\-00\\-0000", 12345678, "012-34-5678"),
        ("00000-0000", 21341234, "02134-1234"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 3125550147, "(312) 555-0147"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 5550147, "555-0147"),
        ('"A"0000', 12, "A0012"),
        ("000", 12345, "12345"),
        ("0", 12, 12),
        ("0.00", 12, 12),
        ("#,##0", 1200, 1200),
        ("# ##0", 1200, 1200),
        ("0%", 0.15, 0.15),
        ("h:mm", time(9, 30), time(9, 30)),
    ],
)
def test_codes_are_text_and_quantities_are_numbers(tmp_path, code, value, shown):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["name", "x"])
        sheet.write("B2", value, book.add_format({"num_format": code}))
    assert rows_in(path)[1] == [None, shown]


@pytest.mark.parametrize(
    "text",
    [
        "1,Ilse Varga,Leeds\n2,Tomas Reyes,York\n",
        "Ilse Varga,ilse@example.org\nTomas Reyes,t.reyes@example.org\n",
        "Ilse Varga;12/03/1980\nTomas Reyes;1/11/1975\n",
        "Ilse Varga,Leeds\nTomas Reyes,York\nNora Hallidane,Leeds\n",
        "m01,Ilse Varga\nm02,Tomas Reyes\n",
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, caplog, text):
    headers, first, *others = csv_rows(tmp_path, text)
    assert headers[:2] == ["column 1", "column 2"] and "Ilse Varga" in first and len(others) == text.count("\n") - 1
    assert "line 1 looks like data" in caplog.text
    assert csv_rows(tmp_path, text, header_line=1)[0] == first


@pytest.mark.parametrize(
    "text",
    [
        "who,where\nIlse Varga,Leeds\nTomas Reyes,York\n",
        "firm,2019,2020\nAcme,1200,1300\nZenith,7,8\n",
        "c1,c2\nm1,Ilse Varga\nm2,Tomas Reyes\n",
        "who,age,address1\nIlse Varga,31,Flat 2\nTomas Reyes,45,Unit 7\n",
    ],
)
def test_an_unknown_header_is_a_header(tmp_path, caplog, text):
    assert csv_rows(tmp_path, text)[0] == text.split()[0].split(",") and not caplog.text
    assert csv_rows(tmp_path, text, header_line=0)[1] == text.split()[0].split(",")


def test_a_sheet_without_a_header_keeps_its_first_row(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows := [["Ilse Varga", 31], ["Tomas Reyes", 45]]):
            sheet.write_row(number, 0, row)
    assert rows_in(path) == [["column 1", "column 2"], *rows]


@pytest.mark.parametrize(
    ("last", "rows", "warning"),
    [
        ('Total,,"1,230.50"', 3, "line 5 holds the totals"),
        ("Grand total:,,3", 3, "line 5 holds the totals"),
        (",Summe,1230.5", 3, "line 5 holds the totals"),
        ("Total,,77", 4, "adds up no column"),
        (",,1230.5", 4, "has no label"),
        ("Total,Paris,1230.5", 4, ""),
        ("Total Wine,,3", 4, ""),
        ("Subtotal,,1230.5\nOrr,Hull,4", 5, "line 5 looks like a subtotal"),
        (",Leeds Total,1200\nOrr,Hull,4", 5, "line 5 looks like a subtotal"),
        ("Total,,1230.5\nOrr,Hull,4", 5, "line 5 looks like a subtotal"),
        ("Sub-total north:,,1230.5", 4, "line 5 looks like a subtotal"),
        ("Total,Paris,9\nTotal,,\nOrr,Hull,4", 6, ""),
    ],
)
def test_a_row_of_totals_is_no_mention(tmp_path, caplog, last, rows, warning):
    text = f'name,city,spend\nAcme,Leeds,"1,200.00"\nZenith,York,30.50\nKerr,Ely,\n{last}\n'
    assert len(csv_rows(tmp_path, text)) == 1 + rows
    assert warning in caplog.text and bool(warning) == bool(caplog.text)
