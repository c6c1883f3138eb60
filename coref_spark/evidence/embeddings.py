"""Sentence embeddings from a Hugging Face model, run by ONNX Runtime. Needs the `embeddings` extra."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.evidence.transformer import FAMILIES, Feed, build, can_build
from coref_spark.kernels.buffers import values
from coref_spark.settings.vectors import AUTO

LONGEST = 128
"""Tokens read of each text. Most sentence encoders were trained on no more."""
CACHED_TEXTS = 1 << 15
"""Texts whose embeddings a process keeps, so that one which recurs in another batch is not encoded again."""
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOREIGN_SHARE = 0.1
"""If more of the texts than this have a letter that English lacks, they need the multilingual encoder."""
_CHARACTERS = 16 * LONGEST
_POOLING_FILE = "1_Pooling/config.json"
_SMALL_FILES = ("config.json", "tokenizer.json", _POOLING_FILE)
_WEIGHT_FILES = "model*.safetensors"
_GRAPH_FILES = ("onnx/model.onnx", "model.onnx")
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, axis=0, weights=np.arange(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}
_loading = threading.Lock()
_loaded: dict[tuple[str, str], "Encoder"] = {}


class Encoder:
    """Its `revision` is a commit on the hub, by default the latest, or the hash of a folder's files."""

    def __init__(self, model: str, revision: str = "") -> None:
        try:
            folder = _fetched(model, revision, *_SMALL_FILES)
            self.revision = _checked_digest(folder, revision) if os.path.isdir(model) else folder.name
            config = json.loads((folder / "config.json").read_bytes())
            if config.get("is_encoder_decoder"):
                raise ValueError("it has a decoder")
            self._tokeniser = _tokeniser(folder, min(LONGEST, config.get("max_position_embeddings", 2 * LONGEST) - 2))
            self._poolings = [_POOLINGS[mode] for mode in _pooling_modes(folder)]
            graph, feed = _graph(partial(_fetched, model, self.revision), config)
            self._session = _session(graph)
            self._feed = feed or self._feed_ids
            self._encode("a")
        except ImportError as error:
            raise InputError(
                f"features.vectors.embedding_model needs {error.name}, which is not installed. "
                "Run pip install 'coref-spark[embeddings]' on the driver and on every executor."
            ) from None
        except (InputError, MemoryError):
            raise
        except Exception as error:  # tokenizers and ONNX Runtime raise no narrower class
            cause = f"it lacks or names {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            raise InputError(
                f'features.vectors.embedding_model "{model}"{revision and f" at revision {revision}"}: '
                f"{cause.rstrip('.')}. Give the Hugging Face name, or the folder, of a sentence encoder with a "
                f"tokenizer.json, and with {_GRAPH_FILES[0]} or the safetensors weights of one of: "
                f"{', '.join(FAMILIES)}."
            ) from None
        self.encode = lru_cache(CACHED_TEXTS)(self._encode)

    def _encode(self, text: str) -> np.ndarray:
        """One text at a time: in a padded batch, its last digits would depend on the others."""
        ids = np.array(self._tokeniser.encode(text).ids or [0], np.int64)
        states = self._session.run(None, self._feed(ids))[0][0]
        if states.ndim != 2:
            raise ValueError("its graph gives no vector for each token")
        pooled = np.concatenate([pool(states) for pool in self._poolings]).astype(np.float32)
        return pooled / max(np.sqrt(np.square(pooled).sum()), np.float32(1e-12))

    def _feed_ids(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.arange(len(ids), dtype=np.int64)
        return {wanted.name: known[wanted.name][None] for wanted in self._session.get_inputs()}


def needs_multilingual(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"[^\P{L}A-Za-z]").true_count > FOREIGN_SHARE * len(texts)


def encoder_name(setting: str, multilingual: bool) -> str:
    return setting if setting != AUTO else MULTILINGUAL if multilingual else ENGLISH


def load_encoder(model: str, revision: str = "") -> Encoder:
    """The one copy of a model in this process, which its threads share."""
    with _loading:
        if (model, revision) not in _loaded:
            encoder = Encoder(model, revision)
            _loaded[model, revision] = _loaded.setdefault((model, encoder.revision), encoder)
        return _loaded[model, revision]


def embed(model: str, texts: pa.Array, revision: str = "") -> np.ndarray:
    """One embedding for each text. There must be at least one text, and none may be null."""
    encoder = load_encoder(model, revision)
    distinct = pc.utf8_slice_codeunits(texts, 0, _CHARACTERS).dictionary_encode()
    return np.stack([encoder.encode(text) for text in distinct.dictionary.to_pylist()])[values(distinct.indices)]


def _fetched(model: str, revision: str, *patterns: str) -> Path:
    """The model's folder, with those of these files that it has. A download's is named after its commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if os.path.isdir(model):
        return Path(model)
    disable_progress_bars()
    return Path(snapshot_download(model, revision=revision or None, allow_patterns=list(patterns)))


def _checked_digest(folder: Path, revision: str) -> str:
    """A folder has no history, so one that has changed can only be refused."""
    digest = hashlib.sha256()
    for pattern in (*_SMALL_FILES, _WEIGHT_FILES, *(f"{name}*" for name in _GRAPH_FILES)):
        for file in sorted(folder.glob(pattern)):
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    if revision not in ("", found := digest.hexdigest()[:40]):
        raise InputError(
            f"{folder}: the encoder has changed since the run or model was made, so their vectors cannot be compared. "
            "Restore its files, or resolve or train again."
        )
    return found


def _graph(fetched: Callable[..., Path], config: dict[str, Any]) -> tuple[bytes | Path, Feed | None]:
    """The weights come first, since a graph beside them may be older than they are."""
    if can_build(config) and (files := sorted(fetched(_WEIGHT_FILES).glob(_WEIGHT_FILES))):
        return build(config, files)
    folder = fetched(*(f"{name}*" for name in _GRAPH_FILES))
    for name in _GRAPH_FILES:
        if (folder / name).is_file():
            return folder / name, None
    raise ValueError(f"it is of type {config.get('model_type')}, and has no weights or graph that can be run")


def _session(graph: bytes | Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The engine already gives each core its own rows, and sums that threads share can round differently.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _tokeniser(folder: Path, longest: int) -> Any:
    """Padding and truncation are set in the JSON, which tokenizers reads alike before and after its release 1.0."""
    from tokenizers import Tokenizer

    truncation = {"max_length": longest, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    described = json.loads((folder / "tokenizer.json").read_bytes()) | {"padding": None, "truncation": truncation}
    tokeniser = Tokenizer.from_str(json.dumps(described))
    return tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser


def _pooling_modes(folder: Path) -> list[str]:
    """Newer sentence-transformers folders name them under one key, and older ones have a flag for each."""
    pooling = json.loads((folder / _POOLING_FILE).read_bytes()) if (folder / _POOLING_FILE).is_file() else {}
    if modes := pooling.get("pooling_mode"):
        return [modes] if isinstance(modes, str) else modes
    flagged = [
        mode for mode in _POOLINGS if any(pooling.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    return flagged or ["mean"]
