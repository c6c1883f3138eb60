"""Sentence embeddings from a Hugging Face model. Needs the `embeddings` extra."""

import json
import threading
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.evidence.pretrained import load_pretrained
from coref_spark.kernels.buffers import values

LONGEST = 128
"""Tokens read of each text. Most sentence encoders were trained on no more."""
REMEMBERED = 4096
"""The mentions of one sentence share its embedding, even where they fall in different batches."""
_CHARACTERS = 16 * LONGEST
_POOLINGS = {"pooling_mode_cls_token": slice(1), "pooling_mode_lasttoken": slice(-1, None)}
_loading = threading.Lock()


class Encoder:
    def __init__(self, model: str) -> None:
        try:
            self._network, self._tokeniser, longest, untrained = load_pretrained(
                model, "AutoModel", partial(_unusable, model)
            )
        except ImportError as error:
            raise InputError(
                f"features.vectors.embedding_model needs {error.name}, which is not installed. "
                "Run pip install 'coref-spark[embeddings]' on the driver and on every executor."
            ) from None
        if self._network.config.is_encoder_decoder or any("pooler" not in name for name in untrained):
            raise _unusable(model, "it is not a trained encoder")
        self._tokeniser.enable_truncation(min(longest, LONGEST))
        self._pooled = _pooled_tokens(model)
        self.encode = lru_cache(REMEMBERED)(self._encode)

    def _encode(self, text: str) -> np.ndarray:
        """One text at a time: in a padded batch, its last digits would depend on the others."""
        import torch

        with torch.inference_mode():
            states = self._network(input_ids=torch.tensor([self._tokeniser.encode(text).ids or [0]]))[0][0]
            return np.array(torch.nn.functional.normalize(states[self._pooled].float().mean(dim=0), dim=0).numpy())


def load_encoder(model: str) -> Encoder:
    """The one copy of a model in this process, which its threads share."""
    with _loading:
        return _loaded(model)


def embed(model: str, texts: pa.Array) -> np.ndarray:
    """A row for each of the texts, of which there is one at least and none is null."""
    encoder, distinct = load_encoder(model), pc.utf8_slice_codeunits(texts, 0, _CHARACTERS).dictionary_encode()
    return np.stack([encoder.encode(text) for text in distinct.dictionary.to_pylist()])[values(distinct.indices)]


_loaded = cache(Encoder)


def _pooled_tokens(model: str) -> slice:
    """The tokens to average: all, unless the model has a sentence-transformers file that says otherwise."""
    from transformers.utils import cached_file

    try:
        pooling = json.loads(Path(cached_file(model, "1_Pooling/config.json") or "").read_bytes())
    except OSError:
        return slice(None)
    return next((tokens for mode, tokens in _POOLINGS.items() if pooling.get(mode)), slice(None))


def _unusable(model: str, cause: str) -> InputError:
    return InputError(
        f'features.vectors.embedding_model "{model}": {cause.rstrip(".")}. Give the Hugging Face name, or the folder, '
        "of a sentence encoder with safetensors weights and a fast tokenizer."
    )
