"""A Hugging Face model for token classification, as a tagger. Needs the `ner` extra."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib import import_module

import numpy as np

from coref_spark.pretrained.loading import RUNNABLE, Files, Network, Purpose, explained, shared
from coref_spark.pretrained.tokeniser import load_tokeniser

BATCH_TOKENS = 512
PADDING_SHARE = 0.04
"""A batch saves about this share of the time, so it may hold no more padding."""
CACHED_WORDS = 1 << 16
_NAMES = {"O", "PER", "PERSON", "ORG", "LOC", "GPE", "MISC"}
_PURPOSE = Purpose(
    subject="The named-entity model",
    noun="model",
    extra="ner",
    without_extra=", or find the mentions with extract and --pattern, --names, --links or --spans",
    cure="Check that Hugging Face can be reached, or give --ner or extract.model the name, or the folder, of a "
    f"token-classification model {RUNNABLE}. For any other, run its own pipeline and give the result to "
    "extract --spans",
)


class OnnxTagger:
    def __init__(self, model: str, revision: str = "", int8: bool = True) -> None:
        with explained(_PURPOSE, model, revision):
            files = _files(model, revision)
            self.revision, self._labels = files.revision, _labels(files)
            self.tags_only_names = {label.rpartition("-")[2] for label in self._labels} <= _NAMES
            self._tokeniser = load_tokeniser(files.folder, files.longest)
            self.pieces = lru_cache(CACHED_WORDS)(self._pieces)
            framed, bare = self._tokeniser.encode(" a").ids, self.pieces("a")
            inside = framed.index(bare[0])
            self._opening, self._closing = framed[:inside], framed[inside + len(bare) :]
            self.window = files.longest - len(framed) + len(bare)
            self._network = Network(files, with_head=True, int8=int8)
            self.tag([bare, bare])

    def _pieces(self, word: str) -> list[int]:
        """Taggers are trained on lists of words, each of which is taken to follow a space."""
        return self._tokeniser.encode(f" {word}", add_special_tokens=False).ids

    def tag(self, windows: Sequence[Sequence[int]]) -> list[list[str]]:
        """Rounding depends on the whole batch, so the windows must be of one document."""
        framed = [[*self._opening, *window, *self._closing] for window in windows]
        tags: list[list[str]] = [[] for _ in windows]
        for batch in _batches([*map(len, framed)]):
            ids, mask = np.zeros((2, len(batch), len(framed[batch[0]])), np.int64)
            for row, at in enumerate(batch):
                ids[row, : len(framed[at])], mask[row, : len(framed[at])] = framed[at], 1
            if (scores := self._network(ids, mask)).shape[2] != len(self._labels):
                raise ValueError("its graph gives no score for each tag")
            for at, best in zip(batch, scores.argmax(axis=2), strict=True):
                tags[at] = self._labels[best[len(self._opening) :][: len(windows[at])]].tolist()
        return tags


def load_tagger(model: str, revision: str = "") -> OnnxTagger:
    return shared(OnnxTagger, model, revision)


def revision_of(model: str, revision: str = "") -> str:
    """The revision that every worker is to load. The network is not loaded for this."""
    with explained(_PURPOSE, model, revision):
        import_module("onnxruntime")
        return _files(model, revision).revision


def _files(model: str, revision: str) -> Files:
    files = Files(model, revision, _PURPOSE)
    if "O" not in files.config.get("id2label", {}).values():
        raise ValueError("it was not trained to tag named entities")
    return files


def _labels(files: Files) -> np.ndarray:
    labels = files.config["id2label"]
    return np.array([labels[str(number)] for number in range(len(labels))])


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """The numbers of windows of like length, the longest first."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
        longest = lengths[batch[0]] if batch else 0
        if lengths[at] < longest * (1 - PADDING_SHARE) or longest * (len(batch) + 1) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
