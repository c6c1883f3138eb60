"""The B³ F1 that the synthetic mentions allow, by the generator's own probabilities. Prints Markdown.

    python -m benchmarks.ceiling [--shape zipf|one-name] MENTIONS ...

The oracle is told every entity's words, topics and share of the mentions, every mention's full name, and which mentions
of a document are one entity. It gives those to the bearer of the name that is likeliest to have made their contexts.
A resolver is told none of this, so the true ceiling is lower.
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from benchmarks import synthetic
from benchmarks.synthetic import COMMON_WORDS, ENTITY_WORDS, VOCABULARY, Entities, scrambled
from coref_spark.metrics import evaluate_labels

OWN_SHARE, USUAL_TOPIC = 0.12, 0.8
"""The generator's mean share of an entity's own words in a context, and of documents on its usual topic."""


def zipf_chances(size: int, shift: int) -> np.ndarray:
    return np.diff(np.log(np.arange(size + 1) + shift)) / np.log((size + shift) / shift)


def word_lifts(owners: int, size: int, shift: int, source: int, share: float, spelling: np.ndarray) -> sparse.csr_array:
    """For each word and owner, the logarithm of how much likelier the owner makes it."""
    owner, slot = np.divmod(np.arange(owners * size), size)
    words = spelling[COMMON_WORDS + scrambled(owner, 3 * slot + source, VOCABULARY - COMMON_WORDS)]
    # The words of topics, documents and other entities are spread evenly over the vocabulary.
    usual = np.bincount(spelling, 0.58 * zipf_chances(VOCABULARY, 2) + 0.3 / VOCABULARY, VOCABULARY)
    lifts = np.log1p(share * zipf_chances(size, shift)[slot] / usual[words])
    return sparse.csr_array((lifts, (words, owner)), (VOCABULARY, owners))


def numbers(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.utf8_slice_codeunits(cells, 1).cast(pa.int64()).to_numpy()


def likeliest(table: pa.Table, entities: Entities, vocabulary: pa.Array, lifts: list[sparse.csr_array]) -> np.ndarray:
    """The entity for each mention of one chunk. One that made none of the words is left an entity of its own."""
    truth, words = numbers(table["entity_id"]), pc.split_pattern(table["context"], " ").combine_chunks()
    _, firsts, visits = np.unique(numbers(table["doc_id"]) << 32 | truth, return_index=True, return_inverse=True)
    found = pc.index_in(words.flatten(), vocabulary).fill_null(0).to_numpy()
    rows = visits[pc.list_parent_indices(words).to_numpy()]
    bags = sparse.csr_array((np.ones(len(found)), (rows, found)), (len(firsts), VOCABULARY))
    topics, scores = (bags @ lifts[1]).argmax(axis=1), (bags @ lifts[0]).tocoo()
    names = (entities.given << 32 | entities.surname) << 1 | entities.is_organisation
    is_bearer = names[scores.col] == names[truth[firsts][scores.row]]
    visit, entity, score = (column[is_bearer] for column in (scores.row, scores.col, scores.data))
    on_topic = (entities.topics[entity] == topics[visit, None]) @ [USUAL_TOPIC, 1 - USUAL_TOPIC]
    score += np.log(on_topic + 1e-4) + np.log(np.diff(entities.cumulative_share, prepend=0)[entity])
    order, chosen = np.argsort(score), -1 - numbers(table["mention_id"])[firsts]
    chosen[visit[order]] = entity[order]
    _, name, bearers = np.unique(names, return_inverse=True, return_counts=True)
    return np.where(bearers[name[truth]] == 1, truth, chosen[visits])


def ceiling(mentions: int, shape: str) -> float:
    entities, vocabulary = synthetic.invent_entities(np.random.default_rng(0), mentions, shape), synthetic.all_words()
    spelling = pc.index_in(vocabulary, vocabulary).to_numpy()
    lifts = [
        word_lifts(len(entities.given), ENTITY_WORDS, 2, 2, OWN_SHARE, spelling),
        word_lifts(synthetic.TOPICS, synthetic.TOPIC_WORDS, 5, 0, 0.22, spelling),
    ]
    gold, found = [], []
    for table in synthetic.chunks(mentions, shape):
        gold.append(table.select(["mention_id", "entity_id"]))
        found.append(likeliest(table, entities, vocabulary, lifts))
    labels = pa.concat_tables(gold)
    guessed = labels.set_column(1, "entity_id", pa.array(np.concatenate(found)).cast(pa.string()))
    return evaluate_labels(guessed, labels)["b3_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mentions", type=int, nargs="+")
    parser.add_argument("--shape", choices=("zipf", "one-name"), default="zipf")
    arguments = parser.parse_args()
    print("| Mentions | B³ F1 of the oracle |\n|---|---|")
    for mentions in arguments.mentions:
        print(f"| {mentions:,} | {ceiling(mentions, arguments.shape):.3f} |", flush=True)


if __name__ == "__main__":
    main()
