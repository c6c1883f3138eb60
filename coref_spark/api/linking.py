"""The function that links two tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from coref_spark.api import arguments, tables
from coref_spark.api.arguments import Columns, Config, Frame, Path, whole_number
from coref_spark.api.folders import Folder
from coref_spark.api.frames import Frames, closing_engines, kind_of
from coref_spark.api.run import Run
from coref_spark.api.tables import source_of, table_of
from coref_spark.api.two_tables import Matches, two_tables
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.workflows import link as linking
from coref_spark.workflows.resolve import Request

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@closing_engines()
def link(
    left: Path | Frame,
    right: Any,
    *,
    out: Path | None = None,
    one_to_one: bool = False,
    reference: bool = False,
    model: Model | Path | None = None,
    constraints: Any = None,
    match: Matches = None,
    columns: Columns = None,
    left_columns: Columns = None,
    right_columns: Columns = None,
    kinds: Columns = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> Run[Frame]:
    """Find which rows of two tables are the same entity. They are the `links` of the run."""
    model = arguments.model_of(model)
    settings = arguments.settings_of(config, columns, model.settings if model else Settings(), kinds=kinds)
    frames = Frames.like(left if kind_of(left) else right, right, constraints, spark=spark)
    folder, engine = Folder(out, frames), frames.engine(settings.spark)
    one, other, pairs = table_of(left, "left"), table_of(right, "right"), table_of(constraints, "constraints")
    sources = source_of(engine, one, "left"), source_of(engine, other, "right")
    both = two_tables(sources, one_to_one, reference, match, (left_columns, right_columns))
    request = Request(settings, model, whole_number(seed, "seed"), constraints=tables.constraints_in(engine, pairs))
    linking.link(engine, both, request, folder.uri, overwrite, tables.paths_among(one, other, pairs))
    return Run(folder, frames)
