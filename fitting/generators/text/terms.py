"""Abstracts with technical terms: plurals, reworded forms, numbered types, and abbreviations that the text defines."""

from typing import NamedTuple

from fitting.generators import pools
from fitting.generators.chance import Chance, listed
from fitting.generators.notations import ROMAN
from fitting.generators.rows import Entity, row_count
from fitting.generators.text.documents import Documents, Mention
from fitting.generators.words import acronym, capitalised, coined, plural, proper, topic

MEDICAL_HEADS = [
    listed(synonyms, "/")
    for synonyms in listed("""disease/disorder, syndrome/disease, deficiency/defect, cancer/carcinoma/tumor, dystrophy,
    infection, atrophy/degeneration, failure/insufficiency, lesion, anemia, dysplasia, injury/damage, palsy""")
]
TECHNICAL_HEADS = [
    listed(synonyms, "/")
    for synonyms in listed("""network/net, algorithm/method, model, protocol, analysis, filter, transform, estimator,
    spectroscopy/spectrometry, process, circuit, coding/encoding, reactor, polymer""")
]
MEDICAL_MODIFIERS = listed("""chronic, acute, hereditary, congenital, renal, hepatic, cardiac, juvenile, muscular,
    pulmonary, spinal, ovarian, cerebral, retinal, progressive, primary, gastric, autoimmune, neonatal, vascular""")
ENDINGS = listed("itis, osis, emia, opathy, oma, uria, ase, ine, ation, ography")


class Term(NamedTuple):
    name: str
    variants: list[str]
    abbreviation: str
    own_words: list[str]


def _term(rng: Chance, heads: list[tuple[str, ...]], modifiers: list[str]) -> Term:
    head, stem = rng.zipf(heads, 4), coined(rng, 2)
    match rng.randrange(5):
        case 0:
            name = stem + rng.choice(ENDINGS)
            variants, abbreviation = [plural(name), name[:-2] + "ic", name.replace("e", "ae", 1)], ""
        case 1:
            eponym = rng.one(proper(rng), f"{proper(rng)}-{proper(rng)}")
            name = f"{eponym} {head[0]}"
            variants = [f"{eponym}'s {head[0]}", f"{eponym} {head[-1]}", name.replace("-", " ")]
            abbreviation = acronym(name)
        case _:
            words = rng.some(modifiers, 1, 2) + ([stem + rng.one("al", "ic", "ar")] if rng.maybe(0.6) else [])
            front = " ".join(words)
            name = f"{front} {head[0]}"
            variants = [plural(name), f"{front} {rng.choice(head)}", name.replace(" ", "-", 1), f"{head[0]}, {front}"]
            abbreviation = acronym(name) if rng.maybe(0.8) else acronym(name) + rng.choice(stem).upper()
    return Term(name, variants, abbreviation if rng.maybe(0.75) else "", topic(rng, 10))


def _subtype(rng: Chance, term: Term, modifiers: list[str]) -> Term:
    own_words = term.own_words[:5] + topic(rng, 5)
    if rng.maybe(0.4):
        name = f"{rng.choice(modifiers)} {term.name}"
        return Term(name, [plural(name)], acronym(name), own_words)
    number = rng.one(1, 1, 2, 2, 3, 4)
    variants = [f"type {number} {term.name}", f"{term.name} type {ROMAN[number - 1]}", f"{term.name} {number}"]
    return Term(f"{term.name} type {number}", variants, term.abbreviation and f"{term.abbreviation}{number}", own_words)


def _glossary(rng: Chance, count: int) -> list[Term]:
    medical, subtypes = rng.maybe(0.6), rng.one(0.05, 0.15, 0.3)
    heads, modifiers = (MEDICAL_HEADS, MEDICAL_MODIFIERS) if medical else (TECHNICAL_HEADS, pools.jargon()[:60])
    roots: list[Term] = []
    found: dict[str, Term] = {}
    taken: set[str] = set()
    while len(found) < count:
        if roots and rng.maybe(subtypes):
            term = _subtype(rng, rng.zipf(roots[::-1], 1), modifiers)
        else:
            roots.append(term := _term(rng, heads, modifiers))
        if taken.isdisjoint([term.name, *term.variants]):
            taken.update([term.name, *term.variants])
            found[term.name] = term
    return list(found.values())


def _mentions(rng: Chance, term: Term, times: int, varied: float, cells: dict[str, str]) -> list[Mention]:
    names = [rng.zipf(term.variants) if rng.maybe(varied) else term.name for _ in range(times)]
    names = [capitalised(name) if rng.maybe(0.12) else name for name in names]
    mentions = [Mention(term.name, name, term.own_words, cells) for name in names]
    if term.abbreviation and times > 1 and rng.maybe(0.7):
        short = Mention(term.name, term.abbreviation, term.own_words, cells)
        defining = f"{names[0]} ({term.abbreviation})"
        later = [short if rng.maybe(0.85) else mention for mention in mentions[2:]]
        return [mentions[0]._replace(text=defining), short._replace(text=rng.one("", defining)), *later]
    return mentions


def terms(rng: Chance) -> list[Entity]:
    rows, documents = row_count(rng, 200), Documents(rng, with_ids=rng.maybe(0.75))
    glossary = _glossary(rng, max(4, rows // rng.one(2, 4, 8, 14)))
    subjects, varied, flatness = [topic(rng, 100) for _ in range(8)], rng.uniform(0.05, 0.45), rng.one(1, 4, 20)
    cells = {"entity_type": rng.one("Disease", "term", "CONCEPT")} if rng.maybe(0.4) else {}
    documents.personal, most = rng.uniform(0.02, 0.15), min(rows // 3, rng.one(2, 5, 9))
    while documents.rows < rows:
        main = rng.zipf(range(len(glossary)), flatness)
        mentions = _mentions(rng, glossary[main], rng.randint(1, most), varied, cells)
        for _ in range(rng.randrange(4)):
            other = rng.zipf(glossary, flatness) if rng.maybe(0.6) else glossary[main - rng.randint(1, 2)]
            at = rng.randint(min(2, len(mentions)), len(mentions))
            mentions[at:at] = _mentions(rng, other, rng.one(1, 1, 2), varied, cells)
        documents.add(mentions, subjects[main % len(subjects)])
    return documents.entities()
