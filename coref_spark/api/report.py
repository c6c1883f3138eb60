"""The function that writes a run as one page."""

from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, labelling, path_of
from coref_spark.api.evaluate import gold_of
from coref_spark.api.frames import closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.metrics import Labelling
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.views import report as reporting
from coref_spark.workflows.evaluate import gold_within

_TITLE, _HEAD_BYTES = b"<title>coref-spark report</title>", 1024


@closing_engines()
def report(
    run: Run[Any] | Path,
    out: Path,
    *,
    gold: Any = None,
    labels: Labelling = "partial",
    columns: Columns = None,
    config: Config = None,
    overwrite: bool = False,
) -> None:
    """Write the run as one HTML page. With `gold`, it has scores and the worst errors."""
    stored, out, judged = run_of(run)._stored(), path_of(out, "out"), None
    check_outside_runs(out)
    if not overwrite:
        _check_replaceable(out)
    if gold is not None:
        true, origin = gold_of(stored.run, gold, columns, config)
        judged = reporting.Gold(gold_within(stored.engine, stored.run, true, origin), labelling(labels), origin)
    reporting.report(stored.engine, stored.run, out, judged)


def _check_replaceable(out: str) -> None:
    """An earlier report holds nothing of the user's, and may go."""
    if (location := Location.at(out)).is_file():
        with location.system.open_input_file(location.path) as file:
            if _TITLE not in file.read(_HEAD_BYTES):
                raise InputError(
                    f"{location} exists, and is not a report. Add --overwrite to replace it, or choose another --out."
                )
