"""The function that learns a model."""

from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, Rules, Session, optional_path, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.inputs import Inputs
from coref_spark.api.link import Matches, two_tables
from coref_spark.errors import InputError
from coref_spark.metrics import Labelling, labelling
from coref_spark.scoring.model import Model
from coref_spark.store import check_outside_runs
from coref_spark.uris import contains, shown
from coref_spark.workflows import train as training
from coref_spark.workflows.link import train_to_link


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
    spark: Session = None,
    master: str | None = None,
) -> Model:
    """Learn a model from the mentions' `entity_id`, or from pairs. With `out`, it is written to that file too.

    With `right` it learns to link two tables, and takes the keywords of `link` that describe them.
    """
    settings, out = settings_of(config, columns, kinds=kinds, rules=rules), optional_path(out, "out")
    labels, seed = labelling(labels), whole_number(seed, "seed")
    inputs = Inputs(engine := Frames.like(mentions, right, constraints, spark=spark).engine(settings, master), settings)
    table, other = inputs.opened(mentions, "mentions"), inputs.opened(right, "right")
    pairs = inputs.constraints(constraints)
    if out is not None:
        check_outside_runs(out)
        if any(contains(out, path) and contains(path, out) for path in inputs.paths):
            raise InputError(f"--out {shown(out)} is also read as input. Give the model a file of its own.")
    if other is not None:
        sources = inputs.source(table, "mentions"), inputs.source(other, "right")
        both = two_tables(sources, one_to_one, reference, match, (left_columns, right_columns))
        return train_to_link(engine, both, settings, labels, seed, out, overwrite, pairs)
    if one_to_one or reference or match or left_columns or right_columns:
        raise InputError(
            "--one-to-one, --reference, --match, --left-column and --right-column describe two tables. "
            "Give a RIGHT table too, or leave them out."
        )
    return training.train(engine, inputs.mentions(table, labels=True), settings, labels, seed, out, overwrite, pairs)
