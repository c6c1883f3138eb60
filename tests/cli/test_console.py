"""What reaches a terminal."""

import io
import json
import logging

from coref_spark.cli import console, main
from coref_spark.errors import InputError


def test_a_console_in_a_code_page_shows_any_name(monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["--version"]) == 0
    print(json.dumps(name := "Zoë Łukasz 王 😀", ensure_ascii=False), flush=True)
    printed = stream.buffer.getvalue().decode("cp1252").splitlines()[-1]
    assert printed.startswith('"Zoë \\u0141ukasz') and json.loads(printed) == name


def test_escape_codes_in_messages_are_shown_and_not_obeyed(capsys):
    def command():
        logging.getLogger("coref_spark.tables").warning("The column %s.", "\x1b[2Jé\x9b")
        raise InputError("The id \x1b]0;title\x07\r\u202e.")

    assert console.run_reporting(command, quiet=True) == 2
    warning, error = capsys.readouterr().err.splitlines()
    assert warning.endswith(r"The column \x1b[2Jé\x9b.") and error.endswith(r"The id \x1b]0;title\x07\r\u202e.")
