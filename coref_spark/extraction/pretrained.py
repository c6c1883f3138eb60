"""Loading a Hugging Face model, from safetensors and without running any code that comes with it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from coref_spark.errors import InputError


class Pretrained(NamedTuple):
    network: Any
    tokeniser: Any
    """Of the `tokenizers` library. It neither pads nor truncates."""
    longest: int
    """The most tokens that the network takes, special ones included."""
    untrained: list[str]
    """The parameters that the files lack."""


def load_pretrained(model: str, head: str, unusable: Callable[[str], InputError]) -> Pretrained:
    """`head` names a class of transformers, such as `AutoModel`. Raises ImportError without torch or transformers."""
    import torch
    import transformers

    # The engine already gives each core its own rows, and sums that threads share can round differently.
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        network, loaded = getattr(transformers, head).from_pretrained(
            model, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        fast = tokeniser.backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        raise unusable(str(error).partition("\n")[0]) from None
    fast.no_truncation()
    fast.no_padding()
    positions = getattr(network.config, "max_position_embeddings", tokeniser.model_max_length)
    return Pretrained(network, fast, min(tokeniser.model_max_length, positions), list(loaded["missing_keys"]))
