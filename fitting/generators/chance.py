"""Seeded draws."""

import random
import string
from collections.abc import Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def listed(text: str, separator: str = ",") -> tuple[str, ...]:
    return tuple(" ".join(item.split()) for item in text.split(separator))


class Chance(random.Random):
    def maybe(self, probability: float) -> bool:
        return self.random() < probability

    def one(self, *options: T) -> T:
        return options[int(self.random() * len(options))]

    def zipf(self, options: Sequence[T], flatness: float = 2) -> T:
        """The option at rank r comes in proportion to 1 / (r + flatness)."""
        return options[int(flatness * (len(options) / flatness + 1) ** self.random() - flatness)]

    def scale(self, low: float, high: float) -> int:
        """A whole number from low to high, of which each order of magnitude is as likely."""
        return int(low * ((high + 1) / low) ** self.random())

    def rate(self, highest: float) -> float:
        """A probability that is often nothing, mostly low, and now and then near the highest."""
        return 0 if self.maybe(0.25) else highest * self.random() ** 2

    def some(self, options: Sequence[T], fewest: int, most: int) -> list[T]:
        return self.sample(options, min(len(options), self.randint(fewest, most)))

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self.sample(options, len(options))

    def code(self, pattern: str) -> str:
        """The pattern with a digit for each # and a capital for each ?."""
        alphabets = {"#": string.digits, "?": string.ascii_uppercase}
        return "".join([self.choice(alphabets[mark]) if mark in alphabets else mark for mark in pattern])


class Habits:
    """Choices that one source of rows makes once and then keeps to."""

    def __init__(self, rng: Chance) -> None:
        self.rng = rng
        self.made: dict[str, Any] = {}

    def pick(self, what: str, *options: T) -> T:
        if what not in self.made:
            self.made[what] = self.rng.choice(options)
        return self.made[what]

    def has(self, what: str, probability: float) -> bool:
        if what not in self.made:
            self.made[what] = self.rng.maybe(probability)
        return self.made[what]
