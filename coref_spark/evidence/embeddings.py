"""Sentence embeddings from a Hugging Face model, run by ONNX Runtime. Needs the `embeddings` extra."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.buffers import values
from coref_spark.pretrained.loading import LONGEST, POOLING_FILE, RUNNABLE, Files, Network, Purpose, explained, shared
from coref_spark.pretrained.tokeniser import load_tokeniser
from coref_spark.settings.vectors import AUTO

CACHED_TEXTS = 1 << 15
"""Texts whose embeddings a process keeps, so that one which recurs in another batch is not encoded again."""
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOREIGN_SHARE = 0.1
"""If more of the texts than this have a letter that English lacks, they need the multilingual encoder."""
_CHARACTERS = 16 * LONGEST
_PURPOSE = Purpose(
    subject="features.vectors.embedding_model",
    noun="encoder",
    extra="embeddings",
    without_extra="",
    cure=f"Give the Hugging Face name, or the folder, of a sentence encoder with a tokenizer.json, and {RUNNABLE}",
)
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, axis=0, weights=np.arange(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}


class Encoder:
    def __init__(self, model: str, revision: str = "") -> None:
        with explained(_PURPOSE, model, revision):
            files = Files(model, revision, _PURPOSE)
            self.revision, self._tokeniser = files.revision, load_tokeniser(files.folder, files.longest)
            self._poolings = [_POOLINGS[mode] for mode in _pooling_modes(files.folder)]
            self._network = Network(files)
            self._encode("a")
        self.encode = lru_cache(CACHED_TEXTS)(self._encode)

    def _encode(self, text: str) -> np.ndarray:
        """One text at a time: in a padded batch, its last digits would depend on the others."""
        ids = np.array([self._tokeniser.encode(text).ids or [0]], np.int64)
        (states,) = self._network(ids, np.ones_like(ids))
        pooled = np.concatenate([pool(states) for pool in self._poolings]).astype(np.float32)
        return pooled / max(np.sqrt(np.square(pooled).sum()), np.float32(1e-12))


def needs_multilingual(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"[^\P{L}A-Za-z]").true_count > FOREIGN_SHARE * len(texts)


def encoder_name(setting: str, multilingual: bool) -> str:
    return setting if setting != AUTO else MULTILINGUAL if multilingual else ENGLISH


def load_encoder(model: str, revision: str = "") -> Encoder:
    return shared(Encoder, model, revision)


def embed(model: str, texts: pa.Array, revision: str = "") -> np.ndarray:
    """One embedding for each text. There must be at least one text, and none may be null."""
    encoder = load_encoder(model, revision)
    distinct = pc.utf8_slice_codeunits(texts, 0, _CHARACTERS).dictionary_encode()
    return np.stack([encoder.encode(text) for text in distinct.dictionary.to_pylist()])[values(distinct.indices)]


def _pooling_modes(folder: Path) -> list[str]:
    """Newer sentence-transformers folders name them under one key, and older ones have a flag for each."""
    pooling = json.loads((folder / POOLING_FILE).read_bytes()) if (folder / POOLING_FILE).is_file() else {}
    if modes := pooling.get("pooling_mode"):
        return [modes] if isinstance(modes, str) else modes
    flagged = [
        mode for mode in _POOLINGS if any(pooling.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    return flagged or ["mean"]
