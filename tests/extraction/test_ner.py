import pytest

from coref_spark.extraction.ner import REACH, recognise


class CapitalsTagger:
    """Cuts words into pieces of three letters, and tags runs of capitalised words as far as its window shows them."""

    tags_only_names = False

    def __init__(self, window):
        self.window, self.read = window, []

    def pieces(self, word):
        return [2 * word.istitle()] + [1] * ((len(word) - 1) // 3) if word.isprintable() else []

    def tag(self, windows):
        self.read += map(len, windows)
        return [self.tags_of(ids) for ids in windows]

    def tags_of(self, ids):
        assert 0 < len(ids) <= self.window
        tags, in_name = [], False
        for token in ids:
            tags.append(["O", "B-JUNK", "I-PER" if in_name else "B-PER"][token])
            in_name = [False, in_name, True][token]
        return tags


class ScriptedTagger(CapitalsTagger):
    def __init__(self, tags):
        super().__init__(100)
        self.tags = tags.split()

    def tags_of(self, ids):
        assert len(ids) == len(self.tags)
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
        ("in Paris, then", "O B-LOC O O O O", ["Paris"]),
        ("Merkel's", "B-PER I-PER O O", ["Merkel"]),
        ("O'Day of U.S.,", "B-PER I-PER I-PER O B-LOC I-LOC I-LOC I-LOC O", ["O'Day", "U.S."]),
        ("Rio/Ulm", "B-LOC O B-LOC", ["Rio", "Ulm"]),
        ("Li\u200b Wu", "B-PER I-PER", ["Li\u200b Wu"]),
        ("我在北京工作。", "O O B-LOC I-LOC O O O", ["北京"]),
    ],
)
def test_tags_become_spans(text, tags, expected):
    assert names(ScriptedTagger(tags), text) == expected


def test_sentences_that_fit_are_read_once_and_never_cut():
    tagger = CapitalsTagger(20)
    assert names(tagger, "Mr. Li and Wu met at ten. " * 5) == ["Mr", "Li", "Wu"] * 5
    assert tagger.read == [18, 18, 9]


@pytest.mark.parametrize(
    ("sentence", "is_read"),
    [
        ("The talks, I think, went on till 10.", False),
        ("“It was late,” she said.", False),
        ("The talks with Li went on.", True),
        ("Thea went on.", True),
        ("Bush went on.", True),
        ("the talks with li went on.", True),
        ("The talks in 北京 went on.", True),
    ],
)
def test_a_sentence_that_can_hold_no_name_is_not_read(sentence, is_read):
    tagger, plain = CapitalsTagger(100), CapitalsTagger(100)
    tagger.tags_only_names = True
    for one in (tagger, plain):
        assert {"Ada", "Wu"} <= {*names(one, f"Ada came\n\n{sentence}\n\nWu left.")}
    assert (tagger.read == plain.read) == is_read


def test_only_the_words_near_a_capital_are_read():
    tagger = CapitalsTagger(100)
    tagger.tags_only_names = True
    assert names(tagger, f"The {'so ' * 20}Ada King {'on ' * 20}Li.") == ["Ada King", "Li"]
    assert tagger.read == [3 * REACH + len(["Ada", "Kin", "g", "Li", "."])]


def test_no_name_runs_across_a_sentence_that_was_not_read():
    tagger = ScriptedTagger("B-ORG I-ORG I-ORG I-ORG I-ORG")
    tagger.tags_only_names = True
    assert names(tagger, "Ace inc. It was late. Bo Co") == ["Ace inc.", "Bo Co"]
