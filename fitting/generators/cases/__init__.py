"""Small tables, each of one kind of fault that entity resolvers are known for.

A kind draws a group: a few entities that are easily confused, or one that is easily split. A table is a few groups.
"""

from collections.abc import Callable

import pyarrow as pa

from fitting.generators.cases import ledgers, people, registers, scripts, things
from fitting.generators.cases.scene import Scene
from fitting.generators.cases.unrelated import among_unrelated
from fitting.generators.chance import Chance
from fitting.generators.rows import Entity, as_table

KINDS: dict[str, Callable[[Scene], list[Entity]]] = {
    group.__name__.replace("_", "-"): group
    for group in (
        people.namesakes,
        people.namesakes_among_others,
        people.aliases,
        people.initial_bridge,
        people.middle_names,
        people.suffix_bridge,
        people.surname_bridge,
        people.similarity_chain,
        people.generations,
        people.households,
        people.colleagues,
        people.names_alone,
        people.blank_values,
        people.ids_are_text,
        registers.different_ids,
        registers.changed_surname,
        registers.phone_formats,
        registers.twins,
        registers.swapped_names,
        scripts.scripts,
        scripts.more_scripts,
        things.aliases_of_firms,
        things.legal_forms,
        things.parent_subsidiary,
        things.one_word_apart,
        things.numbered_names,
        things.model_codes,
        things.spacing_variants,
        things.same_name_types,
        things.type_drift,
        ledgers.shared_contacts,
        ledgers.several_emails,
        ledgers.repeat_orders,
        ledgers.flats,
        ledgers.chain_branches,
        ledgers.generic_words,
        ledgers.pack_sizes,
        ledgers.song_versions,
        ledgers.recurring_titles,
        ledgers.one_shelf,
        ledgers.idle_columns,
    )
}
FEWEST_ROWS, MOST_ROWS = 6, 15


def case_table(kind: str, seed: int) -> pa.Table:
    """An odd seed puts the case among about 200 unrelated rows."""
    rng = Chance(f"{kind} {seed}")
    scene, wanted = Scene(rng), rng.randint(FEWEST_ROWS, 11)
    entities: list[Entity] = []
    while (rows := sum(map(len, entities))) < wanted:
        group = KINDS[kind](scene)
        if rows + sum(map(len, group)) <= MOST_ROWS and _names(group).isdisjoint(_names(entities)):
            entities += group
        elif rows >= FEWEST_ROWS:
            break
    table = as_table(rng, entities)
    return among_unrelated(table, rng.getrandbits(32), rng.randint(150, 250)) if seed % 2 else table


def _names(entities: list[Entity]) -> set[str]:
    return {row["name"] for entity in entities for row in entity if row.get("name", "").strip()}
