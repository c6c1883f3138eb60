"""The nodes of an extracted knowledge graph: a row for each distinct name, described by way of its neighbours."""

from fitting.generators.chance import Chance
from fitting.generators.population import Population
from fitting.generators.rows import Entity, entity_sizes, row_count
from fitting.generators.text.referents import Tagger, cast, household
from fitting.generators.words import headline, prose, topic


def graph_nodes(rng: Chance) -> list[Entity]:
    population = Population(rng)
    population.rare_surnames = 0.7
    sizes = entity_sizes(rng, row_count(rng, 200), rng.one(0, 0.03, 0.08, 0.15, 0.3), 4)
    homes = [household(population) for _ in range(len(sizes) // rng.one(25, 60, 150))]
    kin = {one.name: words for home in homes for words in [[*topic(rng, 5), home[0].name]] for one in home}
    others = cast(population, len(sizes), lookalikes=rng.one(0.1, 0.2, 0.35))
    nodes = list({node.name: node for group in (*homes, others) for node in group}.values())[: len(sizes)]
    case, tagger, typed = rng.one(str.upper, headline, str), Tagger(rng, 0.45), rng.maybe(0.85)
    subjects, length = [topic(rng, 60) for _ in range(rng.scale(1, 20))], rng.one(8, 15, 30, 50)
    personal, taken, entities = rng.uniform(0.15, 0.35), {case(node.name) for node in nodes}, []
    for node, size in zip(nodes, sizes, strict=True):
        free = [name for name in dict.fromkeys(map(case, node.variants + node.short)) if name not in taken]
        names = [case(node.name), *rng.some(free, size - 1, size - 1)]
        taken.update(names)
        subject, own = rng.choice(subjects), topic(rng, 8) + [rng.zipf(nodes).name for _ in range(2)]
        own, rows = own + 2 * kin.get(node.name, []), []
        for name in names:
            words = prose(rng, rng.randint(length // 2, length), (subject, 0.25), (own, personal))
            opening = node.name if rng.maybe(0.2) else headline(name.lower()) if case is str.upper else name
            row = {"name": name, "context": f"{opening} is {rng.one('a', 'the')} {' '.join(words)}."}
            rows.append(row | ({"entity_type": tagger(node.kind)} if typed else {}))
        entities.append(rows)
    return entities
