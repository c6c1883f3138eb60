"""Real texts in which some people are made to share a name, while the rest of the text stays as it was."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from fitting.generators import pools
from fitting.generators.chance import Chance
from fitting.generators.population import Population

_FULL_NAME = r"[A-Z][a-z]+ [A-Z][a-z]+"
_CAPITALISED = re.compile(r"(?<=[a-z,;] )[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+){0,2}\b(?! [A-Z])")
_TEXTS = ("context", "document")


def with_other_namesakes(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Entities take each other's names or get their own, so that only the evidence says how many bear one name."""
    way = rng.choice(["kept", "shared", "own"], p=[0.35, 0.35, 0.3])
    if way == "kept":
        return table
    rows = table.filter(table["entity_id"].is_valid()).to_pandas()
    entities, people = pd.factorize(rows.entity_id)[0], Population(Chance(int(rng.integers(1 << 30))))
    count = max(1, round((entities.max() + 1) / (rng.uniform(3, 25) if way == "shared" else rng.uniform(0.5, 2))))
    pool = people.lookalikes(count) if rng.random() < 0.5 else [people.full_name() for _ in range(count)]
    names = np.array(pool)[rng.integers(count, size=entities.max() + 1)][entities]
    for column in set(_TEXTS) & set(rows):
        texts = zip(rows[column].fillna(""), rows.name, names, strict=True)
        rows[column] = [text.replace(old, new).replace(old.split()[-1], new.split()[-1]) for text, old, new in texts]
    return pa.Table.from_pandas(rows.assign(name=names), preserve_index=False)


def conflated(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Up to half of the people in running text get one of a few common names, or only its surname.

    These are the pseudo-names of Mann and Yarowsky (2003). A name is given to one person at most in each document.
    """
    rows, chance, pool = table.to_pandas(), Chance(int(rng.integers(1 << 30))), pools.names("en_US")
    documents = rows.get("doc_id", rows.mention_id)
    full = rows[rows.entity_id.notna() & rows.name.str.fullmatch(_FULL_NAME)].drop_duplicates("entity_id")
    full = full[full.name.str.split().str[0].isin([*pool.male, *pool.female])]
    common = [(chance.zipf(pool.male[:30]), chance.zipf(pool.surnames[:30])) for _ in range(1 + len(full) // 60)]
    taken: set[tuple[str, str]] = set()
    for entity, name in full.sample(frac=rng.uniform(0.15, 0.5), random_state=rng)[["entity_id", "name"]].to_numpy():
        (given, surname), own = chance.choice(common), rows.entity_id == entity
        if taken.isdisjoint(places := {(surname, document) for document in documents[own]}):
            taken |= places
            words = zip(name.split(), (given if chance.maybe(0.75) else chance.zipf(pool.male), surname), strict=True)
            changed = {rf"\b{old}\b": new for old, new in words}
            rows.loc[own, "name"] = rows.name[own].replace(changed, regex=True)
            for column in set(_TEXTS) & set(rows):
                around = documents.isin(documents[own])
                rows.loc[around, column] = rows[column][around].replace(changed, regex=True)
    return _typed(rows, rng)


def among_their_names(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Documents about a few namesakes, with their capitalised words as mentions too, as `extract` would find them.

    A namesake's surname is his own within his document. Any other name is taken for one entity, and is left out if it
    is part of a longer one, since nothing says whether it means that.
    """
    rows = table.filter(table["entity_id"].is_valid()).to_pandas()
    rows = rows[rows.name.isin(rng.choice(rows.name, rng.integers(1, 4)))][:150]
    found = []
    for row in rows.itertuples():
        text, surname = (row.document or "")[:5000], row.name.split()[-1]
        found.append((row.name, row.entity_id, row.doc_id, row.context, text))
        for match in list(_CAPITALISED.finditer(text))[:40]:
            entity = row.entity_id if match[0] in (row.name, surname) else f"named {match[0]}"
            context = text[max(match.start() - 150, 0) : match.end() + 150]
            found.append((match[0], entity, row.doc_id, context, text))
    mentions = pd.DataFrame(found, columns=["name", "entity_id", "doc_id", *_TEXTS])
    words = [name.split() for name in mentions.name.unique()]
    parts = {" ".join(part) for own in words if len(own) > 1 for part in (*zip(own), own[1:], own[:-1])}
    mentions = mentions[~(mentions.name.isin(parts) & mentions.entity_id.str.startswith("named "))]
    return _typed(mentions.assign(mention_id="m" + mentions.index.astype(str)), rng)


def _typed(rows: pd.DataFrame, rng: np.random.Generator) -> pa.Table:
    """Mostly with types, as a tagger gives them. An entity with a known given name is a person; others are drawn."""
    if "entity_type" not in rows and rng.random() < 0.7:
        pool, entities = pools.names("en_US"), pd.factorize(rows.entity_id, use_na_sentinel=False)[0]
        is_person = rows.name.str.split().str[0].isin([*pool.male, *pool.female]).groupby(entities).transform("any")
        drawn = rng.choice(["ORG", "ORG", "LOC", "LOC", "MISC", "PER"], entities.max() + 1)[entities]
        rows = rows.assign(entity_type=np.where(is_person, "PER", drawn))
    return pa.Table.from_pandas(rows, preserve_index=False)
