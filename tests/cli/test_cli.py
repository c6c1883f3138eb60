"""The command line's frame, and faults on one machine."""

import json
import resource
import shutil
import signal

import pytest

from coref_spark import __version__, store
from coref_spark.cli import main
from tests.support.commands import EXAMPLE, FAULTY_JOB, coref_spark, python, result


def resolve(out, *options, source=EXAMPLE):
    return main(["resolve", str(source), "--out", str(out), *map(str, options)])


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_and_version_load_nothing_heavy():
    ran = python("-X", "importtime", "-m", "coref_spark", "resolve", "--help")
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "--master" in ran.stdout
    assert "argparse" in imported and not imported & {"pyspark", "numba", "pyarrow", "numpy", "pandas"}
    assert coref_spark("--version").stdout == f"coref-spark {__version__}\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--seed", "1.5"], "invalid int value"),
        (["--seed", 1 << 63], "fits in 64 bits"),
        (["--column", "name"], "NAME=HEADER"),
        (["--column", "who=name"], "Did you mean name=who?"),
        (["--column", "contxt=text"], "Did you mean context=text?"),
        (["--model", "absent.json"], "absent.json: no such file"),
        (["--model", EXAMPLE.parent], "is a folder"),
        (["--config", "absent.toml"], "no such settings file"),
        (["--master", "locall"], "not a Spark master"),
        (["--out", EXAMPLE.parent], "holds the input"),
        (["--out", "nowhere://x/y"], "not a path"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(tmp_path, capsys, options, message):
    assert resolve(tmp_path / "run", "--quiet", *options) == 2
    printed = capsys.readouterr()
    assert message in printed.err.splitlines()[-1] and printed.err.count("error:") == 1 and not printed.out
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("command", "inside"),
    [
        (["resolve", EXAMPLE], "tree"),
        (["resolve", EXAMPLE], "forest/next"),
        (["train", EXAMPLE], "manifest.json"),
        (["extract", EXAMPLE, "--pattern", "a"], "mentions/more.parquet"),
    ],
)
def test_no_command_writes_into_the_tables_of_a_run(example_run, tmp_path, capsys, command, inside):
    run = shutil.copytree(example_run, tmp_path / "run")
    assert main([*map(str, command), "--out", str(run / inside), "--overwrite"]) == 2
    assert "inside the run" in capsys.readouterr().err and files(run) == files(example_run)


def test_a_model_never_replaces_its_input(tmp_path, capsys):
    source = str(shutil.copy(EXAMPLE, tmp_path))
    assert main(["train", source, "--out", source, "--overwrite"]) == 2
    assert "also read as input" in capsys.readouterr().err


def test_a_column_is_mapped_and_progress_stays_off_standard_output(tmp_path, capsys):
    (source := tmp_path / "in.csv").write_text("who\nAda Byron\n")
    assert resolve(tmp_path / "run", "--column", "name=who", "--config", "laptop", source=source) == 0
    printed = capsys.readouterr()
    assert "Ada Byron" in printed.out and "Round 1" in printed.err and "Round" not in printed.out


@pytest.mark.parametrize(("stop", "status"), [("SIGKILL:1", -signal.SIGKILL), ("SIGTERM:2", 1), ("SIGINT:1", 1)])
def test_a_stopped_run_resumes_to_the_same_result(example_run, tmp_path, capsys, stop, status):
    out = tmp_path / "run"
    stopped = python(FAULTY_JOB, "resolve", EXAMPLE, "--out", out, environment={"STOP": stop})
    assert stopped.returncode == status and "Traceback" not in stopped.stderr
    assert resolve(out, "--seed", 1) == 2
    assert "unfinished run that differs in seed" in capsys.readouterr().err
    assert resolve(out) == 0
    assert f"Resuming after round {stop[-1]}" in capsys.readouterr().err
    assert result(out) == result(example_run)
    assert not (out / "_unfinished").exists()


def test_a_full_disk_is_one_message_and_spares_the_earlier_run(example_run, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    out = shutil.copytree(example_run, tmp_path / "run")
    ran = coref_spark("resolve", EXAMPLE, "--out", out, "--seed", 1, "--overwrite", "--quiet", preexec_fn=limit_files)
    assert ran.returncode == 1 and "the disk is full" in ran.stderr and len(ran.stderr.splitlines()) == 1
    assert files(out) == files(example_run)


def test_a_second_writer_is_turned_away_and_a_finished_run_is_left_alone(example_run, tmp_path, capsys):
    out = shutil.copytree(example_run, tmp_path / "run")
    with store.open_draft(str(out), json.loads((out / "manifest.json").read_text())["fingerprint"], overwrite=True):
        assert resolve(out, "--overwrite") == 2
    assert "being written by another run" in capsys.readouterr().err
    assert resolve(out) == 0
    assert files(out) == files(example_run)
