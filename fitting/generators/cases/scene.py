"""What the groups of one small table share: a country, a choice of columns, and themes that are used only once."""

from collections.abc import Iterable
from itertools import cycle

from fitting.generators.cases.sentences import THEMES, Story, any_word, sentence
from fitting.generators.chance import Chance, Habits
from fitting.generators.headers import HEADERS
from fitting.generators.population import Population
from fitting.generators.rows import Entity, Row
from fitting.generators.words import proper


class Scene(Habits):
    def __init__(self, rng: Chance) -> None:
        super().__init__(rng)
        self.population = Population(rng, rng.one("en_US", "en_US", "en_GB", "en_GB", "en_IE", "de_DE", "sv_SE"))
        self.population.rare_surnames, self.population.flatness, self.population.town_count = 0.65, 60, 400
        self.themes = cycle(rng.shuffled(THEMES))

    def story(self, recall: float = 0) -> Story:
        theme = next(self.themes)
        recall = recall or self.rng.uniform(0.62, 1)
        return Story(self.rng.some(theme, 2, 4), theme, recall, self.pick("rambling", 0, 0, 0, 0.3, 0.8))

    def related(self, story: Story) -> Story:
        """The story of another entity in the same line: mostly the same words, and one or two of its own."""
        own = [any_word(self.rng) for _ in range(self.rng.one(0, 1, 1, 2))]
        shared = story.core if self.has("close kin", 0.7) else self.rng.some(story.core, 1, 2)
        return story._replace(core=self.rng.one(own + shared, shared[:2] + own + shared[2:]))

    def told(self, names: Iterable[str], story: Story, **cells: str) -> Entity:
        return [{"name": name, "context": sentence(self.rng, name, story)} | cells for name in names]

    def times(self, name: str, most: int = 3) -> list[str]:
        return [name] * self.rng.one(2, 2, 2, most)

    def givens(self, count: int) -> list[str]:
        """Given names of which none is the start of another."""
        found: dict[str, str] = {}
        while len(found) < count:
            given = self.population.given().split()[0]
            found.setdefault(given[:3], given)
        return list(found.values())

    def town(self) -> str:
        return self.rng.one(proper(self.rng), self.population.address()["town"])

    def headed(self, cells: Row) -> Row:
        """The cells under this table's headers for their roles."""
        return {self.pick(f"header of {role}", *HEADERS[role][:-1]): cell for role, cell in cells.items()}

    def optional(self, probability: float, **cells: str) -> Row:
        return self.headed({role: cell for role, cell in cells.items() if self.has(f"column {role}", probability)})
