"""The function that writes a run as one table, or as a graph."""

from collections.abc import Mapping
from typing import Any

from coref_spark.api.arguments import Path, mapping_of, path_of
from coref_spark.api.frames import closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.errors import InputError
from coref_spark.settings import Settings
from coref_spark.views import export as exporting
from coref_spark.views.export.graph import GraphFormat, export_graph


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
    found, view = run_of(run), exporting.View(entities, mapping_of(pick, "pick"), provenance, links, unmatched, pairs)
    if graph is not None and view != exporting.View():
        raise InputError("graph cannot be combined with another view. Call export once for each.")
    if graph is None and out is None:
        return found._frames.from_dataset(view.of(found._stored(found._frames.reader())))
    file, stored = path_of(out, "out"), found._stored(found._frames.engine(Settings(), master))
    return view.write(stored, file, overwrite) if graph is None else export_graph(stored, graph, file, overwrite)
