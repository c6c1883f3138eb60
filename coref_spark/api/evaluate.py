"""The function that scores a run. Like the command, it reads the run in this process."""

from typing import Any

import pyarrow as pa

from coref_spark.api.arguments import Columns, Config, Path, labelling, settings_of
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.run import Run, run_of
from coref_spark.api.tables import as_dataset, table_of
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.metrics import Labelling
from coref_spark.store import RunFolder
from coref_spark.uris import shown
from coref_spark.workflows.evaluate import Scores, gold_settings, read_gold, score_run, understand_gold


@closing_engines()
def evaluate(
    run: Run[Any] | Path, gold: Any, *, labels: Labelling = "partial", columns: Columns = None, config: Config = None
) -> Scores:
    """Score a run against a table of `mention_id` and `entity_id`, or against the labelled input."""
    folder, labels = run_of(run)._opened(), labelling(labels)
    true, origin = gold_of(folder, gold, columns, config)
    return score_run(LocalEngine(), folder, true, labels, origin)


def gold_of(folder: RunFolder, gold: Any, columns: Columns, config: Config) -> tuple[pa.Table, str]:
    """Return the labels, and the name of their source for messages."""
    settings = settings_of(config, columns, gold_settings(folder))
    if (table := table_of(gold, "gold")) is None:
        raise InputError("gold is None. Give a path or a DataFrame.")
    if isinstance(table, str):
        return read_gold(LocalEngine(), table, settings.input), shown(table)
    engine = Frames.like(gold).engine(settings.spark)
    return understand_gold(as_dataset(engine, table), settings.input, "gold"), "gold"
