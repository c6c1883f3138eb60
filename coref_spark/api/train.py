"""The function that learns a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from coref_spark.api import arguments, tables
from coref_spark.api.arguments import Columns, Config, Path, Rules, whole_number
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.link import Matches, two_tables
from coref_spark.api.tables import source_of, table_of
from coref_spark.errors import InputError
from coref_spark.metrics import Labelling
from coref_spark.scoring.model import Model
from coref_spark.workflows.link import train_to_link
from coref_spark.workflows.train import train_model, train_to_file

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@closing_engines()
def train(
    mentions: Any,
    right: Any = None,
    *,
    out: Path | None = None,
    labels: Labelling = "partial",
    constraints: Any = None,
    one_to_one: bool = False,
    reference: bool = False,
    match: Matches = None,
    columns: Columns = None,
    left_columns: Columns = None,
    right_columns: Columns = None,
    kinds: Columns = None,
    rules: Rules = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: SparkSession | None = None,
    master: str | None = None,
) -> Model:
    """Learn a model from the mentions' `entity_id`, or from pairs. With `out`, it is written to that file too.

    With `right` it learns to link two tables, and takes the keywords of `link` that describe them.
    """
    settings = arguments.settings_of(config, columns, kinds=kinds)
    settings = arguments.steered(settings, rules)
    out = None if out is None else arguments.path_of(out, "out")
    labels, seed = arguments.labelling(labels), whole_number(seed, "seed")
    engine = Frames.like(mentions, right, constraints, spark=spark).engine_at(master, settings)
    table, other, given = table_of(mentions, "mentions"), table_of(right, "right"), table_of(constraints, "constraints")
    if out is not None:
        tables.check_model_location(out, table, other, given)
    pairs = tables.constraints_in(engine, given)
    if other is not None:
        sources = source_of(engine, table, "mentions"), source_of(engine, other, "right")
        both = two_tables(sources, one_to_one, reference, match, (left_columns, right_columns))
        return train_to_link(engine, both, settings, labels, seed, out, overwrite, pairs)
    if one_to_one or reference or match or left_columns or right_columns:
        raise InputError(
            "--one-to-one, --reference, --match, --left-column and --right-column describe two tables. "
            "Give a RIGHT table too, or leave them out."
        )
    read = tables.mentions_in(engine, table, settings, labels=True)
    if out is None:
        return train_model(engine, read, settings, labels, seed, pairs)
    return train_to_file(engine, read, settings, labels, seed, out, overwrite, pairs)
