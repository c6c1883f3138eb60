"""Names of different things that differ in one word, number or letter. Each list holds the mentions of one thing."""

from fitting.generators import pools
from fitting.generators.chance import Chance, listed
from fitting.generators.notations import LEGAL_FORMS, ROMAN, written_code
from fitting.generators.population import QUALIFIERS, TRADES
from fitting.generators.text.referents import BODIES, SECTORS
from fitting.generators.words import proper

CONTRASTS = [
    listed(words, "/")
    for words in listed("""North/South/East/West, Upper/Lower, Eastern/Western, Northern/Southern, Old/New, Inner/Outer,
    Men's/Women's, Junior/Senior, Greater/Lesser, Import/Export, Public/Private, Urban/Rural, Boys/Girls""")
]
INSTITUTIONS = listed("""High School, County Council, Rowing Club, Medical Centre, Credit Union, Building Society,
    Power Station, Police Department, Chamber of Commerce, Housing Association, School District, Community College""")
NUMBERED = listed("""{word} {trade} Fund {n}, {word} Partners {n}, Terminal {n}, Building {n}, Phase {n} Trial,
    Platform {n}, Article {n}, {word} {n}, District {n}, {word} Reactor {n}, Room {n}, Schedule {n}, King {given} {n},
    {word} Line {n}, Pier {n}, Unit {n}, {word} Mission {n}, Protocol {n}, Type {n} {noun}, Route {n}""")
DATED = listed("""{n} {sector} Report, {word} Cup {n}, {n} {word} Festival, Budget {n}, {sector} Act {n},
    {n} Annual Meeting, {n} General Election, {word} Expo {n}, {n} {noun} Review""")
RANKED = listed("{n} Infantry Division, {n} Avenue, {n} {sector} Congress, {n} Circuit Court, {n} Battle of {word}")
ORDINALS = (listed("First, Second, Third, Fourth, Fifth"), listed("1st, 2nd, 3rd, 4th, 5th, 11th, 12th, 21st"))
EDITIONS = listed("Pro, Max, Mini, Plus, Lite, Ultra, XL, SE, Air, Sport, S, Mark II")


def _repeated(rng: Chance, name: str, *others: str) -> list[str]:
    return [name] + [rng.one(name, name, name, *others) for _ in range(rng.one(0, 1, 1, 1, 1, 1, 2))]


def series_one_word_apart(rng: Chance) -> list[list[str]]:
    word, tail = proper(rng), rng.one(rng.choice(INSTITUTIONS), f"{rng.choice(SECTORS)} {rng.choice(BODIES)}")
    nouns = [noun.title() for noun in rng.sample(pools.english("noun"), 2)]
    pattern, words = rng.one(
        (f"{{}} {word} {tail}", rng.choice(CONTRASTS)),
        (f"{word} {{}} {tail}", rng.choice(CONTRASTS)),
        (f"{{}} {tail}", [word, proper(rng), proper(rng)]),
        (f"{{}} {tail}", [word, proper(rng)[:4] + word[-4:]]),
        (f"{rng.choice(QUALIFIERS)} {{}} {tail}", nouns),
        (f"{word} {{}} {rng.choice(BODIES)}", SECTORS),
        (f"{rng.choice(QUALIFIERS)} {rng.choice(BODIES)} of {{}} {rng.choice(TRADES)}", SECTORS),
        (f"{word} {rng.choice(SECTORS)} {{}}", BODIES),
    )
    names = dict.fromkeys(pattern.format(it) for it in rng.some(words, 2, rng.one(2, 2, 3)))
    return [_repeated(rng, name, rng.one(f"The {name}", f"{name} {rng.zipf(LEGAL_FORMS)[0]}")) for name in names]


def numbered_series(rng: Chance) -> list[list[str]]:
    start, year, major = rng.scale(1, 400), rng.randint(1950, 2024), rng.randint(1, 9)
    minor = major % 9 + 1
    patterns, numbers = rng.one(
        (NUMBERED, range(start, start + 3)),
        (NUMBERED, (start, f"{start}{rng.code('#')}", f"{start}{rng.choice('AB')}")),
        (NUMBERED, ROMAN[(at := rng.randrange(8)) : at + 3]),
        (NUMBERED, ROMAN[:4]),
        (NUMBERED, rng.one("ABCD", listed("One, Two, Three"))),
        (DATED, range(year, year + 3)),
        (DATED, range(year, year + 9, 4)),
        (RANKED, rng.choice(ORDINALS)),
        (("{word} {n}", "{word} v{n}", "Section {n}"), (f"{major}.{minor}", f"{minor}.{major}", f"{major}.{minor}.1")),
    )
    parts = {"word": proper(rng), "trade": rng.choice(TRADES), "sector": rng.choice(SECTORS)}
    parts |= {"noun": rng.choice(pools.english("noun")).title(), "given": rng.choice(pools.names("en_GB").male)}
    pattern = rng.choice(patterns)
    names = [pattern.format(n=number, **parts) for number in rng.some(numbers, 2, rng.one(2, 2, 3))]
    return [_repeated(rng, name, name.lower()) for name in names]


def product_series(rng: Chance) -> list[list[str]]:
    brand, number = proper(rng), rng.randint(2, 30)
    if rng.maybe(0.45):
        stem = rng.one("", "", f"{brand} ") + rng.code(rng.one("???-###", "??-##", "??-?##", "?-###", "??-###-"))
        endings = rng.sample("0123456789" if rng.maybe(0.7) and stem[-1] != "-" else "ABDEKSTX", 2)
        return [
            [written_code(stem + ending, separator) for separator in rng.some(["", "", "-", "-", " ", "/"], 2, 3)]
            for ending in endings
        ]
    one, other = rng.sample(EDITIONS, 2)
    names = rng.one(
        [f"{brand} {number}", f"{brand} {number} {one}"],
        [f"{brand} {number} {one}", f"{brand} {number} {other}"],
        [f"{brand} {one}", f"{brand} {other}"],
        [f"{brand} {number}", f"{brand} {number + 1}"],
        [f"{brand} {number}", f"{brand} {number}{rng.choice('seiX')}"],
        [
            f"{brand} {word} {letter}"
            for word in [rng.one("Model", "Series", "Type")]
            for letter in rng.sample("BESXYZ", 2)
        ],
        [f"{brand} {one} {size}" for size in rng.one(("64GB", "128GB"), ("13", "15"), ("500", "550"))],
    )
    return [_repeated(rng, name, name.lower()) for name in names]
