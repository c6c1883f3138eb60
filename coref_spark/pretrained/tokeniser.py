"""A model's tokeniser, described in JSON, which `tokenizers` reads alike before and after its release 1.0."""

import json
from pathlib import Path
from typing import Any

FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")


def load_tokeniser(folder: Path, longest: int) -> Any:
    """It pads nothing, and gives at most `longest` tokens."""
    from tokenizers import Tokenizer

    is_old = not (folder / "tokenizer.json").is_file() and (folder / "vocab.txt").is_file()
    described = _word_pieces(folder) if is_old else json.loads((folder / "tokenizer.json").read_bytes())
    truncation = {"max_length": longest, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    tokeniser = Tokenizer.from_str(json.dumps(described | {"padding": None, "truncation": truncation}))
    return tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser


def _word_pieces(folder: Path) -> dict[str, Any]:
    """Older models of the BERT family come with only a list of pieces."""
    file = folder / "tokenizer_config.json"
    options = json.loads(file.read_bytes()) if file.is_file() else {}
    pieces = {piece: at for at, piece in enumerate((folder / "vocab.txt").read_text("utf-8").split("\n")) if piece}
    return {
        "version": "1.0",
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
            "strip_accents": options.get("strip_accents"),
            "lowercase": options.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": pieces,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "post_processor": {
            "type": "BertProcessing",
            "cls": ["[CLS]", pieces["[CLS]"]],
            "sep": ["[SEP]", pieces["[SEP]"]],
        },
    }
