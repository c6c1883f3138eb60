"""Labelled tables of invented mentions, which the default model is fitted on beside the real corpora.

    FAMILIES["people"](7)

Each seed draws its own columns, size, noise and entity sizes. Cells are strings or lists of strings, `entity_id` is on
every row, and neither ids nor row order say anything. Figures measured on these tables must be marked as synthetic.
The name of a family's or a case's function is part of its seed, so renaming one changes its tables.
"""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from fitting.generators.cases import KINDS, case_table
from fitting.generators.cases.unrelated import among_unrelated
from fitting.generators.chance import Chance
from fitting.generators.records.citations import citations
from fitting.generators.records.firms import firms
from fitting.generators.records.lists import places, register, tenants, vendors
from fitting.generators.records.people import people
from fitting.generators.records.products import products
from fitting.generators.records.songs import songs
from fitting.generators.rows import Entity, as_table
from fitting.generators.text.graph_nodes import graph_nodes
from fitting.generators.text.namesakes import namesakes
from fitting.generators.text.news import briefs, long_documents, news, one_entity
from fitting.generators.text.terms import terms

__all__ = ["FAMILIES", "among_unrelated"]


def _table(family: Callable[[Chance], list[Entity]], seed: int) -> pa.Table:
    rng = Chance(f"{family.__name__} {seed}")
    return as_table(rng, family(rng))


FAMILIES: dict[str, Callable[[int], pa.Table]] = {
    family.__name__: partial(_table, family)
    for family in (
        *(people, register, firms, vendors, tenants, places, products, citations, songs),
        *(news, briefs, long_documents, terms, graph_nodes, one_entity, namesakes),
    )
} | {f"case:{kind}": partial(case_table, kind) for kind in KINDS}
