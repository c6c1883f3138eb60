"""A Hugging Face model for token classification, as a tagger. Needs the `ner` extra."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from coref_spark.errors import InputError
from coref_spark.extraction.ner import Tokens

LONGEST_WINDOW = 128
"""Taggers are mostly trained on single sentences, and break names apart towards the end of a longer window."""

_loading = threading.Lock()


class HuggingFaceTagger:
    def __init__(self, model: str) -> None:
        try:
            self._model, self._tokeniser, longest = _load_pretrained(model)
        except ImportError as error:
            raise InputError(
                f"named-entity recognition needs {error.name}, which is not installed. Run "
                "pip install 'coref-spark[ner]', or find mentions with --pattern, --names, --links or --spans."
            ) from None
        framed = self._tokeniser.encode("a")
        inside = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
        self._opening, self._closing = framed.ids[: inside[0]], framed.ids[inside[-1] + 1 :]
        self.window: int = min(longest, LONGEST_WINDOW) - len(self._opening) - len(self._closing)

    def tokenise(self, text: str) -> Tokens:
        encoded = self._tokeniser.encode(text, add_special_tokens=False)
        return Tokens(encoded.ids, encoded.offsets, encoded.word_ids)

    def tag(self, ids: Sequence[int]) -> list[str]:
        import torch

        with torch.inference_mode():
            scores = self._model(input_ids=torch.tensor([[*self._opening, *ids, *self._closing]])).logits[0]
        best = scores[len(self._opening) :][: len(ids)].argmax(dim=1).tolist()
        return [self._model.config.id2label[label] for label in best]


def load_tagger(model: str) -> HuggingFaceTagger:
    """The one copy of a model in this process, which its threads share."""
    with _loading:
        return _loaded(model)


_loaded = cache(HuggingFaceTagger)


def _load_pretrained(model: str) -> tuple[Any, Any, int]:
    """The network, its fast tokenizer and the most tokens that it takes. No code that comes with the model is run."""
    import torch
    import transformers

    # The engine already gives each core its own rows, and sums that threads share can round differently.
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        network, loaded = transformers.AutoModelForTokenClassification.from_pretrained(
            model, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        fast = tokeniser.backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        raise _unusable(model, str(error).partition("\n")[0]) from None
    if loaded["missing_keys"] or "O" not in network.config.id2label.values():
        raise _unusable(model, "it was not trained to tag named entities")
    fast.no_truncation()
    fast.no_padding()
    positions = getattr(network.config, "max_position_embeddings", tokeniser.model_max_length)
    return network, fast, min(tokeniser.model_max_length, positions)


def _unusable(model: str, cause: str) -> InputError:
    return InputError(
        f"--ner {model}: {cause.rstrip('.')}. Give the Hugging Face name, or the folder, of a token-classification "
        "model with safetensors weights and a fast tokenizer."
    )
