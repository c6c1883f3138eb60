"""The function that writes a run as one table, or as a graph."""

from collections.abc import Mapping
from typing import Any

from coref_spark.api.arguments import Path, path_of
from coref_spark.api.frames import closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.settings import Settings
from coref_spark.views import export as exporting
from coref_spark.views.graph import GraphFormat, export_graph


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
    pairs: bool = False,
    graph: GraphFormat | None = None,
    overwrite: bool = False,
    master: str | None = None,
) -> Any:
    """The table of the command as a DataFrame. With `out` it is written to that file, and its rows are counted.

    A `graph` is always written, and what became of its edges is returned.
    """
    if pick is not None and not isinstance(pick, Mapping):
        raise InputError(f'pick is {pick!r}. Give a dict of rules, such as {{"phone": "latest:updated"}}.')
    found, view = run_of(run), exporting.View(entities, pick or {}, provenance, links, unmatched, pairs)
    frames, folder = found._frames, found._stored().run
    if graph is not None:
        if view != exporting.View():
            raise InputError("graph cannot be combined with another view. Call export once for each.")
        return export_graph(frames.engine_at(master, Settings()), folder, graph, path_of(out, "out"), overwrite)
    if out is None:
        return frames.from_dataset(view.of(frames.reader(), folder))
    return exporting.export(frames.engine_at(master, Settings()), folder, view, path_of(out, "out"), overwrite)
