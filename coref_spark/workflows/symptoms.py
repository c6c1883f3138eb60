"""Signs that a run is wrong, each as a sentence with its cure. They need no labels, and read no row again."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import LATIN, PART_COLUMNS, offsets, read_parts
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import measure_parts, merge_gains
from coref_spark.tables.keyed import totals
from coref_spark.wording import clipped

FEWEST, FEWEST_ENTITIES = 50, 10
"""With fewer spellings or joins than this, or merged entities, a share says little, and the user can see them all."""
ALIKE = 0.3
"""An entity's spellings are unlike if two of them share less than this of their words, on average."""
CLOSE, MOST_CLOSE = 1.0, 0.15
"""Much hangs on the cut if more than this share of the joins pass it by less than so much in log odds."""
DOUBTFUL, MOST_DOUBTFUL = 0.6, 0.15
"""It does too if more than this share of the mentions have less than that confidence, as near misses bring about."""
COMMON = 0.4
"""The rarity of a word that about five names have."""
_SLIGHT = 0.25
"""Other columns that add less than this to a gain do not hold a merge."""
_NAMING = ("name", "given_name", "family_name", "entity_type")
_SAMPLED_NAMES, _SAMPLED_MENTIONS = 100, 10_000


def symptoms(job: Job, forest: Dataset, entities: Dataset, nodes: Dataset) -> Iterator[str]:
    if (largest := _most_spelled(entities)) and len(largest["aliases"]) >= FEWEST and _likeness(largest) < ALIKE:
        rules = " and ".join(f"{column}=identifies" for column in job.settings.features.identifies)
        yield (
            f'One entity, "{clipped(largest["name"], 60)}", holds {largest["size"]:,} mentions under '
            f"{1 + len(largest['aliases']):,} unlike names. If they are not one thing, "
            + f"check whether {rules} chained them. Otherwise " * bool(rules)
            + "raise --threshold, or answer twenty pairs of review and update with --learn."
        )
    close, joins, doubtful, mentions = totals(nodes.select("size", "score", "entity", "confidence"), _count_close, 4)
    hangs = close > MOST_CLOSE * joins or doubtful > MOST_DOUBTFUL * mentions
    if hangs and joins >= FEWEST and "link" in job.settings.model.potentials:
        yield (
            f"Much of the result hangs on the threshold: {close / joins:.0%} of the joins only just pass it, and "
            f"{doubtful / mentions:.0%} of the mentions are in doubt. "
            "To find the right cut, answer twenty pairs of review and update with --learn."
        )
    subtrees = forest.select("id", "parts", *(name for name, _ in PART_COLUMNS))
    bare, merged = totals(subtrees, partial(_count_bare, job), 2)
    if joins >= FEWEST and merged >= FEWEST_ENTITIES and 2 * bare > merged:
        yield (
            f"Nothing but a common name holds about {bare / merged:.0%} of the merges, so namesakes may be joined. "
            "Add a column that tells them apart, state a --rule for one, or raise --threshold."
        )


def _most_spelled(entities: Dataset) -> dict | None:
    def most(table: pa.Table) -> pa.Table:
        spellings = values(pc.list_value_length(table["aliases"]))
        return table.take(np.lexsort((hash_strings(table["name"]), -spellings))[:1])

    return next(iter(most(entities.map(most, entities.schema).collect()).to_pylist()), None)


def _likeness(entity: dict) -> float:
    spellings = entity["aliases"][:: 1 + len(entity["aliases"]) // _SAMPLED_NAMES]
    words = [set(spelling.casefold().split()) for spelling in spellings]
    return float(np.mean([len(one & other) / min(len(one), len(other)) for one, other in combinations(words, 2)]))


def _count_close(nodes: pa.Table) -> list[int]:
    scores = values(nodes["score"])[(values(nodes["size"]) > 1) & values(nodes["entity"].is_valid())]
    leaves = values(nodes["confidence"])[values(nodes["size"]) == 1]
    return [(np.abs(scores) < CLOSE).sum(), len(scores), (leaves < DOUBTFUL).sum(), len(leaves)]


def _count_bare(job: Job, table: pa.Table) -> list[int]:
    """Of a sample of the merged subtrees: how many only a common name holds together, and how many there are."""
    one_in = 1 + job.mentions // _SAMPLED_MENTIONS
    table = table.filter((values(table["parts"]) > 1) & (values(table["id"]) % one_in == 0))
    parts, starts = read_parts(table, len(job.layout))
    dots, sums = measure_parts(parts, starts[:-1], starts[1:] - 1, job.layout.channels)
    fields = enumerate(job.layout.evidence, FIELD_CHANNEL + 1)
    others = [at for at, field in fields if len(field.columns) == 1 and field.columns[0].kind not in _NAMING]
    gains, unsupported = merge_gains(job.scorer(), dots, sums), sums.copy()
    unsupported[..., others] = 0
    is_bare = gains <= merge_gains(job.scorer(), dots, unsupported) + _SLIGHT
    # In scripts such as Chinese a word is one character, which many names have however rare each name is.
    is_rare = (parts.words["rarity"] > 255 * COMMON) | np.repeat(parts.names["script"] != LATIN, parts.names["words"])
    rare = offsets(is_rare)[parts.word_starts[parts.name_starts[starts]]]
    return [(is_bare & (np.diff(rare) == 0) & (np.diff(parts.name_starts[starts]) > 0)).sum(), len(table)]
