"""The function that finds the entities in a table of mentions."""

from typing import Any, cast

import pyarrow as pa

from coref_spark.api.arguments import Columns, Config, Frame, Path, Rules, Session, model_of, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.inputs import Inputs, as_mentions
from coref_spark.api.run import Folder, InputOrder, Run, run_of
from coref_spark.columns.mentions import ids_in_order
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.workflows import resolve as resolving
from coref_spark.workflows.finishing import Timings


@closing_engines()
def resolve(
    mentions: Path | Frame,
    *,
    out: Path | None = None,
    model: Model | Path | None = None,
    constraints: Any = None,
    edges: Any = None,
    entities: int | None = None,
    ids_from: Run[Any] | Path | None = None,
    columns: Columns = None,
    kinds: Columns = None,
    rules: Rules = None,
    threshold: float | None = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: Session = None,
    master: str | None = None,
) -> Run[Frame]:
    """Find the entities in a table, a graph or a folder of documents. Without `out`, the run is temporary."""
    model, seed = model_of(model), whole_number(seed, "seed")
    settings = settings_of(config, columns, model.settings if model else Settings(), kinds, rules, threshold)
    entities = None if entities is None else whole_number(entities, "entities")
    frames, known = Frames.like(mentions, constraints, edges, spark=spark), model.columns if model else ()
    before = None if ids_from is None else run_of(ids_from)
    folder, engine, timings = Folder(out, frames, master), frames.engine(settings, master), Timings()
    earlier, inputs = before._stored(engine) if before else None, Inputs(engine, settings, columns)
    with timings.of("read", engine):
        table, edges = inputs.opened(mentions, "mentions"), inputs.opened(edges, "edges")
        said = inputs.constraints(constraints)
        read = inputs.with_edges(inputs.extracted(table, folder.given, overwrite), edges, known)
    request = resolving.Request(inputs.settings, model, seed, entities, said, earlier, inputs.graph, inputs.documents)
    resolving.resolve(engine, read, request, folder.given, overwrite, inputs.paths, timings)
    if not isinstance(table, pa.Table):
        return Run(folder, frames)
    table = as_mentions(table, inputs.settings.input, inputs.graph.dialect) if inputs.graph else table
    ids = ids_in_order(LocalEngine().distribute(table), inputs.settings.input, known)
    return Run(folder, frames, InputOrder(ids, cast(Any, mentions).index if frames.library == "pandas" else None))
