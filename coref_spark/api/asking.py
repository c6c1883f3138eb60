"""The functions that only read a run. Like the commands of their names, they read it in this process."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from coref_spark.api.arguments import Columns, Config, Frame, Path, labelling, settings_of, whole_number
from coref_spark.api.frames import Frames, closing_engines
from coref_spark.api.run import Run, opened
from coref_spark.api.tables import as_dataset, taken
from coref_spark.engines.local import LocalEngine
from coref_spark.errors import InputError
from coref_spark.linking.linkage import Linkage
from coref_spark.metrics import Labelling
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT, spelled
from coref_spark.uris import shown
from coref_spark.views import explain as explaining
from coref_spark.workflows.evaluate import Scores, gold_settings, read_gold, score_run, understand_gold
from coref_spark.workflows.lookup import look_up

_MATCHES = pa.schema(
    [("entity_id", TEXT), ("name", TEXT), ("size", pa.int64()), ("score", pa.float64()), ("joins", pa.bool_())]
)


@closing_engines()
def evaluate(
    run: Run[Any] | Path, gold: Any, *, labels: Labelling = "partial", columns: Columns = None, config: Config = None
) -> Scores:
    """Score a run against a table of `mention_id` and `entity_id`, or against the labelled input."""
    stored, labels = opened(run)._stored(), labelling(labels)
    true, origin = gold_of(stored, gold, columns, config)
    return score_run(stored.engine, stored.run, true, labels, origin)


def gold_of(stored: StoredRun, gold: Any, columns: Columns, config: Config) -> tuple[pa.Table, str]:
    """The labels, and where they were read."""
    settings = settings_of(config, columns, gold_settings(stored.run))
    if (table := taken(gold, "gold")) is None:
        raise InputError("gold is None. Give a path or a DataFrame.")
    if isinstance(table, str):
        return read_gold(stored.engine, table, settings.input), shown(table)
    engine = Frames.like(gold).engine(settings.spark)
    return understand_gold(as_dataset(engine, table), settings.input, "gold"), "gold"


def explain(run: Run[Any] | Path, left: str | int, right: str | int) -> explaining.Explanation:
    """Why the mentions with these two ids are one entity, or why not."""
    folder, ids = opened(run)._stored().run, (str(spelled(left)), str(spelled(right)))
    if linkage := Linkage.of(folder.manifest):
        ids = linkage.mention_id(ids[0], "left"), linkage.mention_id(ids[1], "right")
    return explaining.explain(LocalEngine(), folder, *ids)


def lookup(run: Run[Frame] | Path, mention: str | Mapping[str, Any], *, top: int = 5) -> Frame:
    """The entities that a new mention would most likely join. It is a name, or a row such as `{"name": ...}`."""
    if hasattr(mention, "to_dict") and hasattr(mention, "dtype"):  # a row of a pandas DataFrame
        mention = mention.to_dict()
    if not isinstance(mention, str | Mapping):
        raise InputError(f"mention is of type {type(mention).__name__}. Give a name, or a dict with one.")
    found, cells = opened(run), {"name": mention} if isinstance(mention, str) else mention
    matches = look_up(found._stored(), cells, whole_number(top, "top"))
    return found._frames.give_table(pa.Table.from_pylist([asdict(match) for match in matches], _MATCHES))
