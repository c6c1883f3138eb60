"""The functions that write what a run holds, for people and their tools."""

from collections.abc import Mapping
from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, labelling, path_of
from coref_spark.api.asking import gold_of
from coref_spark.api.frames import closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.metrics import Labelling
from coref_spark.store import check_outside_runs
from coref_spark.store.folder import Location
from coref_spark.views import export as exporting
from coref_spark.views import report as reporting
from coref_spark.views.graph import GraphFormat, export_graph
from coref_spark.workflows.evaluate import gold_within

_TITLE, _HEAD_BYTES = b"<title>coref-spark report</title>", 1024


@closing_engines()
def export(
    run: Run[Any] | Path,
    out: Path | None = None,
    *,
    entities: bool = False,
    pick: Mapping[str, str] | None = None,
    provenance: bool = False,
    links: bool = False,
    unmatched: str | None = None,
    graph: GraphFormat | None = None,
    overwrite: bool = False,
) -> Any:
    """The table of the command as a DataFrame. With `out` it is written to that file, and its rows are counted.

    A `graph` is always written, and what became of its edges is returned.
    """
    if pick is not None and not isinstance(pick, Mapping):
        raise InputError(f'pick is {pick!r}. Give a dict of rules, such as {{"phone": "latest:updated"}}.')
    found, view = run_of(run), exporting.View(entities, pick or {}, provenance, links, unmatched)
    frames, folder = found._frames, found._stored().run
    if graph is not None:
        if view != exporting.View():
            raise InputError("graph cannot be combined with another view. Call export once for each.")
        return export_graph(frames.engine(), folder, graph, path_of(out, "out"), overwrite)
    if out is None:
        return frames.from_dataset(view.of(frames.reader(), folder))
    return exporting.export(frames.engine(), folder, view, path_of(out, "out"), overwrite)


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
        true, origin = gold_of(stored, gold, columns, config)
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
