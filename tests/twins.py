"""The model, written the slow and obvious way: real summed bags, and every tree scored from scratch.

A tree is a mention's number or a frozenset of trees. A forest is the frozenset of the root's children.
"""

from collections import Counter
from functools import cache
from itertools import combinations, product
from types import FunctionType

import numpy as np
import pyarrow as pa

from coref_spark.engines.local import LocalEngine
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.channels import FIELD_CHANNEL
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.mentions import understand
from coref_spark.evidence.statistics import count_corpus
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import binaries
from coref_spark.kernels.forest import cell
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.learning.labels import read_labels
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.rows import Subtrees
from coref_spark.sampler.job import Job
from coref_spark.scoring import terms
from coref_spark.scoring.gram import new_gram
from coref_spark.scoring.potentials.edge import EDGE
from coref_spark.scoring.potentials.entropy import ENTROPY
from coref_spark.scoring.potentials.link import link_terms
from coref_spark.scoring.potentials.pairwise import AFFINITY, PAIRS
from coref_spark.scoring.potentials.rules import FORBIDDEN
from coref_spark.scoring.potentials.structure import CHILD_DISTANCE, CHILD_RANGE, LEAF_DEPTH, NODE_COUNT
from coref_spark.scoring.weights import features_of, named
from coref_spark.settings.loading import settings_from
from tests.probes import probe_fill

NAMES = ["John Smith", "John Smith", "J. Smith", "Smith", "John F. Smith", "Jon Smith", "Ada Obi", None]
WORDS = ["harbour", "violin", "senate", "orchard", "glacier", "tribunal", "bakery", "comet", "ferry"]
MENTIONS = 20
EVIDENCE = ["words", "near", "names_around", "same_document", "type", "columns", "name_words"]
position = terms.position.py_func


def interpreted(function):
    """A kernel, and all that it calls, as plain Python."""
    source = function.py_func
    called = {name: source.__globals__.get(name) for name in source.__code__.co_names}
    called = {name: interpreted(found) for name, found in called.items() if hasattr(found, "py_func")}
    return FunctionType(source.__code__, source.__globals__ | called)


link_formula = interpreted(link_terms)
"""The one formula that is not written twice. It is given sums that were built from scratch."""


def leaves(tree):
    return frozenset([tree]) if isinstance(tree, int) else frozenset().union(*map(leaves, tree))


def branches(forest):
    """The nodes between the root and the leaves."""
    return [found for tree in forest if not isinstance(tree, int) for found in (tree, *branches(tree))]


def subtree_at(parent, members, node):
    if node < len(members):
        return int(members[node])
    return frozenset(subtree_at(parent, members, child) for child in np.flatnonzero(parent == node))


def as_forest(parent, members):
    return frozenset(subtree_at(parent, members, top) for top in np.flatnonzero(parent == TOP))


def as_units(forests):
    """One unit for each forest."""
    members, parents = [], []
    for forest in forests:
        own, above, count = [], [], len(leaves(forest))
        parent, waiting = np.full(2 * count, UNUSED), [(tree, TOP) for tree in forest]
        while waiting:
            tree, over = waiting.pop()
            node = len(own) if isinstance(tree, int) else count + len(above)
            (own if isinstance(tree, int) else above).append(tree)
            parent[node] = over
            waiting += [] if isinstance(tree, int) else [(child, node) for child in tree]
        members.append(own)
        parents.append(parent)
    parent = np.concatenate(parents)
    starts = offsets(np.array([len(own) for own in members]))
    return Units(starts, np.concatenate(members), parent, np.zeros(len(parent), np.float32))


def forests_of(units):
    spans = zip(units.starts[:-1], units.starts[1:], strict=True)
    return [as_forest(units.parent[2 * first : 2 * end], units.members[first:end]) for first, end in spans]


def random_forest(rng, count, binary=False):
    trees = rng.choice(MENTIONS, count, replace=False).tolist()
    for _ in range(rng.integers(count)):
        rng.shuffle(trees)
        width = 2 if binary else rng.integers(2, 5)
        trees = [frozenset(trees[:width]), *trees[width:]] if len(trees) > 1 else trees
    return frozenset(trees)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        yield from ([*rest[:at], [items[0], *group], *rest[at + 1 :]] for at, group in enumerate(rest))


def all_forests(items):
    return [frozenset(trees) for groups in partitions(items) for trees in product(*map(_all_trees, groups))]


def _all_trees(items):
    splits = [groups for groups in partitions(items) if len(groups) > 1]
    return [frozenset(trees) for groups in splits for trees in product(*map(_all_trees, groups))] or items


def _invented_rows(rng):
    def drawn(choices):
        return [choices[index] for index in rng.integers(len(choices), size=MENTIONS)]

    texts = [" ".join(rng.choice(WORDS, rng.integers(1, 7))) for _ in range(MENTIONS)]
    return pa.table(
        {
            "mention_id": [f"m{number}" for number in range(MENTIONS)],
            "name": drawn(NAMES),
            "context": [f"Smith {text}" if number % 6 else None for number, text in enumerate(texts)],
            "doc_id": drawn(["a", "b", "c", "d", "e", None]),
            "entity_type": drawn(["person", "person", "firm", None]),
            "age": drawn([30.5, 31.0, 45.0, 70.0, None]),
            "passport": drawn(["x", "x", "y", None, None, None]),
            "paper": drawn(["p", "q", None, None, None, None]),
            "entity_id": drawn(["one", "one", "two", "three", None]),
        }
    )


def _constraint_bags(strengths):
    """Each constraint is a token, whose lowest bit tells its two mentions apart."""
    tokens = sorted(
        (mention, number << 8 | side, strength if side else 1.0)
        for number, (pair, strength) in enumerate(strengths.items())
        for side, mention in enumerate(pair)
    )
    owners, ids, weights = np.array(tokens).T
    return binaries(bags_of(offsets(np.bincount(owners.astype(int), minlength=MENTIONS)), ids.astype(int), weights))


class Corpus:
    """A few invented mentions with every sort of field, as the kernels take them and as dictionaries."""

    def __init__(self, constrained):
        engine, self.rows = LocalEngine(1), _invented_rows(np.random.default_rng(1))
        rules = {"agree": ["passport"], "distinct": ["paper"]} if constrained else {}
        self.settings = settings_from({"features": {"evidence": EVIDENCE, **rules}})
        mentions = understand(engine.distribute(self.rows), self.settings.input, labels=True)
        self.layout = lay_out(mentions.columns, self.settings.features, labelled=True)
        reader, self.keys = Reader(self.layout, self.settings.input), hash_strings(self.rows["mention_id"])
        self.constrained = constrained
        self.apart = {(0, 1): 1.0, (2, 9): 1.0, (4, 5): 1.0}
        self.soft = {(number, (3 * number + 1) % MENTIONS): (-1.5) ** (number % 3) for number in range(MENTIONS)}
        given = [read_labels(mentions.rows, reader, 2).rows.select("key", "label", "label_share")]
        if constrained:
            bags = {"apart": _constraint_bags(self.apart), "soft": _constraint_bags(self.soft)}
            given.append(engine.distribute(pa.table({"key": self.keys, **bags})))
        statistics = engine.share(count_corpus(mentions.rows, reader, MENTIONS))
        table = make_leaves(self.job({}), mentions.rows, statistics, *given).collect()
        ids = table["id"].to_pylist()
        self.subtrees = Subtrees.read(table.take([ids.index(key) for key in self.keys]), len(self.layout))
        self.parts, self.channels = self.subtrees.parts, FIELD_CHANNEL + len(self.layout)
        self.evidence = range(1, self.layout.find("apart"))
        self.cells = self.rows.to_pydict()
        self.relations = self.gram(np.arange(MENTIONS), np.arange(MENTIONS)).dots[:, : FIELD_CHANNEL + 1]
        self.bag, self.dots, self.sums = cache(self.bag), cache(self.dots), cache(self.sums)

    def job(self, settings, seed=0, scale=1.0):
        """A job with these settings and weights drawn at random."""
        settings = settings_from(settings, self.settings)
        features = features_of(self.layout, settings.model)
        weights = named(features, np.random.default_rng(seed).normal(0, scale, len(features)))
        return Job(self.layout, settings, weights, MENTIONS, seed)

    def gram(self, members, groups, parts=None):
        parts = parts or self.parts
        gram = new_gram(parts, members, np.array([0, len(members)]))
        probe_fill(gram, parts, members, groups, FIELD_CHANNEL + self.layout.find("apart"))
        return gram

    def bag(self, group, field):
        summed = Counter()
        for mention in group:
            summed.update(bag_of(self.parts, mention, field))
        return summed

    def dots(self, one, other):
        """The dot product of two sets of mentions, in each channel."""
        found = list(sum(self.relations[cell.py_func(left, right)].astype(float) for left in one for right in other))
        for field in range(1, len(self.layout)):
            mirrored, bag = self.layout.fields[field].kind in ("apart", "soft"), self.bag(other, field)
            found.append(sum(weight * bag[token ^ mirrored] for token, weight in self.bag(one, field).items()))
        return np.array(found)

    def sums(self, group):
        """The mentions that have each channel, and the squared norms."""
        present = self.parts.bags["count"][list(group)].sum(axis=0)
        return np.array([[present[0], *[0] * FIELD_CHANNEL, *present[1:]], self.dots(group, group)])

    def cosine(self, one, other, field):
        norms = (self.dots(one, one) * self.dots(other, other))[FIELD_CHANNEL + field] if other else 0
        return self.dots(one, other)[FIELD_CHANNEL + field] / np.sqrt(norms) if norms else 0.0

    def entropy(self, group, field):
        weights = np.abs(list(self.bag(group, field).values()))
        return -sum(share * np.log(share) for share in weights / weights.sum() if share) if len(weights) else 0.0

    def score(self, job, forest):
        return job.scorer().weights @ self.features(job, forest) + self.rules(forest)

    def features(self, job, forest):
        model, scorer = job.settings.model, job.scorer()
        found, nodes = scorer.features, branches(forest)
        found[NODE_COUNT] = -len(nodes)
        depths = sum(mention in leaves(node) for mention in leaves(forest) for node in nodes)
        found[LEAF_DEPTH] = -depths * (model.tuned_size / job.mentions if model.tuned_size else 1)
        found[CHILD_DISTANCE] = -sum(abs(len(node) - model.children) for node in nodes)
        found[CHILD_RANGE] = -sum(not model.fewest_children <= len(node) <= model.most_children for node in nodes)
        for left, right in (map(leaves, node) for node in nodes if "link" in model.potentials):
            link_formula(scorer, self.sums(left), self.sums(right), self.dots(left, right), 1.0)
        for field in self.evidence:
            edge, entropy = (position(FIELD_CHANNEL + field, feature) for feature in (EDGE, ENTROPY))
            if "edge" in model.potentials:
                found[edge] = sum(sum(self.edges(node, field)) for node in (forest, *nodes))
            if "entropy" in model.potentials:
                found[entropy] = -sum(self.entropy(leaves(node), field) for node in nodes)
        for one, other in combinations(leaves(forest), 2) if "pairwise" in model.potentials else ():
            together = any({one, other} <= leaves(entity) for entity in forest)
            found += self.affinity(len(found), one, other) * (1 if together else -1)
        return found

    def edges(self, node, field):
        return [self.cosine(leaves(child), leaves(node) - leaves(child), field) for child in node]

    def affinity(self, width, one, other):
        found, dots = np.zeros(width), self.dots(leaves(one), leaves(other))
        found[PAIRS] = 1
        for field in self.evidence:
            found[position(FIELD_CHANNEL + field, AFFINITY)] = dots[FIELD_CHANNEL + field]
        return found

    def rules(self, forest):
        """The constraints, from the cells and the pairs as they were given."""
        score = 0.0
        for node in branches(forest) if self.constrained else ():
            pairs = pairs_across(node)
            papers, passports = (self._both(column, pairs) for column in ("paper", "passport"))
            if any(pair in self.apart for pair in pairs) or any(one == other for one, other in papers):
                score += FORBIDDEN
            else:
                score += sum(self.soft.get(pair, 0.0) for pair in pairs)
            score += FORBIDDEN * any(one != other for one, other in passports)
        return score

    def _both(self, column, pairs):
        cells = self.cells[column]
        return [(cells[one], cells[other]) for one, other in pairs if cells[one] and cells[other]]


def pairs_across(node):
    """Ordered pairs of mentions under two different children."""
    return [pair for one in node for other in node - {one} for pair in product(leaves(one), leaves(other))]


def bag_of(parts, part, field):
    at = part * parts.bags.shape[1] + field
    return dict(parts.tokens[parts.token_starts[at] : parts.token_starts[at + 1]].tolist())


corpus_of = cache(Corpus)
