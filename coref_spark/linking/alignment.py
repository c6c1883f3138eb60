"""Which columns of two tables hold the same thing: as the user says, then by header, then by kind and content."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, product
from operator import itemgetter
from typing import NamedTuple

from coref_spark.errors import InputError
from coref_spark.linking.likeness import Contents, likeness
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import header_words, plain

Names = tuple[str, ...]
_THRESHOLD = _HINT = 0.25
"""The likeness at which two columns are lined up. Each hint from their kinds or headers is worth as much."""
_GROWTH = 1.1
"""How much more alike two columns must become for a further one to be read as part of either."""
_BY_HEADER_ALONE = ("aliases", "doc_id", "entity_type", "entity_id")
_DISTINCTIVE_KINDS = ("email", "phone", "postcode", "address", "given_name", "family_name", "person", "organisation")
_NAME_PARTS = ("given_name", "family_name")
_NEVER_PARTS = (*_BY_HEADER_ALONE, "context", "document", "list", "date", "vector", "ignored")
_VAGUE_WORDS = {"name", "id", "no", "number", "code", "date", "of", "the"}


class Pair(NamedTuple):
    """Columns of each table that hold the same thing. Several are read as one; an empty side blocks a match."""

    left: Names
    right: Names
    reason: str


def given_pair(left: Contents, right: Contents, one: str, other: str) -> Pair:
    """The pair that `--match one=other` names."""
    option = f"--match {one}={other}"
    return Pair(_named(left, one, option), _named(right, other, option), "given")


def _named(table: Contents, text: str, option: str) -> Names:
    """A header may itself contain a plus."""
    origin = table.mentions.origin
    columns = {name: name for name in table.columns} | {table.headers.get(name, name): name for name in table.columns}
    whole, names = _find(text, columns), []
    for header in [whole] if whole else filter(None, map(str.strip, text.split("+"))):
        if (found := _find(header, columns)) is None:
            raise InputError(
                f'{origin}: no column of evidence "{header}", which {option} names. '
                f'The nearest is "{nearest(header, list(columns))}".'
            )
        names.append(columns[found])
    return tuple(names)


def _find(header: str, columns: Collection[str]) -> str | None:
    return header if header in columns else next((name for name in columns if plain(name) == plain(header)), None)


def align(left: Contents, right: Contents, given: Sequence[Pair]) -> list[Pair]:
    pairs = list(given)
    for table, named in ((left, [pair.left for pair in given]), (right, [pair.right for pair in given])):
        for name, times in Counter(chain(*named)).most_common(1):
            if times > 1:
                header = table.headers.get(name, name)
                raise InputError(f'{table.mentions.origin}: --match names "{header}" twice. Keep one.')
    lefts, rights = _unpaired(left, right, pairs)
    by_header = {plain(name): name for name in rights}
    pairs += [Pair((one,), (by_header.pop(plain(one)),), "header") for one in lefts if plain(one) in by_header]
    pairs += _names(left, right, pairs)
    pairs += _by_content(left, right, pairs)
    for at in range(len(given), len(pairs)):
        while grown := _grown(left, right, pairs[at], pairs):
            pairs[at] = grown
    return [pair for pair in pairs if pair.left and pair.right]


def _unpaired(left: Contents, right: Contents, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    lefts, rights = ({name for pair in pairs for name in pair[side]} for side in (0, 1))
    return [name for name in left.columns if name not in lefts], [name for name in right.columns if name not in rights]


def _names(left: Contents, right: Contents, pairs: Sequence[Pair]) -> list[Pair]:
    """Pairs a whole name with its parts, even if they share no word: a watch list may have no hit."""
    lefts, rights = _unpaired(left, right, pairs)
    kinds = sorted(([table.columns[name].kind for name in table.name] for table in (left, right)), key=len)
    whole_and_parts = kinds[0] in (["name"], ["person"]) and set(kinds[1]) == set(_NAME_PARTS)
    free = set(left.name) <= set(lefts) and set(right.name) <= set(rights)
    return [Pair(left.name, right.name, "kind")] if whole_and_parts and free else []


def _by_content(left: Contents, right: Contents, pairs: Sequence[Pair]) -> list[Pair]:
    """The best pairs are taken first, so that no clear one is broken up for two doubtful ones."""
    lefts, rights = (
        sorted((name for name in names if table.columns[name].kind not in (*_BY_HEADER_ALONE, "ignored")), key=plain)
        for table, names in zip((left, right), _unpaired(left, right, pairs), strict=True)
    )
    scored = [(_score(left, one, right, other), one, other) for one, other in product(lefts, rights)]
    found = []
    for (score, reason), one, other in sorted(scored, key=lambda entry: -entry[0][0]):
        if score >= _THRESHOLD and one in lefts and other in rights:
            found.append(Pair((one,), (other,), reason))
            lefts.remove(one)
            rights.remove(other)
    return found


def _score(left: Contents, one: str, right: Contents, other: str) -> tuple[float, str]:
    kinds, content = {left.columns[one].kind, right.columns[other].kind}, likeness(left, [one], right, [other])
    if (len(kinds) > 1 and kinds & {"date", "vector"}) or (kinds == {"vector"} and not content):
        return 0.0, ""
    both_names = (left.name, right.name) == ((one,), (other,))
    named_alike = both_names and (content > 0 or kinds <= {"name", "person", "organisation"})
    by_kind = named_alike or (len(kinds) == 1 and kinds <= set(_DISTINCTIVE_KINDS))
    shared = set(header_words(one).split()) & set(header_words(other).split()) - _VAGUE_WORDS
    by_header = content > 0 and any(len(word) > 2 for word in shared)
    reason = "content" if content >= _THRESHOLD else "kind" if by_kind else "header and content"
    return content + _HINT * (by_kind + by_header), reason


def _grown(left: Contents, right: Contents, pair: Pair, pairs: Sequence[Pair]) -> Pair | None:
    """The pair with one more column on one side, as `street` and `town` make up an `address`, if that fits better."""
    scored = [(likeness(left, wider.left, right, wider.right), wider) for wider in _wider(left, right, pair, pairs)]
    best, wider = max(scored, key=itemgetter(0), default=(0.0, None))
    return wider if best >= max(_THRESHOLD, _GROWTH * likeness(left, pair.left, right, pair.right)) else None


def _wider(left: Contents, right: Contents, pair: Pair, pairs: Sequence[Pair]) -> Iterator[Pair]:
    for side, (table, free) in enumerate(zip((left, right), _unpaired(left, right, pairs), strict=True)):
        own, whole = (pair.left, pair.right) if side == 0 else (pair.right, pair.left)
        if len(whole) == 1 and not any(table.columns[name].kind in _NEVER_PARTS for name in own):
            for name in free:
                if table.columns[name].kind not in _NEVER_PARTS:
                    parts = table.in_reading_order([*own, name])
                    yield Pair(parts, whole, "content") if side == 0 else Pair(whole, parts, "content")
