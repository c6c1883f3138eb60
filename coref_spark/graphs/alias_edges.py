"""Edges which say that their two ends are one thing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.graphs.cells import text_of
from coref_spark.graphs.edges import relation_column
from coref_spark.graphs.graph import LIGHTRAG_SEPARATOR
from coref_spark.kernels.buffers import values

_PHRASE = (
    r"(?:(?:also|better|formerly|otherwise|commonly) (?:known as|called|named)|(?:also )?referred to as|a ?k ?a"
    r"|(?:the )?same (?:person |entity |thing )?as|identical (?:to|with)|short for|stands for|abbreviated (?:as|to)"
    r"|(?:an? |the )?(?:alias|synonym|nickname|pseudonym|abbreviation|acronym|duplicate"
    r"|(?:another|other|alternat(?:iv)?e|full|former|short|pen|stage) name)(?: of| for)?)"
)
_RELATION = rf"^(?:owl |skos |schema )?(?:is |has )?(?:{_PHRASE}|same|same ?as|exact match|identical)$"
_CAMEL_CASE = (r"(\p{Ll})(\p{Lu})", r"\1 \2")
_ARTICLE, _SAME = r"(?:the )?", r"(?:are|refer to|name) (?:one and )?the same(?: (?:person|entity|thing|character)\b|$)"
_STATEMENT = re.compile(
    rf"^{_ARTICLE}[AB] (?:(?:who |which )?(?:is |was |are )?(?:{_PHRASE}|known as) {_ARTICLE}[AB](?! s\b)"
    rf"|and {_ARTICLE}[AB] {_SAME})"
)


def says_same(edges: pa.Table, source_names: pa.ChunkedArray, target_names: pa.ChunkedArray) -> np.ndarray:
    """Whether each edge says so, by its relation or by a sentence of its description such as "A is short for B"."""
    relations = text_of(relation_column(edges.schema), edges)
    same = values(pc.match_substring_regex(_words(pc.replace_substring_regex(relations, *_CAMEL_CASE)), _RELATION))
    descriptions = text_of("description", edges)
    hinted = pc.match_substring_regex(_words(descriptions), rf"\b(?:{_PHRASE}|known as|the same)\b")
    rows = np.flatnonzero(values(hinted))
    texts = (cells.take(rows).fill_null("").to_pylist() for cells in (descriptions, source_names, target_names))
    same[rows] |= np.array([_states(*each) for each in zip(*texts, strict=True)], bool)
    return same


def _words(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN]+", " "), " ")


def _states(description: str, *names: str) -> bool:
    """The longer name is marked first, since it may hold the shorter."""
    text = description.lower().replace(LIGHTRAG_SEPARATOR.lower(), "\n")
    for mark, name in zip("AB", sorted(names, key=len, reverse=True), strict=True):
        if words := re.findall(r"[^\W_]+", name.lower().removeprefix("the ")):
            text = re.sub(r"\b" + r"[\W_]+".join(words) + r"\b", mark, text)
    sentences = (" ".join(re.findall(r"[^\W_]+", sentence)) for sentence in re.split(r"\n|(?<!\.a)[.;] ", text))
    return any((found := _STATEMENT.match(one)) and {"A", "B"} <= set(found[0]) for one in sentences)
