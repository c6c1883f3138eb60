"""The function that writes a run as one page."""

from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, path_of
from coref_spark.api.evaluate import gold_of
from coref_spark.api.frames import closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.metrics import Labelling
from coref_spark.views.report import check_destination, write_report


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
    stored, out = run_of(run)._stored(), path_of(out, "out")
    check_destination(stored, out, overwrite)
    write_report(stored, out, None if gold is None else gold_of(stored.run, gold, labels, columns, config))
