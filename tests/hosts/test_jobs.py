"""Each job by spark-submit, with its input and output on S3, against the same job in process."""

import json
import shutil

import pyarrow.parquet as pq

from tests.hosts.cluster import AIRFLOW, MASTER, PACKAGE, s3
from tests.support import nights
from tests.support.commands import EXAMPLE

HEADER, *ROWS = EXAMPLE.read_text(encoding="utf-8").splitlines(keepends=True)


def upload(cluster, name, rows):
    cluster.client.path(f"/srv/{name}").write_text("".join([HEADER, *rows]), encoding="utf-8")
    cluster.copy(f"/srv/{name}", s3(name))


def test_workers_have_neither_the_package_nor_the_client_s_files(cluster):
    for worker in cluster.workers:
        attempt = worker.start("python", "-c", "import coref_spark.errors")
        assert attempt.status() and "ModuleNotFoundError" in attempt.log
        assert not worker.path(PACKAGE).exists() and not worker.run("ip", "route", "show", "default")


def test_resolve_and_no_worker_compiles(cluster, expected):
    arguments = ["resolve", s3("people.csv"), "--out", s3("resolved")]
    cluster.submit("faulty_job.py", *arguments, WITNESSES="/run").succeeded()
    assert cluster.result(cluster.fetched("resolved")) == expected
    records = [[json.loads(file.read_text()) for file in host.path("/run").glob("*.json")] for host in cluster.workers]
    assert sum(map(bool, records)) > 1
    assert all(record["loaded"] and not record["compiled"] for of_host in records for record in of_host)


def test_update(cluster):
    upload(cluster, "batch.csv", ROWS[-40:])
    upload(cluster, "earlier.csv", ROWS[:-40])
    cluster.in_process("resolve", s3("earlier.csv"), "--out", s3("earlier"))
    cluster.in_process("update", s3("earlier"), "batch.csv", "--out", "updated")
    cluster.in_session("jobs/update.py", s3("earlier"), s3("batch.csv"), "--out", s3("updated")).succeeded()
    assert cluster.result(cluster.fetched("updated")) == cluster.result("/srv/updated")


def test_train(cluster):
    cluster.client.write("/srv/short.toml", "[train]\npasses = 1\nrounds = 1\nfolds = 2\nsearch_steps = 0\n")
    arguments = [s3("people.csv"), "--config", "short.toml", "--out"]
    cluster.in_process("train", *arguments, "model.json")
    cluster.in_session("jobs/train.py", *arguments, s3("model.json")).succeeded()
    files = ["/srv/model.json", cluster.fetched("model.json")]
    here, there = (json.loads(cluster.client.path(file).read_text()) for file in files)
    assert there == here


def test_link(cluster):
    upload(cluster, "left.csv", ROWS[0::2])
    upload(cluster, "right.csv", ROWS[1::2])
    arguments = [s3("left.csv"), s3("right.csv"), "--one-to-one", "--out"]
    cluster.in_process("link", *arguments, "linked")
    cluster.in_session("jobs/link.py", *arguments, s3("linked")).succeeded()
    runs = ["/srv/linked", cluster.fetched("linked")]
    here, there = (pq.read_table(cluster.client.path(f"{run}/links")).sort_by("left_id").to_pylist() for run in runs)
    assert there == here != [] and cluster.result(runs[0]) == cluster.result(runs[1])


def test_two_nights_of_the_dag(cluster):
    cluster.free_workers()
    client, here = cluster.client, cluster.client.path("/srv/home")
    airflow = [AIRFLOW / "bin" / "airflow"]
    variables = {
        "AIRFLOW_HOME": "/srv/airflow",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "600",
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "0",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": MASTER}),
        "AIRFLOW_VAR_COREF_SPARK_NIGHTLY": json.dumps({"home": s3("home")}),
    }
    shutil.copytree(client.path("/srv/jobs/dags"), client.path("/srv/airflow/dags"))
    client.run(*airflow, "db", "migrate", **variables)
    nights.first_day(here)
    for day in ("2026-01-01", "2026-01-02"):
        cluster.copy("/srv/home", s3("home"))
        client.run(*airflow, "dags", "test", "coref_spark_nightly", day, **variables)
        copy = cluster.fetched("home")
        pointer = nights.pointer(client.path(copy))
        run = f"{copy}/{pointer['run']}"
        assert pointer["name"].startswith(day) and MASTER in client.path(f"{run}/manifest.json").read_text()
        published = cluster.result(run)
        shutil.rmtree(client.path(run))
        again = f"import sys, job; sys.exit(job.main({copy!r}, {pointer['name']!r}, master=None))"
        client.run("python", "-c", again, PYTHONPATH=f"{PACKAGE}:/srv/jobs/dags/coref_nightly")
        assert published == cluster.result(run)
        shutil.rmtree(here)
        nights.deliver(here, "2026-01-02", mentions=nights.mentions("eva5"), removals=[["fay4"]])


def test_a_wait_for_executors_that_no_worker_can_hold_is_explained(cluster):
    arguments = ["resolve", s3("people.csv"), "--out", s3("never"), "--master", MASTER, "--config", "cluster.toml"]
    waiting = cluster.client.start("python", "-m", "coref_spark", *arguments, "--quiet", PYTHONPATH=PACKAGE)
    try:
        waiting.says("spark.executor.cores = 4, spark.executor.memory = 3g")
    finally:
        waiting.kill()
