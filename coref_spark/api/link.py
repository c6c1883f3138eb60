"""The function that links two tables."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from coref_spark.api.arguments import Columns, Config, Frame, Path, Rules, Session, model_of, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines, library_of
from coref_spark.api.inputs import Inputs
from coref_spark.api.run import Folder, Run
from coref_spark.columns.sides import SIDES
from coref_spark.errors import InputError
from coref_spark.linking.combining import TwoTables
from coref_spark.linking.linkage import Mode
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.tables.reading import Source
from coref_spark.workflows import link as linking
from coref_spark.workflows.resolve import Request

Matches: TypeAlias = Mapping[str, str | None] | Sequence[tuple[str | None, str | None]] | None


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
    rules: Rules = None,
    threshold: float | None = None,
    config: Config = None,
    seed: int = 0,
    overwrite: bool = False,
    spark: Session = None,
    master: str | None = None,
) -> Run[Frame]:
    """Find which rows of two tables are the same entity. They are the `links` of the run."""
    model, seed = model_of(model), whole_number(seed, "seed")
    settings = settings_of(config, columns, model.settings if model else Settings(), kinds, rules, threshold)
    frames = Frames.like(left if library_of(left) else right, right, constraints, spark=spark)
    folder, inputs = Folder(out, frames, master), Inputs(frames.engine(settings, master), settings)
    one, other, said = inputs.opened(left, "left"), inputs.opened(right, "right"), inputs.constraints(constraints)
    inputs.check_right(other)
    sources = inputs.source(inputs.extracted(one, folder.given, overwrite), "left"), inputs.source(other, "right")
    both = two_tables(sources, one_to_one, reference, match, (left_columns, right_columns))
    request = Request(inputs.settings, model, seed, constraints=said, documents=inputs.documents)
    linking.link(inputs.engine, both, request, folder.given, overwrite, inputs.paths)
    return Run(folder, frames)


def two_tables(
    sources: Sequence[Source], one_to_one: bool, reference: bool, match: Matches, columns: Sequence[Columns]
) -> TwoTables:
    """`sources` and `columns` are the left table's, and then the right one's."""
    if one_to_one and reference:
        raise InputError("one_to_one and reference exclude each other. If no table has duplicates, use one_to_one.")
    mode: Mode = "one-to-one" if one_to_one else "reference" if reference else "plain"
    pairs = list(match.items() if isinstance(match, Mapping) else match or ())
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f'match is {match!r}. Give a dict from left headers to right ones, as {{"name": "title"}}.')
    matches = [(str(one or ""), str(other or "")) for one, other in pairs]
    mappings = [settings_of(None, mapping).input.columns for mapping in columns]
    return TwoTables(dict(zip(SIDES, sources, strict=True)), mode, matches, dict(zip(SIDES, mappings, strict=True)))
