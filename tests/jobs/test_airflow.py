"""The DAG under `airflow dags test`. `./run test-airflow` installs Airflow and runs this."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import pytest

from scripts.cluster import SPARK_HOME, spark_environment
from tests.support import nights
from tests.support.commands import ROOT
from tests.support.nights import deliver, first_day, mentions, pointer, published

pytestmark = pytest.mark.airflow
AIRFLOW = Path(os.environ.get("COREF_SPARK_TEST_AIRFLOW", ROOT / ".venv-airflow"))
ON_SPARK = [SPARK_HOME / "bin" / "spark-submit", "--conf", "spark.ui.enabled=false"]
IN_PROCESS = [sys.executable, nights.__file__]
NIGHT = {"choose", "plan", "update", "check", "publish"}


class Airflow:
    """An installation with its database in a file, no server, and a spark-submit that notes each call."""

    def __init__(self, folder):
        self.folder, self.home, self.calls = folder, folder / "our entities", folder / "calls"
        self.calls.touch()
        nights.install_dag(folder)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "PYTHON"))}
        environment = inherited | {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(folder),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "0",
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[2]"}),
            "AIRFLOW_VAR_COREF_SPARK_NIGHTLY": json.dumps({"home": str(self.home), "keep": 2}),
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            **spark_environment(),
        }
        subprocess.run([AIRFLOW / "bin" / "airflow", "db", "migrate"], env=environment, cwd=folder, check=True)
        command = [AIRFLOW / "bin" / "python", "-u", "-P", ROOT / "tests" / "support" / "airflow_commands.py"]
        with (folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=output, env=environment, cwd=folder, text=True
            )

    def submit_by(self, command, failing_once=False):
        lines = ["#!/bin/sh", f"echo call >> {shlex.quote(str(self.calls))}"]
        lines += ['mkdir "$0.failed" 2>/dev/null && exit 1'] * failing_once
        lines += [f'PYTHONPATH={shlex.quote(str(ROOT))} exec {shlex.join(map(str, command))} "$@"']
        (self.folder / "spark-submit").write_text("\n".join(lines))
        (self.folder / "spark-submit").chmod(0o755)

    def call(self, *arguments):
        (self.folder / "output").write_text("")
        print(json.dumps(arguments), file=self.process.stdin, flush=True)
        status, self.log = self.process.stdout.readline(), (self.folder / "output").read_text()
        assert status, self.log
        return int(status)

    def run(self, day, succeeds, fails=(), submits=0, **conf):
        self.calls.write_text("")
        status = self.call("dags", "test", "coref_spark_nightly", day, "--conf", json.dumps(conf))
        last = "select run_id from dag_run order by start_date desc limit 1"
        with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
            states = database.execute(f"select task_id, state from task_instance where run_id = ({last})").fetchall()
        ended = [{task for task, state in states if state == wanted} for wanted in ("success", "failed")]
        assert (*ended, bool(status)) == (succeeds, set(fails), bool(fails)), self.log
        assert len(self.calls.read_text().split()) == submits, self.log


@pytest.fixture
def airflow(tmp_path):
    installed = Airflow(tmp_path)
    with installed.process:
        yield installed


def test_three_days_a_rerun_a_quiet_day_and_an_operator(airflow):
    """The two runs that get published are made by the real spark-submit. A third JVM would show nothing more."""
    home = airflow.home

    airflow.submit_by(ON_SPARK, failing_once=True)
    first_day(home)
    airflow.run("2026-01-01", NIGHT, submits=2)
    first, ids = pointer(home), published(home)
    assert len(ids) == 24 and ids["ada1"] == ids["ada4"] != ids["ben1"]

    airflow.submit_by(IN_PROCESS)
    deliver(home, "2026-01-02", mentions=mentions("ada5", "ben5"), constraints=[("ada1", "ben1", "same")])
    airflow.run("2026-01-02", {"choose", "plan", "update"}, fails={"check"}, submits=1)
    assert "earlier mentions have another entity id" in airflow.log and "labelled mentions falls" in airflow.log
    assert pointer(home) == first

    airflow.submit_by(ON_SPARK)
    withdrawal = [("ben1", "ada1", "withdraw")]
    deliver(home, "2026-01-03", mentions=mentions("eva5"), removals=[["fay4"]], constraints=withdrawal)
    airflow.run("2026-01-03", NIGHT, submits=1)
    third, now = pointer(home), published(home)
    assert now.keys() == ids.keys() - {"fay4"} | {"ada5", "ben5", "eva5"}
    assert all(now[mention] == ids[mention] for mention in ids.keys() - {"fay4"})
    assert sorted(os.listdir(home / "runs")) == third["history"] == [first["name"], third["name"]]
    for run in (first, third):
        assert json.loads((home / run["run"] / "manifest.json").read_text())["engine"].startswith("Spark")

    for day in ("2026-01-03", "2026-01-04"):
        airflow.run(day, {"choose"})
        assert (pointer(home), published(home)) == (third, now)

    airflow.run("2026-01-05", {"choose", "roll_back"}, roll_back=first["name"])
    assert published(home) == ids
    airflow.run("2026-01-06", {"choose", "override"}, override=third["name"])
    assert pointer(home) == third | {"how": "overridden"}
