"""What happens to a value when people and machines copy it."""

import re
from collections.abc import Callable

from anyascii import anyascii

from fitting.generators import pools
from fitting.generators.chance import Chance, listed

Error = Callable[[Chance, str], str]


def _both_ways(text: str) -> list[tuple[str, str]]:
    pairs = [tuple(pair.split()) for pair in listed(text)]
    return [*pairs, *(pair[::-1] for pair in pairs)]


KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "1234567890")
NEIGHBOURS = {key: row[max(0, at - 1) : at] + row[at + 1 : at + 2] for row in KEYBOARD for at, key in enumerate(row)}
LOOKS = _both_ways("m rn, l 1, o 0, s 5, d cl, e c, h b, i l, g q, u v, B 8, w vv, n ri")
SOUNDS = _both_ways("ph f, ck k, c k, ie y, i y, ee ea, s z, ll l, nn n, tt t, son sen, ou ow, ei ie, th t, v w, er ar")
SHORT = dict(
    pair.split()
    for pair in listed("""street st, road rd, avenue ave, lane ln, drive dr, court ct, place pl, boulevard blvd,
    crescent cres, terrace ter, north n, west w, south s, east e, saint st, international intl, national natl,
    university univ, institute inst, department dept, technology tech, center ctr, services svcs, and &,
    manufacturing mfg, brothers bros, association assn, laboratory lab, engineering eng, management mgmt, systems sys,
    journal j, conference conf, proceedings proc, transactions trans, symposium symp, elementary elem, academy acad,
    community comm, development dev, professional pro, edition ed, black blk, white wht, wireless wl, science sci""")
)


def typo(rng: Chance, text: str) -> str:
    if len(text) < 3:
        return text
    at = rng.randrange(0 if rng.maybe(0.3) else 1, len(text) - 1)
    head, key, tail = text[:at], text[at], text[at + 1 :]
    near = rng.choice(NEIGHBOURS.get(key.lower(), "e"))
    return head + rng.one(tail, near + tail, near + tail, key + near + tail, tail[0] + key + tail[1:], f"{key} {tail}")


def _substituted(rng: Chance, text: str, pairs: list[tuple[str, str]]) -> str:
    possible = [pair for pair in pairs if pair[0] in text]
    return text.replace(*rng.choice(possible), 1) if possible else typo(rng, text)


def misread(rng: Chance, text: str) -> str:
    return _substituted(rng, text, LOOKS)


def misheard(rng: Chance, text: str) -> str:
    return _substituted(rng, text, SOUNDS)


def wrong_digit(rng: Chance, text: str) -> str:
    places = [at for at, mark in enumerate(text) if mark.isdigit()]
    if not places:
        return text
    at = rng.choice(places)
    if at + 1 in places and rng.maybe(0.3):
        return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text[:at] + rng.code("#") + text[at + 1 :]


def cut_short(rng: Chance, text: str) -> str:
    return text[: max(4, int(len(text) * rng.uniform(0.6, 0.95)))].strip()


def word_dropped(rng: Chance, text: str) -> str:
    words = text.split()
    if len(words) > 2:
        del words[rng.randrange(1, len(words))]
    return " ".join(words)


def unaccented(rng: Chance, text: str) -> str:
    return anyascii(text.translate({228: "ae", 246: "oe", 252: "ue"}) if rng.maybe(0.4) else text)


def initial(rng: Chance, text: str) -> str:
    return text[:1] + rng.one("", ".")


def nickname(rng: Chance, given: str) -> str:
    return rng.choice(pools.nicknames(given) or [given])


def abbreviated(rng: Chance, text: str) -> str:
    dot = rng.one("", ".")
    words = [SHORT[word.lower()].title() + dot if word.lower() in SHORT else word for word in text.split()]
    return " ".join(words).replace("&.", "&").replace("straße", "str.")


def unpunctuated(rng: Chance, text: str) -> str:
    return " ".join(re.sub(r"[^\w\s]", rng.one("", " "), text).split())


def wrong_date(rng: Chance, date: str) -> str:
    year, month, day = date.split("-")
    if int(day) <= 12 and rng.maybe(0.5):
        return f"{year}-{day}-{month}"
    return rng.one(
        f"{int(year) + rng.one(-10, -1, 1, 2)}-{month}-{day}",
        f"{year[:3]}{rng.code('#')}-{month}-{day}",
        f"{year}-{rng.randint(1, 12):02}-{day}",
        f"{year}-{month}-{rng.randint(1, 28):02}",
        f"{year}-01-01",
    )


SPELLING = (typo, typo, typo, misread, misheard, unaccented)
PHRASING = (*SPELLING, cut_short, word_dropped, abbreviated, unpunctuated)
