import re
import sys
from itertools import accumulate

import pytest

from coref_spark.errors import InputError
from coref_spark.extraction.hugging_face import load_tagger
from coref_spark.extraction.ner import Tokens, recognise
from coref_spark.settings.extract import DEFAULT_NER_MODEL


class CapitalsTagger:
    """Cuts words into pieces of three letters, and tags runs of capitalised words as far as its window shows them."""

    def __init__(self, window):
        self.window = window

    def tokenise(self, text):
        pieces = [
            (at == word.start() and word[0].istitle(), (at, min(at + 3, word.end())), number)
            for number, word in enumerate(re.finditer(r"\w+|\S", text))
            for at in range(word.start(), word.end(), 3)
        ]
        ids = [
            2 if capital else int(at > 0 and pieces[at - 1][2] == word) for at, (capital, _, word) in enumerate(pieces)
        ]
        return Tokens(ids, [piece[1] for piece in pieces], [piece[2] for piece in pieces])

    def tag(self, ids):
        assert len(ids) <= self.window
        tags, in_name = [], False
        for token in ids:
            tags.append(["O", "B-JUNK", "I-PER" if in_name else "B-PER"][token])
            in_name = [False, in_name, True][token]
        return tags


class ScriptedTagger(CapitalsTagger):
    def __init__(self, tags):
        self.window, self.tags = 100, tags.split()

    def tag(self, ids):
        return self.tags


def names(tagger, text):
    return [text[span.start : span.end] for span in recognise(tagger, text)]


@pytest.mark.parametrize("window", [*range(20, 45), 10_000])
def test_windows_neither_split_nor_repeat_nor_lose_a_name(window):
    text = "".join(f"Adaeze Nkem Okafor {'met ' * (number % 7)}and Li spoke, " for number in range(60))
    assert names(CapitalsTagger(window), text) == ["Adaeze Nkem Okafor", "Li"] * 60


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("aa bb cc", "B-PER B-PER I-PER", ["aa", "bb cc"]),
        ("aa bb cc", "I-PER I-ORG I-ORG", ["aa", "bb cc"]),
        ("aa bb cc dd", "S-PER B-PER E-PER I-PER", ["aa", "bb cc", "dd"]),
        ("aa bb cc", "PER PER O", ["aa bb"]),
        ("aa\r\n\r\nbb\ncc", "B-PER I-PER I-PER", ["aa", "bb\ncc"]),
        ("` aa", "B-PER I-PER", ["aa"]),
        ("J. Li saw I", "B-PER O B-PER O B-MISC", ["J. Li"]),
        ("Li. Wu", "B-PER O B-PER", ["Li", "Wu"]),
        ("", "", []),
    ],
)
def test_tags_become_spans(text, tags, expected):
    assert names(ScriptedTagger(tags), text) == expected


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ("in:O| Par:B-LOC|is:O|,:I-LOC| then:O", ["Paris"]),
        ("(:O|Ada:B-PER| King:I-PER|):I-PER|.:I-PER", ["Ada King"]),
        ("Mer:B-PER|kel:I-PER|':O|s:O", ["Merkel"]),
        ("O:B-PER|':I-PER|Bri:I-PER|en:O| of:O| U:B-LOC|.:I-LOC|S:I-LOC|.:I-LOC|,:I-LOC", ["O'Brien", "U.S."]),
        ("Oslo:B-LOC|/:O|Bonn:B-LOC", ["Oslo", "Bonn"]),
        ("我:O|在:O|北京:B-LOC|工作:O|。:O", ["北京"]),
    ],
)
def test_a_tokeniser_that_parts_words_only_at_spaces(pieces, expected):
    pieces, tags = zip(*(piece.split(":") for piece in pieces.split("|")), strict=True)
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    offsets = [(end - len(piece.strip()), end) for piece, end in zip(pieces, ends, strict=True)]
    tagger = ScriptedTagger(" ".join(tags))
    tagger.tokenise = lambda _: Tokens([0] * len(ends), offsets, [text.count(" ", 0, end) for end in ends])
    assert names(tagger, text) == expected


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"coref-spark\[ner\]"):
        load_tagger("any/model")


def test_the_default_model_reads_past_its_window(tmp_path):
    pytest.importorskip("transformers", reason="needs the ner extra")
    pytest.importorskip("torch", reason="needs the ner extra")
    tagger = load_tagger(DEFAULT_NER_MODEL)
    assert tagger is load_tagger(DEFAULT_NER_MODEL)
    text = "Yesterday Margaret Thornbury said that she would leave the firm in the spring. " * 45
    assert names(tagger, text) == ["Margaret Thornbury"] * 45
    with pytest.raises(InputError, match="token-classification"):
        load_tagger(str(tmp_path))
