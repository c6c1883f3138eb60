"""Documents that hold mentions, so that the contexts of neighbours overlap and hold each other's names."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from fitting.generators.chance import Chance
from fitting.generators.rows import Entity, Row
from fitting.generators.words import prose, topic


class Mention(NamedTuple):
    entity: Hashable
    name: str
    own_words: list[str]
    cells: Row
    text: str = ""
    """What stands in the document, if not just the name."""


class Documents:
    def __init__(self, rng: Chance, with_ids: bool) -> None:
        self.rng, self.with_ids, self.rows = rng, with_ids, 0
        self.window, self.gap = rng.one(3, 6, 10, 15, 25, 40), rng.one(6, 12, 20, 30)
        self.topical, self.personal = rng.uniform(0.05, 0.3), rng.one(0, 0.02, 0.05, 0.12)
        self.case = str.lower if rng.maybe(0.12) else str
        self.is_whole = False
        """Whether each row has its whole document too."""
        self.by_entity: dict[Hashable, Entity] = defaultdict(list)

    def add(self, mentions: list[Mention], subject: list[str], document: str = "") -> None:
        """A passage of the `document`, or else a new document."""
        rng, words, places = self.rng, [], []
        story, cells = topic(rng, 8), {"doc_id": document or f"d{rng.getrandbits(40):x}"} if self.with_ids else {}
        for mention in mentions:
            sources = (subject, self.topical), (story, 0.08), (mention.own_words, self.personal)
            sentence = prose(rng, rng.randint(self.gap // 2, self.gap * 3 // 2), *sources)
            at = rng.randrange(len(sentence))
            places.append(len(words) + at)
            words += [*sentence[:at], mention.text or mention.name, *sentence[at:], "."]
        cells |= {"document": self.case(" ".join(words))} if self.is_whole else {}
        for mention, at in zip(mentions, places, strict=True):
            context = " ".join(words[max(0, at - self.window) : at + self.window + 1])
            row = {"name": self.case(mention.name), "context": self.case(context)}
            self.by_entity[mention.entity].append(row | cells | mention.cells)
        self.rows += len(mentions)

    def entities(self) -> list[Entity]:
        return list(self.by_entity.values())
