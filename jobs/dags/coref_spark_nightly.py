"""Take what is new in the inbox, update the entities on Spark, check them, and publish.

The variable `coref_spark_nightly` names the folder, as in `{"home": "/data/entities"}`. See docs/airflow.md.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, Param, Variable, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from coref_nightly import planning, quality, runs
from coref_nightly.home import Home, RefusedError
from coref_nightly.options import VARIABLE, Options

SCHEDULE = "@daily"
SPARK: dict[str, Any] = {"conn_id": "spark_default"}
"""Arguments of SparkSubmitOperator for your cluster, such as `py_files`, `archives`, `env_vars` and `conf`."""
BY_HAND = {
    "override": "The name of a run that failed the check, to publish it as it is",
    "roll_back": "The name of an earlier published run, to publish it again",
}


@contextmanager
def opened() -> Iterator[tuple[Home, Options]]:
    """A refusal fails the task at once, where any other error leads to a retry."""
    try:
        options = Options.of(Variable.get(VARIABLE, None, deserialize_json=True))
        yield Home(options.home), options
    except RefusedError as refusal:
        raise AirflowFailException(str(refusal)) from None


@task.branch
def choose(params: dict[str, Any] | None = None) -> str:
    asked = [name for name in BY_HAND if params and params[name]]
    if len(asked) > 1:
        raise AirflowFailException("Give override or roll_back, not both.")
    return asked[0] if asked else "plan"


@task
def plan() -> str:
    with opened() as (home, options):
        name = planning.plan_run(home)
        runs.prune(home, options.keep)
    if name is None:
        raise AirflowSkipException("Nothing is new in the inbox.")
    return name


@task
def check(name: str) -> None:
    with opened() as (home, options):
        quality.check(home, name, options)


@task
def publish(name: str, how: str) -> None:
    with opened() as (home, options):
        runs.publish(home, name, how)
        runs.prune(home, options.keep)


@task
def roll_back(name: str) -> None:
    with opened() as (home, _):
        runs.roll_back(home, name)


with DAG(
    "coref_spark_nightly",
    doc_md=__doc__,
    schedule=SCHEDULE,
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2},
    params={name: Param(None, type=["null", "string"], description=text) for name, text in BY_HAND.items()},
):
    planned = plan()
    update = SparkSubmitOperator(
        task_id="update",
        name="coref-spark-nightly",
        application=str(Path(__file__).parent / "coref_nightly" / "job.py"),
        application_args=[f"{{{{ var.json.{VARIABLE}.home }}}}", planned],
        **SPARK,
    )
    update >> check(planned) >> publish(planned, "checked")
    override = publish.override(task_id="override")("{{ params.override }}", "overridden")
    choose() >> [planned, override, roll_back("{{ params.roll_back }}")]
