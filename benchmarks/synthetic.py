"""Write labelled synthetic mentions, of any number, to a Parquet file.

    python -m benchmarks.synthetic 1500000 --out mentions.parquet [--shape zipf|one-name|one-entity|records]

Entity sizes follow Zipf's law. A quarter of the entities take the name of another, and some of those its topic too.
A context mixes common words with words of a topic, of the document and of the entity; how many are the entity's varies,
and about one context in ten has none. Figures measured on this data must be marked as synthetic.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SHAPES = ("zipf", "one-name", "one-entity", "records")
CHUNK_ROWS = 25_000
MENTIONS_PER_ENTITY = 10
VOCABULARY = 200_000
TOPICS = 300
TOPIC_WORDS, ENTITY_WORDS, DOCUMENT_WORDS = 400, 40, 12
COMMON_WORDS = 500
"""The head of the vocabulary, which belongs to no topic, entity or document."""

ONSETS = [*"bdfghjklmnprstvz", "br", "ch", "dr", "gr", "kl", "sh", "st", "th", "tr"]
SYLLABLES = pa.array(
    [a + b + c for a in ONSETS for b in [*"aeiou", "ai", "ou"] for c in ["", "", "", "l", "n", "r", "s"]]
)
TITLES = pa.array(["Dr.", "Prof.", "Mr.", "Ms."])
BODIES = pa.array(["Institute", "Bank", "Group", "University", "Council", "Systems", "Holdings", "Foundation"])
LEGAL_FORMS = pa.array(["Inc.", "Ltd", "GmbH", "plc"])

# How often each form in `person_forms`, then in `organisation_forms`, is used: first in a document, and again in it.
FIRST_FORMS = ([0.62, 0.1, 0.1, 0.06, 0.04, 0.03, 0.03, 0.02], [0.68, 0.2, 0.06, 0.06, 0, 0, 0, 0])
LATER_FORMS = ([0.25, 0, 0.03, 0, 0.02, 0, 0.5, 0.2], [0.3, 0, 0.35, 0.35, 0, 0, 0, 0])


class Entities(NamedTuple):
    """One row an entity, largest first. Names are numbers here, and spelled only when they are mentioned."""

    cumulative_share: np.ndarray
    is_organisation: np.ndarray
    given: np.ndarray
    surname: np.ndarray
    topics: np.ndarray
    """Two columns: the usual topic, and one that a fifth of the entity's documents have."""


class Draws(NamedTuple):
    """One row a mention."""

    entity: np.ndarray
    document: np.ndarray
    topic: np.ndarray
    is_repeat: np.ndarray


def scrambled(owner: np.ndarray, slot: np.ndarray | int, size: int) -> np.ndarray:
    """A fixed, random-looking number below `size` for each pair, which saves storing a table of them."""
    bits = owner.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.asarray(slot, np.uint64)
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return ((bits >> np.uint64(24)) % np.uint64(size)).astype(np.int64)


def zipf(rng: np.random.Generator, count: int, size: int, shift: int = 1) -> np.ndarray:
    """Ranks below `size`, each as likely as 1 / (rank + shift)."""
    return (shift * ((size + shift) / shift) ** rng.random(count)).astype(np.int64).clip(
        shift, size + shift - 1
    ) - shift


def joined(*parts: pa.Array | str, by: str = " ") -> pa.Array:
    return pc.binary_join_element_wise(*parts, by)


def spelled(numbers: np.ndarray, syllables: np.ndarray | int, salt: int) -> pa.Array:
    """A pronounceable word of up to three syllables for each number."""
    parts = [SYLLABLES.take(scrambled(numbers, 3 * salt + place, len(SYLLABLES))) for place in range(3)]
    wanted = np.broadcast_to(syllables, len(numbers))
    return joined(*(pc.if_else(wanted > place, part, "") for place, part in enumerate(parts)), by="")


def all_words() -> pa.Array:
    ranks = np.arange(VOCABULARY)
    return spelled(ranks, 1 + (ranks >= 100) + (ranks >= 20_000), salt=0)


def invent_entities(rng: np.random.Generator, mentions: int, shape: str) -> Entities:
    count = 1 if shape == "one-entity" else max(1, mentions // MENTIONS_PER_ENTITY)
    shares = np.cumsum((np.arange(count) + 10.0) ** -0.9)
    is_organisation = (rng.random(count) < 0.25) & (shape == "zipf")
    given, surname = zipf(rng, count, 5_000, shift=10), zipf(rng, count, 500_000, shift=200)
    topics = zipf(rng, 2 * count, TOPICS, shift=20).reshape(count, 2)

    takes_name = rng.random(count) < 0.25
    model = np.where(takes_name, rng.integers(count, size=count), np.arange(count))
    topics = np.where((rng.random(count) < 0.2)[:, None], topics[model], topics)
    if shape == "one-name":
        model[:] = 0
    return Entities(shares / shares[-1], is_organisation[model], given[model], surname[model], topics)


def draw_mentions(rng: np.random.Generator, entities: Entities, count: int, mixed: bool) -> Draws:
    """An entity is mentioned once or a few times in a document, which it shares with others of its topic if `mixed`."""
    repeats = rng.geometric(0.7, count)
    repeats = repeats[: np.searchsorted(np.cumsum(repeats), count) + 1]
    entity = np.searchsorted(entities.cumulative_share, rng.random(len(repeats)))
    topic = entities.topics[entity, (rng.random(len(entity)) < 0.2).astype(int)]
    order = np.argsort(topic, kind="stable")
    entity, topic = entity[order], topic[order]
    opens_document = (np.diff(topic, prepend=-1) != 0) | (rng.random(len(entity)) < (0.5 if mixed else 1))
    visit = np.repeat(np.arange(len(entity)), repeats)[:count]
    draws = Draws(entity[visit], np.cumsum(opens_document)[visit] - 1, topic[visit], np.diff(visit, prepend=-1) == 0)
    shuffle = rng.permutation(count)
    return Draws(*(column[shuffle] for column in draws))


def initial(words: pa.Array) -> pa.Array:
    return pc.utf8_upper(pc.utf8_slice_codeunits(words, 0, 1))


def person_forms(given: pa.Array, surname: pa.Array, entity: np.ndarray) -> list[pa.Array]:
    middle = joined(initial(spelled(entity, 1, salt=3)), ".", by="")
    return [
        joined(given, surname),
        joined(given, middle, surname),
        joined(initial(given), surname, by=". "),
        joined(surname, given, by=", "),
        joined(pc.utf8_slice_codeunits(given, 0, 3), surname),
        joined(given, pc.utf8_replace_slice(surname, 3, 4, "")),
        surname,
        joined(TITLES.take(scrambled(entity, 0, len(TITLES))), surname),
    ]


def organisation_forms(first: pa.Array, second: pa.Array, body: pa.Array, entity: np.ndarray) -> list[pa.Array]:
    return [
        joined(first, second, body),
        joined(first, second, body, LEGAL_FORMS.take(scrambled(entity, 0, len(LEGAL_FORMS)))),
        joined(initial(first), initial(second), initial(body), by=""),
        joined(first, second),
    ]


def names(rng: np.random.Generator, entities: Entities, draws: Draws, aliases: bool) -> pa.Array:
    given_number, surname_number = entities.given[draws.entity], entities.surname[draws.entity]
    given = pc.utf8_capitalize(spelled(given_number, 2, salt=1))
    surname = pc.utf8_capitalize(spelled(surname_number, 2 + surname_number % 2, salt=2))
    if not aliases:
        return joined(given, surname)
    body = BODIES.take(scrambled(surname_number, given_number, len(BODIES)))
    personal = person_forms(given, surname, draws.entity)
    forms = [*personal, *organisation_forms(surname, given, body, draws.entity)]
    kind = entities.is_organisation[draws.entity].astype(int)
    bounds = np.cumsum([FIRST_FORMS, LATER_FORMS], axis=2)[draws.is_repeat.astype(int), kind]
    form = (rng.random(len(kind))[:, None] * bounds[:, -1:] >= bounds).sum(axis=1)
    return pc.choose(form + kind * len(personal), *forms)


def word_numbers(rng: np.random.Generator, draws: Draws, row: np.ndarray) -> np.ndarray:
    """A word of the vocabulary for each element of `row`, which says whose context it is in."""
    words, source = zipf(rng, len(row), VOCABULARY, shift=2), rng.random(len(row))
    own_share = rng.beta(1.5, 11, len(draws.entity))[row]
    sources = [
        (source > 0.78, draws.topic, TOPIC_WORDS, 5),
        ((source > 0.7) & (source <= 0.78), draws.document, DOCUMENT_WORDS, 5),
        (source < own_share, draws.entity, ENTITY_WORDS, 2),
    ]
    for number, (chosen, owner, size, shift) in enumerate(sources):
        slot = zipf(rng, int(chosen.sum()), size, shift)
        words[chosen] = COMMON_WORDS + scrambled(owner[row[chosen]], 3 * slot + number, VOCABULARY - COMMON_WORDS)
    return words


def contexts(rng: np.random.Generator, draws: Draws, name: pa.Array, vocabulary: pa.Array) -> pa.Array:
    def side() -> pa.Array:
        lengths = rng.integers(15, 35, len(name))
        words = vocabulary.take(word_numbers(rng, draws, np.repeat(np.arange(len(name)), lengths)))
        return pc.binary_join(pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), words), " ")

    return joined(side(), name, side())


def labelled(prefix: str, numbers: np.ndarray) -> pa.Array:
    return joined(prefix, pa.array(numbers).cast(pa.string()), by="")


def records(rng: np.random.Generator, entities: Entities, count: int) -> dict[str, pa.Array]:
    """Rows of people, about ten to each. One cell in ten is empty, and another has lost a character."""
    entity = rng.integers(len(entities.given), size=count)
    given, surname = entities.given[entity], entities.surname[entity]
    cells = {
        "first_name": pc.utf8_capitalize(spelled(given, 2, salt=1)),
        "surname": pc.utf8_capitalize(spelled(surname, 2 + surname % 2, salt=2)),
        "born": pa.array((scrambled(entity, 1, 30_000) - 15_000).astype("datetime64[D]")).cast(pa.string()),
        "town": pc.utf8_capitalize(spelled(scrambled(entity, 2, 100) * scrambled(entity, 3, 100), 3, salt=4)),
        "postcode": labelled("", 10_000 + scrambled(entity, 4, 90_000)),
    }
    for column, clean in cells.items():
        luck, shortened = rng.random(count), pc.utf8_replace_slice(clean, 3, 4, "")
        cells[column] = pc.if_else(luck < 0.1, None, pc.if_else(luck > 0.9, shortened, clean))
    return cells | {"entity_id": labelled("e", entity)}


def chunks(mentions: int, shape: str = "zipf", seed: int = 0) -> Iterator[pa.Table]:
    """Tables of mentions. Beyond one chunk, memory holds only some forty bytes for each entity."""
    rng = np.random.default_rng(seed)
    entities = invent_entities(rng, mentions, shape)
    vocabulary = all_words()
    for first in range(0, mentions, CHUNK_ROWS):
        count = min(CHUNK_ROWS, mentions - first)
        ids = {"mention_id": labelled("m", first + np.arange(count))}
        if shape == "records":
            yield pa.table(ids | records(rng, entities, count))
            continue
        draws = draw_mentions(rng, entities, count, mixed=shape == "zipf")
        draws = draws._replace(document=draws.document + first)
        name = names(rng, entities, draws, aliases=shape != "one-name")
        yield pa.table(
            {
                **ids,
                "name": name,
                "context": contexts(rng, draws, name, vocabulary),
                "doc_id": labelled("d", draws.document),
                "entity_type": pc.if_else(entities.is_organisation[draws.entity], "organisation", "person"),
                "entity_id": labelled("e", draws.entity),
            }
        )


def write_mentions(path: Path, mentions: int, shape: str = "zipf", seed: int = 0) -> None:
    """The file appears only when it is whole."""
    tables, unfinished = chunks(mentions, shape, seed), path.with_name(f".{path.name}.unfinished")
    first = next(tables)
    with pq.ParquetWriter(unfinished, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    unfinished.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mentions", type=int)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--shape", choices=SHAPES, default="zipf", help="one-name: many people, all with one name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.mentions < 1:
        parser.error("the number of mentions must be at least 1")
    write_mentions(options.out, options.mentions, options.shape, options.seed)


if __name__ == "__main__":
    main()
