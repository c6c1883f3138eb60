"""The function that scores a run. Like the command, it reads the run in this process."""

from typing import Any

from coref_spark.api.arguments import Columns, Config, Path, settings_of
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.inputs import Inputs
from coref_spark.api.run import Run, run_of
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.metrics import Labelling, labelling
from coref_spark.store import RunFolder
from coref_spark.uris import shown
from coref_spark.workflows.evaluate import IDS, Gold, Scores, headed_as, read_gold


@closing_engines()
def evaluate(
    run: Run[Any] | Path, gold: Any, *, labels: Labelling = "partial", columns: Columns = None, config: Config = None
) -> Scores:
    """Score a run against a table of `mention_id` and `entity_id`, or against the labelled input."""
    folder = run_of(run)._opened()
    true = gold_of(folder, gold, labels, columns, config)
    return true.scores(LocalEngine().read_parquet(folder.table("assignments")).select(*IDS).collect())


def gold_of(run: RunFolder, gold: Any, labels: Labelling, columns: Columns, config: Config) -> Gold:
    settings = settings_of(config, columns, headed_as(run.manifest.get("settings", {}), shown(run.uri)))
    inputs, labels = Inputs(Frames.like(gold).engine(settings), settings), labelling(labels)
    source = inputs.source(inputs.opened(gold, "gold"), "gold")
    origin = shown(source) if isinstance(source, str) else "gold"
    return Gold(read_gold(inputs.engine, source, settings.input), labels, origin)
