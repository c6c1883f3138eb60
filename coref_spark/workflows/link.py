"""Linking two tables, and learning to: `resolve` and `train` over their union."""

from collections.abc import Sequence
from dataclasses import replace

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.linking.batches import qualified_pairs
from coref_spark.linking.combining import TwoTables, combine, with_mode
from coref_spark.metrics import Labelling
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.store import RunFolder
from coref_spark.workflows.finishing import Timings
from coref_spark.workflows.resolve import Request, resolve
from coref_spark.workflows.train import train


def link(
    engine: Engine, tables: TwoTables, request: Request, out: str, overwrite: bool = False, inputs: Sequence[str] = ()
) -> RunFolder:
    """Write the run to `out`, or resume or return the same one that is there. `inputs` must lie outside it."""
    timings, known = Timings(), request.model.columns if request.model else ()
    with timings.of("read", engine):
        mentions, settings, linkage = combine(engine, tables, request.settings, known)
    request = replace(request, settings=settings, constraints=qualified_pairs(linkage, request.constraints))
    return resolve(engine, mentions, request, out, overwrite, inputs, timings)


def train_to_link(
    engine: Engine,
    tables: TwoTables,
    settings: Settings,
    labelling: Labelling,
    seed: int,
    out: str | None,
    overwrite: bool,
    pairs: Constraints,
) -> Model:
    """The model does not remember that a table had no duplicates: that is for each `link` to say."""
    mentions, settings, linkage = combine(engine, tables, settings, labels=True)
    model = train(engine, mentions, settings, labelling, seed, out, overwrite, qualified_pairs(linkage, pairs))
    general = replace(model, settings=with_mode(model.settings, "plain"))
    if out is not None and general.settings != model.settings:
        general.save(out)
    return general
