"""Dense vectors that are derived from a column of text: what a sample fixes of them, and their bags."""

import io
import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.columns.samples import draw
from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.embeddings import embed, encoder_name, load_encoder, needs_multilingual
from coref_spark.evidence.fields import Field, Layout
from coref_spark.evidence.quantities import vector_bags
from coref_spark.evidence.topics import Topics, fit_topics, topic_shares
from coref_spark.evidence.weighting import bags_of
from coref_spark.evidence.words import split_words
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.parts import offsets
from coref_spark.settings import Settings
from coref_spark.tables.portable import TEXT

log = logging.getLogger(__name__)
SAMPLED = {"topics": 5000, "embedding": 256}
"""How many rows are sampled. Embeddings need only their mean and their language."""
SAMPLED_CHARACTERS = 10_000
Fitted = dict[str, np.ndarray]
"""By `FIELD/ARRAY`: each field's `centre`, with its Topics, or its encoder's `revision` and whether that is
`multilingual`. A field that has none is no evidence."""
_TEXTS = pa.schema([("mention_id", TEXT), ("text", TEXT)])


def fit_vectors(rows: Dataset, reader: Reader, mentions: int) -> Fitted:
    _warn_of_unused(reader.layout)
    fitted: Fitted = {}
    for field in (field for field in reader.layout.evidence if field.derivation):
        arrays = _fitted(field, reader.layout, _sample(rows, reader, field, mentions))
        if not arrays:
            log.warning("There is too little text for %s, which is not used.", field.name)
        fitted |= {f"{field.name}/{name}": array for name, array in arrays.items()}
    return fitted


def derived_bags(batch: Batch, field: Field, fitted: Fitted) -> Packed:
    cells, centre = batch.cells(field.column), fitted.get(f"{field.name}/centre")
    if centre is None or cells.null_count == len(cells):
        return bags_of(offsets(np.zeros(len(cells), np.int64)), np.zeros(0, np.int64), 1.0)
    if field.derivation == "topics":
        found = topic_shares(Topics(*(fitted[f"{field.name}/{name}"] for name in Topics._fields)), batch.terms(field))
    else:
        model, revision = _encoder_of(field.name, batch.reader.layout.settings.vectors.embedding_model, fitted)
        found = np.full((len(cells), len(centre)), np.nan, np.float32)
        found[values(cells.is_valid())] = embed(model, cells.drop_null(), revision)
    vectors = pa.FixedSizeListArray.from_arrays(found.astype(np.float32).ravel(), len(centre))
    return vector_bags(vectors, Column(field.name, "vector", centre=tuple(centre.tolist())))


def fit_embeddings(rows: Dataset, reader: Reader, mentions: int) -> Fitted:
    """The part of `fit_vectors` that says which encoders these rows take."""
    return {
        f"{field.name}/{name}": array
        for field in reader.layout.evidence
        if field.derivation == "embedding"
        for name, array in _fitted(field, reader.layout, _sample(rows, reader, field, mentions)).items()
    }


def revisions(settings: Settings, fitted: Fitted) -> dict[str, str]:
    """The revision of each encoder that was used."""
    fields = [key.removesuffix("/revision") for key in fitted if key.endswith("/revision")]
    return dict(_encoder_of(field, settings.features.vectors.embedding_model, fitted) for field in fields)


def with_revisions(settings: Settings, used: dict[str, str]) -> Settings:
    """The settings that a run or a model keeps, so that a refresh or another run takes the same encoders."""
    vectors = replace(
        settings.features.vectors, embedding_revisions=settings.features.vectors.embedding_revisions | used
    )
    return replace(settings, features=replace(settings.features, vectors=vectors))


def as_bytes(fitted: Fitted) -> bytes:
    """NumPy's npz."""
    np.savez(file := io.BytesIO(), **fitted)  # type: ignore[arg-type]
    return file.getvalue()


def from_bytes(stored: bytes) -> Fitted:
    with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
        return dict(arrays)


def _encoder_of(field: str, setting: str, fitted: Fitted) -> tuple[str, str]:
    """Its name and revision. Runs before format 3 kept no revision."""
    multilingual, revision = fitted.get(f"{field}/multilingual", False), fitted.get(f"{field}/revision", "")
    return encoder_name(setting, bool(multilingual)), str(revision)


def _fitted(field: Field, layout: Layout, texts: pa.Array) -> dict[str, np.ndarray]:
    settings = layout.settings.vectors
    if field.derivation == "embedding":
        model = encoder_name(settings.embedding_model, multilingual := needs_multilingual(texts))
        # A bad model is an error even where there is no text.
        revision = load_encoder(model, settings.embedding_revisions.get(model, "")).revision
        if len(texts) < 3:
            return {}
        centre = embed(model, texts, revision).mean(axis=0)
        return {"centre": centre, "multilingual": np.array(int(multilingual)), "revision": np.array(revision)}
    topics = fit_topics(words := split_words(texts), settings.topics)
    return {**topics._asdict(), "centre": np.nanmean(topic_shares(topics, words), axis=0)} if topics else {}


def _sample(rows: Dataset, reader: Reader, field: Field, mentions: int) -> pa.Array:
    """Distinct texts, so that a document counts once however many mentions it has."""
    assert field.column is not None
    texts = rows.select("mention_id", field.column.name).map(partial(_beginnings, reader, field.column), _TEXTS)
    return draw(texts, ["text"], mentions, reader.settings, SAMPLED[field.derivation])["text"].cells.unique()


def _beginnings(reader: Reader, column: Column, table: pa.Table) -> pa.Table:
    texts = pc.utf8_slice_codeunits(Batch(reader, table).cells(column), 0, SAMPLED_CHARACTERS)
    return pa.table([table["mention_id"], texts], schema=_TEXTS)


def _warn_of_unused(layout: Layout) -> None:
    settings = layout.settings.vectors
    for derivation, wanted, columns in (
        ("topics", settings.topics, settings.topic_columns),
        ("embedding", settings.embedding_model, settings.embedding_columns),
    ):
        found = {field.column.name for field in layout.fields if field.column and field.derivation == derivation}
        if wanted and len(layout) > 1 and ((lacking := set(columns) - found) or not found):
            log.warning(
                "features.vectors asks for the %s of %s, and the input has no such text. Going on without.",
                derivation,
                ", ".join(sorted(lacking)) or "a context, a document or another column",
            )
