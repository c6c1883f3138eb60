"""Labelled tables made from others, so that the fit sees each source under more than one set of traits."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.linking import reference_list
from fitting.generators.chance import Chance
from fitting.generators.errors import typo
from fitting.generators.rows import joined
from fitting.generators.words import proper

_CONSTANTS = {
    "status": ("active", "new", "open"),
    "land": ("UK", "Germany", "United States"),
    "amount": ("0", "9.99", "100"),
    "batch": ("2021-06-01", "B17", "spring import"),
}
_ENDINGS = ("", "", "a", "u", "em", "ie", "om", "y", "ovi", "ou")
_TEXT = (pa.string(), pa.large_string())
_UNTOUCHED = ("mention_id", "entity_id", "source", "doc_id")


def repeated(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """The rows of each entity that has several, many times over. What keeps two rows apart must keep groups apart."""
    entities = pd.factorize(table["entity_id"].to_pandas())[0]
    is_few = np.bincount(entities)[entities] > 1 if len(table) > 50 else True
    rows = np.repeat(np.arange(len(table)), np.where(is_few, rng.integers(1, rng.choice([4, 10, 25]), len(table)), 1))
    ids = pa.array([f"m{number}" for number in rng.permutation(len(rows))])
    return table.take(rows).drop_columns("mention_id").append_column("mention_id", ids)


def as_a_ledger(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """A row for each payment or visit: a few entities recur very often, and mostly as they were written before."""
    rows = _as_one_table(table).filter(table["entity_id"].is_valid())[:1500]
    entities = pd.factorize(rows["entity_id"].to_pandas())[0]
    uses = (rng.pareto(rng.uniform(0.7, 1.5), entities.max() + 1) + 1).clip(max=150)[entities]
    repeats = np.maximum(rng.exponential(uses / np.bincount(entities)[entities]), 1).astype(int)
    rows = rows.take(rng.permutation(np.repeat(np.arange(len(rows)), repeats))[:5000])
    return rows.drop_columns("mention_id").append_column("mention_id", pa.array([f"m{at}" for at in range(len(rows))]))


def names_alone(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    return table.select(["mention_id", "name", "entity_id"])


def with_short_list(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """A watch list: one row of each of a few entities, to be found among all the other rows."""
    labels = table["entity_id"].to_pandas()
    is_listed = ~labels.duplicated() & (rng.random(len(labels)) < rng.uniform(0.02, 0.15))
    sources = pa.array(np.where(is_listed, "list", "mentions"))
    return _as_one_table(table).append_column("source", sources)


def recased(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Some sources write every name in one case."""
    if "name" not in table.column_names or rng.random() > 0.15:
        return table
    recase = pc.utf8_lower if rng.random() < 0.7 else pc.utf8_upper
    return table.set_column(table.column_names.index("name"), "name", recase(table["name"]))


def without_duplicates(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """One row of each labelled entity."""
    labels = table["entity_id"].to_pandas()
    return _as_one_table(table).filter((labels.notna() & ~labels.duplicated()).to_numpy())[:3000]


def as_strings(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Each row written as one string, as in a list of references. Mostly there are no duplicates."""
    table = without_duplicates(table, rng) if rng.random() < 0.75 else _as_one_table(table)
    texts = [joined(*row.values(), by=". ") for row in table.select(_text_columns(table)).to_pylist()]
    return table.select(["mention_id", "entity_id"]).append_column("name", pa.array(texts, pa.string()))[:1500]


def thinned(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Smaller entities. Each keeps a share of its rows, which varies about a mean that the table draws."""
    entities, mean = pd.factorize(table["entity_id"].to_pandas())[0], rng.uniform(0.3, 0.8)
    shares = rng.beta(2 * mean, 2 * (1 - mean), entities.max() + 1)
    return table.filter((entities < 0) | (rng.random(len(table)) < shares[entities]))


def a_few_rows(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Such as a new user tries first: a few rows of a few entities, often with a column that never varies."""
    rows = table.filter(table["entity_id"].is_valid()).take(rng.permutation(len(table) - table["entity_id"].null_count))
    labels = rows["entity_id"].to_pandas()
    chosen = labels.isin(labels.unique()[: rng.integers(2, rng.choice([4, 8, 20]))])
    rows = rows.filter((chosen & (labels.groupby(labels).cumcount() < rng.integers(1, 5))).to_numpy())
    for header, cells in _CONSTANTS.items():
        if header not in rows.column_names and rng.random() < 0.2:
            rows = rows.append_column(header, pa.repeat(str(rng.choice(cells)), len(rows)))
    return rows


def two_small_tables(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """A first try of `link`: a few names on each side, and a column that each side fills in its own way."""
    kept = table.select(["mention_id", _text_columns(table)[0], "entity_id"])
    rows = a_few_rows(kept.rename_columns(["mention_id", "name", "entity_id"]), rng).select(range(3))
    chance = Chance(int(rng.integers(1 << 30)))
    turns = rows["entity_id"].to_pandas().to_frame().groupby("entity_id").cumcount().to_numpy()
    sides = (turns + pd.factorize(rows["entity_id"].to_pandas())[0])[turns < 2] % 2
    patterns = [chance.one("?#", "??-###", "####", f"{proper(chance)} #", f"{proper(chance)} ##") for _ in range(2)]
    rows = rows.filter(turns < 2).append_column("source", pa.array(np.array(["left", "right"])[sides]))
    header = chance.one("note", "bin", "desk", "batch", "group", "label")
    return rows.append_column(header, pa.array([chance.code(patterns[side]) for side in sides]))


def with_reference_list(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Some of the mentions, and a row for each entity of the others, with all its names as aliases."""
    rows = table.select([name for name in table.column_names if name != "aliases"]).to_pandas()[:6000]
    groups = pd.factorize(rows["doc_id" if "doc_id" in rows else "mention_id"])[0]
    is_listed = (rng.random(groups.max() + 2) < rng.uniform(0.4, 0.8))[groups]
    listed = reference_list(rows[is_listed])
    listed = listed.assign(entity_id=listed.mention_id, mention_id="list " + listed.mention_id, source="list")
    return pa.Table.from_pandas(pd.concat([rows[~is_listed], listed]), preserve_index=False)


def degraded(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Cells lose words, gain those of other rows, are mistyped, emptied or written elsewhere, whatever the labels are.

    Its duplicates are then less alike than those of any source, while its strangers stay natural.
    """
    chance, rows = Chance(int(rng.integers(1 << 30))), table.to_pydict()
    columns = _text_columns(table)
    for column in columns:
        others = [word for cell in rows[column] for word in (cell or "").split()]
        empty, lost, gained, mistyped = (chance.rate(most) for most in (0.5, 0.35, 0.5, 0.3))
        for at, words in enumerate((cell or "").split() for cell in rows[column]):
            kept = [word for word in words if len(words) < 2 or not chance.maybe(lost)]
            kept += chance.some(others, 1, len(words)) if len(words) > 2 and chance.maybe(gained) else []
            written = " ".join(typo(chance, word) if chance.maybe(mistyped) else word for word in kept)
            rows[column][at] = None if chance.maybe(empty) else written or None
    host = max(columns, key=lambda column: sum(len(cell or "") for cell in rows[column]))
    for column in chance.some([column for column in columns if column != host], 0, chance.one(0, 1, 3)):
        for at in np.flatnonzero(rng.random(len(table)) < 0.3):
            rows[host][at], rows[column][at] = joined(rows[host][at], rows[column][at]) or None, None
    return pa.table(rows, table.schema)


def in_several_languages(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Each document is in one language. The languages share hardly a word, and their names take endings."""
    chance, rows, count = Chance(int(rng.integers(1 << 30))), table.to_pydict(), rng.choice([1, 2, 6])
    languages = pd.factorize(np.array(rows.get("doc_id", rows["mention_id"])))[0] % count
    alphabets = [str.maketrans(ascii_lowercase, "".join(chance.shuffled(ascii_lowercase))) for _ in range(count)]
    for at, (language, name) in enumerate(zip(languages, list(rows["name"]), strict=True)):
        ending = chance.zipf(_ENDINGS[language:] + _ENDINGS[:language])
        words = [word.rstrip("ae") + ending if len(word) > 3 and ending else word for word in name.split()]
        rows["name"][at] = " ".join(words)
        for column in {"context", "document"} & set(rows):
            pieces = (rows[column][at] or "").split(name)
            rows[column][at] = rows["name"][at].join(piece.translate(alphabets[language]) for piece in pieces)
    return pa.table(rows, table.schema)


def with_crowds(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Groups of entities share their first columns, as under a stock name, or start alike, as a chain's shops do."""
    rows = table.filter(table["entity_id"].is_valid()).to_pandas()
    columns = _text_columns(table)
    entities, is_chain = pd.factorize(rows.entity_id)[0], rng.random() < 0.5
    count, shared = entities.max() + 1, columns[: 1 if is_chain else rng.integers(1, len(columns) // 2 + 2)]
    size = min(rng.choice([4, 12, 40, 120]), max(count // 8, 1))
    crowds = (rng.permutation(count) // size)[entities]
    chosen = (crowds * size < count * rng.uniform(0.05, 0.3)) & (rng.random(len(rows)) < rng.choice([0.5, 0.9, 1]))
    common = rows[shared].groupby(crowds).transform("first")
    written = common + " " + rows[shared].fillna("") if is_chain else common
    rows.loc[chosen, shared] = written[chosen]
    return pa.Table.from_pandas(rows, table.schema, preserve_index=False)


def with_documents(table: pa.Table, rng: np.random.Generator) -> pa.Table:
    """As `extract` would give them. A document's contexts together stand in for its text."""
    rows = table.to_pandas()
    if not {"doc_id", "context"} <= set(rows) or "document" in rows or len(rows) < 3 * rows.doc_id.nunique():
        return table
    texts = rows.context.fillna("").groupby(rows.doc_id).transform(lambda own: " ".join(own.unique())[:4000])
    return table.append_column("document", pa.array(texts, pa.string())) if rng.random() < 0.5 else table


def with_coauthors(rows: pa.Table) -> tuple[pa.Table, pa.Table]:
    """A graph, with an unlabelled node for each co-author, and edges between the authors of one document."""
    own = rows.select(["mention_id", "doc_id", "name", "coauthors"]).to_pandas()
    others = own[["doc_id", "coauthors"]].explode("coauthors").dropna().set_axis(["doc_id", "name"], axis=1)
    others = others.drop_duplicates().merge(own[["doc_id", "name"]], how="left", indicator=True)
    others = others[others.pop("_merge") == "left_only"]
    others["mention_id"] = others["doc_id"] + "/" + others["name"]
    ends = own[["doc_id", "mention_id"]].merge(pd.concat([own, others])[["doc_id", "mention_id"]], on="doc_id")
    edges = ends.drop(columns="doc_id").set_axis(["source", "target"], axis=1).query("source != target")
    added = pa.Table.from_pandas(others, preserve_index=False)
    nodes = pa.concat_tables(
        [rows, added.cast(pa.schema(map(rows.schema.field, added.column_names)))], promote_options="default"
    )
    return nodes, pa.Table.from_pandas(edges, preserve_index=False)


def _as_one_table(table: pa.Table) -> pa.Table:
    return table.select([name for name in table.column_names if name != "source"])


def _text_columns(table: pa.Table) -> list[str]:
    return [it.name for it in table.schema if it.name not in _UNTOUCHED and it.type in _TEXT]
