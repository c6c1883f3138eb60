"""The manual against the program: what it shows must run, and it must name every option and setting."""

import argparse
import re
import shlex
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path
from urllib.parse import unquote

import pytest

from coref_spark.cli import build_parser, main
from coref_spark.settings import Settings
from tests.extraction.samples import tiny_hub
from tests.support.commands import ROOT

README, TUTORIAL, REFERENCE = ROOT / "README.md", ROOT / "docs" / "tutorial.md", ROOT / "docs" / "commands.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
HERE_DOCUMENT = re.compile(r"^cat > (\S+) <<'EOF'\n(.*?)^EOF$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:\S*/)?coref-spark (.*)\n?((?:(?!\$ |coref-spark ).*\n)*)", re.MULTILINE)
(COMMANDS,) = (action.choices for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))


def read(page):
    return page.read_text(encoding="utf-8")


def follow(page, capsys):
    """Do as a reader would, and yield each command with the output that the page shows and the output that it gave."""
    names = {}
    for language, block in BLOCK.findall(read(page)):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for file, text in HERE_DOCUMENT.findall(block):
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        for command, shown in COMMAND.findall(block.replace("\\\n", " ")):
            if {"--master", "--ner"}.isdisjoint(words := shlex.split(command, comments=True)):
                capsys.readouterr()
                status, (printed, errors) = main(words), capsys.readouterr()
                assert status == 0, f"coref-spark {command}\n{errors}"
                yield command, shown, printed


def lines_not_printed(shown, printed):
    """In what is shown, … stands for any text. Columns may be of any width."""
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    patterns = {line: ".*".join(map(re.escape, " ".join(line.split()).split("…"))) for line in shown.splitlines()}
    return [line for line, pattern in patterns.items() if line and not any(re.fullmatch(pattern, it) for it in lines)]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    tiny_hub(tmp_path / "hub", monkeypatch)


def test_the_readme_runs(checkout, capsys):
    assert list(follow(README, capsys))


def test_the_tutorial_runs_and_prints_what_it_shows(checkout, capsys):
    steps = list(follow(TUTORIAL, capsys))
    assert {"resolve", "evaluate", "explain", "report", "update", "train", "export"} <= {
        command.split()[0] for command, _, _ in steps
    }
    for command, shown, printed in steps:
        assert not lines_not_printed(shown, printed), f"coref-spark {command}\n{printed}"


@pytest.mark.parametrize("page", ["news", "graphs", "customers", "link", "reference", "records", "lookup", "tuning"])
def test_the_guide_to_a_job_runs_and_prints_what_it_shows(checkout, capsys, page):
    steps = list(follow(ROOT / "docs" / f"{page}.md", capsys))
    assert steps
    for command, shown, printed in steps:
        assert not lines_not_printed(shown, printed), f"coref-spark {command}\n{printed}"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_the_options_of_a_command_and_no_others(command):
    synopsis, shared = read(REFERENCE).split("```")[1:]
    own = re.findall(r"--[\w-]+", next(one for one in synopsis.split("coref-spark ") if one.startswith(command)))
    rows = re.findall(r"^\| (`--.*?) \| (.*?) \|", shared, re.MULTILINE)
    used = "".join(options for options, users in rows if users == "All" or f"`{command}`" in users)
    listed = {*own, *re.findall(r"--[\w-]+", used)}
    assert listed == {option for action in COMMANDS[command]._actions for option in action.option_strings} - {"-h"}


def setting_names(settings, prefix=""):
    for field in fields(settings):
        if is_dataclass(value := getattr(settings, field.name)):
            yield from setting_names(value, f"{prefix}{field.name}.")
        else:
            yield prefix.rstrip("."), field.name


def test_every_setting_is_on_some_page():
    """By its full name, or by its own on a page that names its table."""
    pages = [read(page) for page in PAGES]

    def is_on(page, table, name):
        own = re.search(rf"`{name}[` ]|^{name} =|\[{table}\.{name}\]", page, re.MULTILINE)
        return re.search(rf"\b{table}\.{name}\b", page) or (own and f"[{table}]" in page)

    assert not [setting for setting in setting_names(Settings()) if not any(is_on(page, *setting) for page in pages)]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    prose, broken = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", read(page))), []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
