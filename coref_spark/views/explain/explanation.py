"""What `explain` returns, and how it reads."""

import textwrap
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal

from coref_spark.wording import clipped, html_summary, printable

WIDTH = 110
Kind = Literal["name", "field", "graph", "structure", "constraint"]
UNSHARED, ONE_SIDED, EMPTY = "nothing in common", "only one side has it", "neither side has it"
NOTICEABLE = 0.05
"""A smaller share is not said to count for or against a join."""
_GLOSSES = {
    ("name", "compatible"): "how far the names could be one entity's",
    ("name", "rarity"): "how rare the words are that the names share",
    ("name", "leftover"): "the words that the names do not share",
    ("name", "recased"): "one name has capitals, and the other none",
    ("name", "dominance"): "how few other names the shorter could stand for",
    ("name", "crowd"): "how many mentions bear the name",
    ("name", "ambiguity"): "how many others would bear such a name by chance",
    ("name", "established"): "both names are in use, so neither is a slip for the other",
    ("name", "spelling"): "the letters and words that the names share",
    ("name", "numbers"): "the numbers in the names",
    ("name", "form"): "how many bear a name of this form: a person's, a firm's, one word or many",
    ("name", "aliases"): "whether one is an alias of the other",
    ("graph", "neighbours"): "the neighbours that they have in common, or that they have none",
    ("graph", "direct edge"): "an edge joins them, as it joins two things",
    ("graph", "alias edge"): "an edge says that they are the same",
    ("structure", "sizes"): "how large the two groups are",
    ("structure", "constant"): "the same for every merge",
}


@dataclass(frozen=True)
class Side:
    """One of the two mentions, and the group that it stands in where the two meet."""

    mention_id: str
    name: str | None
    entity_id: str
    confidence: float
    group_size: int
    group_names: list[str]
    """The commonest first."""


@dataclass(frozen=True)
class Share:
    kind: Kind
    name: str
    """A relation between names, a field, `constant`, `sizes` or `soft`."""
    share: float
    evidence: list[str]
    """The names or words that carried it, the weightiest first."""
    column_kind: str = ""
    level: str = ""
    """How near the two sides are in a field, such as `equal, and rare`, `different` or `nothing in common`."""

    @property
    def title(self) -> str:
        return {"name": f"names: {self.name}", "constraint": "soft constraints"}.get(self.kind, self.name)

    @property
    def remark(self) -> str:
        evidence = ("; " if self.kind == "name" or self.level else ", ").join(self.evidence)
        if self.level:
            level = f"{self.level} ({self.column_kind})" if evidence and self.column_kind else self.level
            return ": ".join(filter(None, [level + self._caveat(), evidence]))
        if self.kind == "field" and self.share < -NOTICEABLE:
            return ": ".join(filter(None, ["too little in common", evidence]))
        return evidence or _GLOSSES.get((self.kind, self.name), "")

    def _caveat(self) -> str:
        """The model weighs the fields together, so a share need not have the sign that its level suggests."""
        if self.level in (UNSHARED, "different") and len(self.evidence) < 2 and self.share > NOTICEABLE:
            return ", which here does not count against them"
        is_equal = self.level.partition(",")[0] == "equal"
        return ", which here does not count for them" if is_equal and self.share < -NOTICEABLE else ""


@dataclass(frozen=True)
class Rule:
    """A constraint, a setting or a conflict of names that lies across the two sides."""

    kind: Literal["same", "different", "soft", "identifies", "agree", "distinct", "supports", "conflict"]
    decisive: bool
    text: str


@dataclass(frozen=True)
class Explanation:
    together: bool
    reason: str
    left: Side
    right: Side
    node_id: str | None
    """Where the two meet, in the run's `tree`. Without one, the sides are their entities."""
    score: float
    """The score of joining the two sides: the sum of the `shares`. It leaves out hard constraints."""
    shares: list[Share]
    stored_score: float | None
    probability: float | None
    """What the run gives the join once its rivals have their share, if it kept one."""
    threshold: float
    pair_score: float
    """The score of the two mentions on their own."""
    rules: list[Rule]
    notes: list[str]
    behaviours: dict[str, str]
    """Whose the values of the columns among the `shares` were taken to be."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def remarks(self) -> list[str]:
        odds = [] if self.probability is None else [f"The run gives this join a probability of {self.probability:.3f}."]
        return [*odds, *(rule.text for rule in self.rules), *self.notes]

    def __str__(self) -> str:
        lines = [*_wrapped(self._verdict()), ""]
        for side in (self.left, self.right):
            lines += _side_lines(side)
        width = max((len(share.title) for share in self.shares), default=0)
        lines += ["", *(clipped(f"{share:>8}  {of:<{width}}  {remark}", WIDTH) for share, of, remark in self._rows())]
        lines += [f"{'-' * 6:>8}", f"{self.score:+8.2f}  score"]
        remarks = self.remarks()
        for words in dict.fromkeys(self.behaviours.values()):
            names = ", ".join(name for name, own in self.behaviours.items() if own == words)
            remarks.append(f"Taken as {words}: {names}.")
        if self.left.group_size + self.right.group_size > 2:
            remarks.append(f"On their own, the two mentions score {self.pair_score:+.2f}.")
        if remarks:
            lines += ["", *(line for remark in remarks for line in _wrapped(remark))]
        return "\n".join(printable(line).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        sides = [
            f"{side.mention_id}: {side.name or '(no name)'}, in a group of {side.group_size:,}."
            for side in (self.left, self.right)
        ]
        rows = [*self._rows(), (f"{self.score:+.2f}", "score", "")]
        return html_summary([self._verdict(), *sides, *self.remarks()], ["Share", "Of", "Evidence"], rows)

    def _verdict(self) -> str:
        verdict = "one entity" if self.together else "different entities"
        return f"{self.left.mention_id} and {self.right.mention_id} are {verdict}. {self.reason}"

    def _rows(self) -> list[tuple[str, str, str]]:
        figures = zip(rounded([share.share for share in self.shares]), self.shares, strict=True)
        return [(f"{figure:+.2f}", share.title, share.remark) for figure, share in figures]


def rounded(shares: list[float]) -> list[float]:
    """To hundredths, as running totals, so that they still add up to the score as it is shown."""
    return [round(round(after, 2) - round(before, 2), 2) for before, after in pairwise(accumulate(shares, initial=0.0))]


def _side_lines(side: Side) -> list[str]:
    group = f"in a group of {side.group_size:,}: {'; '.join(side.group_names)}" if side.group_size > 1 else "alone"
    return [
        f"  {side.mention_id}  {side.name or '(no name)'}  ({side.entity_id}, confidence {side.confidence:.2f})",
        clipped(f"  {' ' * len(side.mention_id)}  {group}", WIDTH),
    ]


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False, break_long_words=False)
