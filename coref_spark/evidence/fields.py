"""Which fields a mention has, given its columns and the settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coref_spark.columns.column import Column
from coref_spark.columns.kinds import KINDS
from coref_spark.errors import InputError
from coref_spark.evidence.channels import FIELD_CHANNEL, LEVELS, Channels, Span
from coref_spark.settings.method import FeatureSettings
from coref_spark.settings.vectors import AUTO, VectorSettings
from coref_spark.tables.headers import STANDARD

UNBOUNDED = 1 << 40
MOST_VALUES = 6
"""A folded subtree keeps at most this many values of one column."""
# For each standard column: the family of evidence, the field's kind, and its suffix.
_STANDARD_FIELDS = {
    "name": [("name_words", "name_words", ":words")],
    "context": [("words", "context", ""), ("near", "context_near", ":near")],
    "document": [
        ("words", "document", ""),
        ("near", "document_near", ":near"),
        ("names_around", "capitals", ":capitals"),
    ],
    "doc_id": [("same_document", "doc_id", ""), ("names_around", "around", ":names")],
}
_ROW_FIELDS = ("row_words", "row_grams", "row_codes")
_IN_ROW = ("text", "category")
_LONG = ("document", "document_near")
_SPELLED = ("value", "name_grams", "grams", *_ROW_FIELDS)
_COUNTED = (*_LONG, *_SPELLED, "capitals", "context", "context_near", "name_words", "text", "list", "category")
_BAG_SIZES = {**dict.fromkeys(_LONG, 4), "around": 0.5, "row_grams": 2, "grams": 1.5, "linked": 16}
"""As multiples of `features.bag_size`."""
EDGE_FIELDS = ("adjacent", "adjacent_names", "linked", "same_as")
"""The bags that edges give: neighbours by entity and by name, the edges themselves, and those that name an alias."""
_RULES = ("apart", "soft", "agree", "label", "label_share")
MIRRORED = ("aliases",)
"""The kinds of evidence in which a token matches the one that differs from it in the lowest bit."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    column: Column | None = None
    derivation: str = ""
    """For a vector that is made from the column's text: `topics` or `embedding`."""
    others: tuple[Column, ...] = ()
    """Any more columns that it is made of."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column, *self.others) if self.column else ()

    @property
    def is_counted(self) -> bool:
        """Whether its terms are weighted by how rare they are."""
        return self.kind in _COUNTED

    @property
    def vocabulary(self) -> str:
        """Fields that read one column's words share its terms and their counts."""
        return self.column.name if self.column and self.kind not in _SPELLED else f"{self.name}/{self.kind}"


@dataclass(frozen=True)
class Layout:
    """Field 0 is the names. Values and bags follow; then `apart`, `soft`, edges, agreeing columns and labels."""

    fields: tuple[Field, ...]
    settings: FeatureSettings
    name_kind: str = "name"
    """The kind of the one column that stands for the name, if there is such a column."""

    def __len__(self) -> int:
        return len(self.fields)

    @property
    def evidence(self) -> tuple[Field, ...]:
        return self.fields[1 : self.find("apart")]

    @cached_property
    def channels(self) -> Channels:
        kinds, first = [field.kind for field in self.fields], FIELD_CHANNEL + 1
        bags, apart = first + kinds.count("value"), FIELD_CHANNEL + self.find("apart")
        agree = apart + 2 + sum(map(kinds.count, EDGE_FIELDS))
        label, levels = agree + kinds.count("agree"), FIELD_CHANNEL + len(self)
        return Channels(
            names=Span(0, first),
            values=Span(first, bags),
            bags=Span(bags, apart),
            mirrored=Span(apart - sum(map(kinds.count, MIRRORED)), apart + 2),
            apart=apart,
            soft=apart + 1,
            agree=Span(agree, label),
            label=label,
            levels=levels,
            total=levels + (bags - first) * len(LEVELS),
            document=FIELD_CHANNEL + self.find("doc_id") if "doc_id" in kinds else 0,
        )

    def find(self, kind: str) -> int:
        """The first field of a kind, or -1."""
        return next((index for index, field in enumerate(self.fields) if field.kind == kind), -1)

    def only(self, *kinds: str) -> "Layout":
        """For reading no more than the names and the fields of these kinds."""
        kept = tuple(field for field in self.fields if field.kind in ("names", *kinds, "apart"))
        return Layout(kept, FeatureSettings(hash_bits=self.settings.hash_bits), self.name_kind)

    def limit(self, field: Field) -> int:
        """The most tokens that one mention keeps."""
        if field.kind in _RULES or field.kind == "vector" or not self.settings.bag_size:
            return UNBOUNDED
        return int(self.settings.bag_size * _BAG_SIZES.get(field.kind, 1))

    def summary_limits(self) -> np.ndarray:
        """The most names, and the most tokens or values in each field, that a folded subtree keeps."""
        names, values = (self.settings.names, MOST_VALUES) if self.settings.bag_size else (UNBOUNDED, UNBOUNDED)
        growth = self.settings.summary_growth
        return np.array([names, *(values if f.kind == "value" else self.limit(f) * growth for f in self.fields[1:])])


def lay_out(columns: tuple[Column, ...], settings: FeatureSettings, labelled: bool = False) -> Layout:
    by_name = {column.name: column for column in sorted(columns, key=lambda column: (column.rank, column.name))}
    if missing := [name for name in (*settings.distinct, *settings.agree) if name not in by_name]:
        raise InputError(
            f"features.distinct or features.agree names the column {missing[0]!r}, which the input lacks. "
            f"Its columns are {', '.join(by_name)}."
        )
    evidence = [field for column in by_name.values() for field in _fields_of(column, settings)]
    evidence += _across_columns(by_name, settings) if settings.spelling else []
    evidence += _derived(list(by_name.values()), settings.vectors)
    evidence.sort(key=lambda field: (field.kind != "value", field.kind in MIRRORED))
    fields = [Field("name", "names", by_name["name"]), *evidence, Field("apart", "apart"), Field("soft", "soft")]
    fields += [Field(kind, kind) for kind in EDGE_FIELDS if settings.edges]
    fields += [Field(f"{name}:agree", "agree", by_name[name]) for name in settings.agree]
    fields += [Field(kind, kind) for kind in ("label", "label_share") if labelled]
    sources = [by_name[part].kind for part in by_name["name"].parts if part in by_name]
    return Layout(tuple(fields), settings, sources[0] if len(sources) == 1 else "name")


def _fields_of(column: Column, settings: FeatureSettings) -> Iterator[Field]:
    kind, families = KINDS[column.kind], {*settings.evidence, *["name_words"] * settings.spelling}
    for family, field_kind, suffix in _STANDARD_FIELDS.get(column.kind, []):
        if family in families:
            yield Field(column.name + suffix, field_kind, column)
    if column.kind == "name" and settings.spelling:
        yield from (Field("name:grams", "name_grams", column), Field("name:value", "value", column))
    if column.kind == "entity_type" and "type" in families:
        yield Field(column.name, "value" if settings.spelling else "entity_type", column)
    if column.name in STANDARD or "columns" not in families:
        return
    in_levels = settings.spelling and kind.spells is not None
    if kind.bag and not (in_levels and kind.bag == "category"):
        yield Field(column.name, kind.bag, column)
    if in_levels:
        yield Field(column.name + ":value" * (kind.bag not in (None, "category")), "value", column)
    if settings.spelling and kind.bag == "text":
        yield Field(f"{column.name}:grams", "grams", column)


def _across_columns(columns: dict[str, Column], settings: FeatureSettings) -> list[Field]:
    """The whole row as one text, in which it does not matter which cell a value stands in; and the other names."""
    name, fields = columns["name"], []
    cells = [column for column in columns.values() if column.name not in STANDARD and KINDS[column.kind].bag in _IN_ROW]
    cells = [column for column in cells if column.name not in settings.supports]
    # The columns of a mention describe its document, and mixed with the name they would count as a likeness of names.
    is_record = not {"doc_id", "context"} <= columns.keys() if settings.whole_row is None else settings.whole_row
    if cells and is_record and "columns" in settings.evidence:
        first, *others = [column for column in (name, *cells) if not column.parts] or cells
        fields += [Field(kind.replace("_", ":"), kind, first, others=tuple(others)) for kind in _ROW_FIELDS]
    if sources := tuple(column for column in columns.values() if column.kind in ("aliases", "context")):
        fields.append(Field("name:aliases", "aliases", name, others=sources))
    return fields


def _derived(columns: list[Column], settings: VectorSettings) -> list[Field]:
    """From the columns that are named, or else from those of the first kind that the input has."""
    fields, bags = [], {column: KINDS[column.kind].bag or column.kind for column in columns}
    embedded = settings.embedding_columns or ("name",) * (settings.embedding_model == AUTO)
    for derivation, wanted, names, kinds in (
        ("topics", settings.topics, settings.topic_columns, ("document", "context", "text")),
        ("embedding", settings.embedding_model, embedded, ("context", "document", "text", "name")),
    ):
        named = [column for column in columns if column.name in names and bags[column] in kinds]
        usual = next(filter(None, ([column for column in columns if bags[column] == kind] for kind in kinds)), [])
        sources = (named if names else usual) if wanted else []
        fields += [Field(f"{column.name}:{derivation}", "vector", column, derivation) for column in sources]
    return fields
