"""Invented graphs with known duplicates and namesakes: a table of nodes with their `entity_id`, and one of edges.

    GRAPHS["network"](7)

`extracted` is sparse, as what a language model finds in a book is, and no two of its nodes have one name. `network` is
pieced together from several sources, each of which knows some of an entity's neighbours. In `coauthors` a node is one
author of one paper. In all three, those who are easily confused often move in the same circle.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

import pyarrow as pa

from fitting.generators.chance import Chance
from fitting.generators.errors import typo
from fitting.generators.population import Population
from fitting.generators.rows import Entity, Row, as_table, entity_sizes
from fitting.generators.text.referents import Referent, Tagger, cast
from fitting.generators.words import headline, proper, prose, topic

Edge = tuple[Row, Row, str]
RELATIONS = ("knows", "works with", "part of", "located in", "mentions")


class Generated(NamedTuple):
    nodes: pa.Table
    edges: pa.Table


def extracted(rng: Chance) -> tuple[list[Entity], list[Edge]]:
    sizes = entity_sizes(rng, rng.randint(300, 700), rng.uniform(0.08, 0.3), 4)
    referents = cast(Population(rng), len(sizes), rng.one(0.1, 0.2, 0.35))
    case = rng.one(str.upper, headline, str)
    taken, names = {case(referent.name) for referent in referents}, []
    for referent, size in zip(referents, sizes, strict=True):
        free = [name for name in dict.fromkeys(map(case, referent.variants + referent.short)) if name not in taken]
        names.append([case(referent.name), *rng.some(free, size - 1, size - 1)])
        taken.update(names[-1])
    return _wired(rng, referents, names, partial(rng.one, 0, 0, 1, 1, 1, 2, 4), described=True)


def network(rng: Chance) -> tuple[list[Entity], list[Edge]]:
    sizes = entity_sizes(rng, rng.randint(400, 800), rng.uniform(0.3, 0.8), 5)
    referents, namesakes = cast(Population(rng), len(sizes), rng.one(0.1, 0.2)), rng.uniform(0.1, 0.3)
    referents = [rng.choice(referents) if rng.maybe(namesakes) else referent for referent in referents]

    def written(referent: Referent) -> str:
        name = rng.choice([referent.name, *referent.variants, *referent.short]) if rng.maybe(0.4) else referent.name
        return typo(rng, name) if rng.maybe(0.03) else name

    names = [[written(referent) for _ in range(size)] for referent, size in zip(referents, sizes, strict=True)]
    return _wired(rng, referents, names, partial(rng.randint, 1, rng.randint(3, 6)), described=rng.maybe(0.5))


def _circles(rng: Chance, referents: list[Referent]) -> list[list[int]]:
    """For each entity, the members of its social circle. Those whose names end in one word often share a circle."""
    count, families, kin = len(referents) // rng.one(6, 12, 25), {}, rng.uniform(0.1, 0.5)
    members: dict[int, list[int]] = defaultdict(list)
    homes = []
    for number, referent in enumerate(referents):
        family = families.setdefault(referent.name.split()[-1], home := rng.randrange(count))
        homes.append(family if rng.maybe(kin) else home)
        members[homes[-1]].append(number)
    return [members[home] for home in homes]


def _wired(
    rng: Chance, referents: list[Referent], names: list[list[str]], degree: Callable[[], int], described: bool
) -> tuple[list[Entity], list[Edge]]:
    """Each node's edges lead to its entity's friends, to the few whom everyone knows, or astray."""
    circles, tagger, everyone = _circles(rng, referents), Tagger(rng, 0.3), range(len(referents))
    friends: list[list[int]] = [[] for _ in everyone]
    for number in everyone:
        for other in rng.some(circles[number], 1, 4):
            friends[number].append(other)
            friends[other].append(number)
    entities = [
        [{"name": name, "entity_type": tagger(one.kind)} for name in own]
        for one, own in zip(referents, names, strict=True)
    ]
    famous, astray, edges = rng.uniform(0.05, 0.4), rng.uniform(0.05, 0.3), []
    for number, rows in enumerate(entities):
        for row in rows:
            for _ in range(degree()):
                other = rng.choice(everyone if rng.maybe(astray) else friends[number])
                other = rng.zipf(everyone[:8], 0.3) if rng.maybe(famous) else other
                if other != number or rng.maybe(0.1):
                    edges.append((row, rng.zipf(entities[other]), rng.choice(RELATIONS)))
    if described:
        _describe(rng, entities, circles, edges)
    return entities, edges + _aliases(rng, entities)


def _describe(rng: Chance, entities: list[Entity], circles: list[list[int]], edges: list[Edge]) -> None:
    """A description names some of the node's neighbours, so it repeats part of what the edges say."""
    subjects = {circle[0]: topic(rng, 40) for circle in circles}
    named = {id(row): other["name"] for row, other, _ in edges}
    length, personal = rng.one(8, 15, 30), rng.uniform(0, 0.3)
    for rows, circle in zip(entities, circles, strict=True):
        own = topic(rng, 8)
        for row in rows:
            words = prose(rng, rng.randint(length // 2, length), (subjects[circle[0]], 0.2), (own, personal))
            company = f" with {named[id(row)]}" if id(row) in named and rng.maybe(0.6) else ""
            row["context"] = f"{row['name']} is a {' '.join(words)}{company}."


def _aliases(rng: Chance, entities: list[Entity]) -> list[Edge]:
    """A few nodes go by a name that only an edge gives away, and now and then that edge is wrong."""
    edges = []
    for rows in entities:
        if len(rows) > 1 and rng.maybe(0.05):
            if rng.maybe(0.5):
                old, rows[-1]["name"] = rows[-1]["name"], proper(rng)
                if "context" in rows[-1]:
                    rows[-1]["context"] = rows[-1]["context"].replace(old, rows[-1]["name"], 1)
            edges.append((rows[-1], (rng.choice(entities) if rng.maybe(0.03) else rows)[0], "also known as"))
    return edges


def coauthors(rng: Chance) -> tuple[list[Entity], list[Edge]]:
    population, count, namesakes = Population(rng), rng.randint(120, 250), rng.uniform(0.1, 0.4)
    people = [population.person() for _ in range(count)]
    people = [rng.choice(people[: count // 4]) if rng.maybe(namesakes) else person for person in people]
    groups = [(rng.some(range(count), 3, 9), topic(rng, 25)) for _ in range(count // 5)]
    initials, titled, listed = rng.one(0, 0.2, 0.6), rng.maybe(0.7), rng.maybe(0.5)
    entities: list[Entity] = [[] for _ in people]
    edges: list[Edge] = []
    for _ in range(rng.randint(150, 250)):
        group, subject = rng.zipf(groups, 10)
        authors = dict.fromkeys([*rng.some(group, 1, 4), *[rng.randrange(count)] * rng.maybe(0.4)])
        title, form = " ".join(prose(rng, 8, (subject, 0.3))), "{given:.1}. " if rng.maybe(initials) else "{given} "
        rows = [{"name": (form + "{surname}").format_map(people[author])} for author in authors]
        for author, row in zip(authors, rows, strict=True):
            row |= {"context": title} if titled else {}
            row |= {"coauthors": [other["name"] for other in rows if other is not row]} if listed else {}
            entities[author].append(row)
        edges += [(one, other, "wrote with") for one, other in combinations(rows, 2)]
    return [rows for rows in entities if rows], edges


def _tables(family: Callable[[Chance], tuple[list[Entity], list[Edge]]], seed: int) -> Generated:
    rng = Chance(f"{family.__name__} {seed}")
    entities, edges = family(rng)
    for number, row in enumerate(row for rows in entities for row in rows):
        row["number"] = str(number)
    nodes = as_table(rng, entities)
    ids = dict(zip(nodes["number"].to_pylist(), nodes["mention_id"].to_pylist(), strict=True))
    rows = [
        {"source": ids[one["number"]], "target": ids[other["number"]], "relation": how} for one, other, how in edges
    ]
    return Generated(nodes.drop_columns("number"), pa.Table.from_pylist(rows))


GRAPHS: dict[str, Callable[[int], Generated]] = {
    family.__name__: partial(_tables, family) for family in (extracted, network, coauthors)
}
