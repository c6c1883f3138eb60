"""The function that explains a pair. Like the command, it reads the run in this process."""

from typing import Any

from coref_spark.api.arguments import Path
from coref_spark.api.run import Run, run_of
from coref_spark.linking.linkage import Linkage
from coref_spark.tables.portable import spelled
from coref_spark.views import explain as explaining


def explain(run: Run[Any] | Path, left: str | int, right: str | int) -> explaining.Explanation:
    """Why the mentions with these two ids are one entity, or why not."""
    stored, ids = run_of(run)._stored(), (str(spelled(left)), str(spelled(right)))
    if linkage := Linkage.of(stored.run.manifest):
        ids = linkage.mention_id(ids[0], "left"), linkage.mention_id(ids[1], "right")
    return explaining.explain(stored, *ids)
