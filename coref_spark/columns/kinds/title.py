"""Titles of works and names of products."""

from coref_spark.columns.cleaning import spelling
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.text import folded_cells
from coref_spark.columns.samples import FEW_ROWS, HALF, Sample

FEWEST_WORDS, MOST_WORDS, VARIED = 2.5, 16, 0.5
_HEADER = r"(title|titel|titre|titulo|product|produkt|item|artikel|bezeichnung|album|song|track|book|film) ?(name)?$"
_OF_OTHERS = r"job|position|desc\w*|notes?|comments?|remarks?|abstract|summary|text|authors|venue|journal|\w*place"
_SENTENCE = r"[a-z][.!?]$|[;,].*[;,]"


def _recognises(sample: Sample) -> bool:
    """A `title` column with a few short values, such as `Dr` or `Sales Manager`, is not of this kind."""
    if sample.hints(_OF_OTHERS) or sample.share(URL) >= HALF or sample.share(r"\pL") < HALF:
        return False
    if sample.hints(_HEADER):
        few = sample.variety < VARIED and sample.distinct < 3 * FEW_ROWS and sample.word_count < FEWEST_WORDS + 1
        return not few and sample.share(r"^\S{1,4}$") < HALF
    varied = sample.variety >= VARIED and sample.distinct >= FEW_ROWS
    return varied and FEWEST_WORDS <= sample.word_count <= MOST_WORDS and sample.share(_SENTENCE) < 0.3


TITLE = Kind("title", folded_cells, _recognises, "text", spelling)
