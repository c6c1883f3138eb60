"""Which bags a mention has, given its columns and the settings."""

from dataclasses import dataclass

import numpy as np

from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds import KINDS
from coref_spark.settings.method import FeatureSettings
from coref_spark.settings.vectors import VectorSettings

UNBOUNDED = 1 << 40

# For each kind of column: the family of evidence, the field's kind, and its suffix.
_FIELDS = {
    "name": [("name_words", "name_words", ":words")],
    "context": [("words", "context", ""), ("near", "context_near", ":near")],
    "document": [
        ("words", "document", ""),
        ("near", "document_near", ":near"),
        ("names_around", "capitals", ":capitals"),
    ],
    "doc_id": [("same_document", "doc_id", ""), ("names_around", "neighbours", ":names")],
    "entity_type": [("type", "entity_type", "")],
    **{name: [("columns", kind.bag, "")] for name, kind in KINDS.items() if kind.bag},
}
_LONG = ("document", "document_near")
_COUNTED = (*_LONG, "capitals", "context", "context_near", "name_words", "text", "list", "category")
_BAG_SIZES = {**dict.fromkeys(_LONG, 4), "neighbours": 0.5}
"""As multiples of `features.bag_size`."""
_RULES = ("apart", "soft", "agree", "label", "label_share")


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    column: Column | None = None
    derivation: str = ""
    """For a vector that is made from the column's text: `topics` or `embedding`."""

    @property
    def is_counted(self) -> bool:
        """Whether its terms are weighted by how rare they are."""
        return self.kind in _COUNTED


@dataclass(frozen=True)
class Layout:
    """Field 0 is the names. Evidence follows; then `apart`, `soft`, the columns that must agree, and any labels."""

    fields: tuple[Field, ...]
    settings: FeatureSettings

    def __len__(self) -> int:
        return len(self.fields)

    @property
    def evidence(self) -> tuple[Field, ...]:
        return self.fields[1 : self.find("apart")]

    def find(self, kind: str) -> int:
        """The first field of a kind, or -1."""
        return next((index for index, field in enumerate(self.fields) if field.kind == kind), -1)

    def limit(self, field: Field) -> int:
        """The most tokens that one mention keeps."""
        if field.kind in _RULES or field.kind == "vector" or not self.settings.bag_size:
            return UNBOUNDED
        return int(self.settings.bag_size * _BAG_SIZES.get(field.kind, 1))

    def summary_limits(self) -> np.ndarray:
        """The most names, and the most tokens in each bag, that a folded subtree keeps."""
        names = self.settings.names if self.settings.bag_size else UNBOUNDED
        return np.array([names, *(self.limit(field) * self.settings.summary_growth for field in self.fields[1:])])


def lay_out(columns: tuple[Column, ...], settings: FeatureSettings, labelled: bool = False) -> Layout:
    by_name = {column.name: column for column in columns}
    if missing := [name for name in (*settings.distinct, *settings.agree) if name not in by_name]:
        raise InputError(
            f"features.distinct or features.agree names the column {missing[0]!r}, which the input lacks. "
            f"Its columns are {', '.join(by_name)}."
        )
    fields = [Field("name", "names", by_name["name"])]
    for column in sorted(columns, key=lambda column: column.name):
        wanted = [entry for entry in _FIELDS.get(column.kind, []) if entry[0] in settings.evidence]
        fields += [Field(column.name + suffix, kind, column) for _, kind, suffix in wanted]
    fields += _derived(sorted(columns, key=lambda column: column.name), settings.vectors)
    fields += [Field(kind, kind) for kind in ("apart", "soft")]
    fields += [Field(f"{name}:agree", "agree", by_name[name]) for name in settings.agree]
    fields += [Field(kind, kind) for kind in ("label", "label_share") if labelled]
    return Layout(tuple(fields), settings)


def _derived(columns: list[Column], settings: VectorSettings) -> list[Field]:
    """From the columns that are named, or else from those of the first kind that the input has."""
    fields = []
    for derivation, wanted, names, kinds in (
        ("topics", settings.topics, settings.topic_columns, ("document", "context", "text")),
        ("embedding", settings.embedding_model, settings.embedding_columns, ("context", "document", "text")),
    ):
        named = [column for column in columns if column.name in names and _as_prose(column) in kinds]
        usual = next(filter(None, ([column for column in columns if _as_prose(column) == kind] for kind in kinds)), [])
        sources = (named if names else usual) if wanted else []
        fields += [Field(f"{column.name}:{derivation}", "vector", column, derivation) for column in sources]
    return fields


def _as_prose(column: Column) -> str:
    return KINDS[column.kind].bag or column.kind
