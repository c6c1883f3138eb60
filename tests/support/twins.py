"""The model, written the slow and obvious way: real summed bags, and every tree scored from scratch.

Only what holds between the names and the values of two single mentions is taken from the kernels. Other tests check it.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pyarrow as pa

from coref_spark.calibration.applying import calibrated, with_default
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.channels import FIELD_CHANNEL, IDENTICAL, IDENTICAL_COMMON, LEVELS, NAME_CHANNELS
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import count_corpus
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import binaries
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.learning.labels import read_labels
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.rows import Subtrees
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts
from coref_spark.scoring.gain import FORBIDDEN
from coref_spark.scoring.layers import BIAS, FIRST_INPUT, OUTPUT, WIDTH
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import CHANCE, features_of, inputs_of, named
from coref_spark.settings.loading import settings_from
from tests.support.link_twin import Side, link_features, network_output
from tests.support.trees import MENTIONS, branches, leaves, pairs_across

NAMES = ["John Smith", "John Smith", "J. Smith", "Smith", "John F. Smith", "Jon Smith", "Ada Obi", None]
WORDS = ["harbour", "violin", "senate", "orchard", "glacier", "tribunal", "bakery", "comet", "ferry"]
EVIDENCE = ["words", "near", "names_around", "same_document", "type", "columns", "name_words"]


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
            "born": drawn(["1984-03-09", "1984-03-09", "1984-09-03", "1984-03-08", "1951-11-30", None]),
            "aliases": drawn(["Ada Obi", "Smithy", None, None, None]),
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


def random_network(rng, inputs, scale=1.0):
    return Network(tuple(inputs), rng.normal(0, 0.2 * scale, (FIRST_INPUT + len(inputs), WIDTH)))


def output_of(matrix, inputs):
    """Of a network's matrix, for a value of each of its inputs."""
    return network_output(inputs @ matrix[FIRST_INPUT:], matrix[:WIDTH], matrix[BIAS], matrix[OUTPUT])


def weighted(weights, features):
    return sum(weights.get(group, {}).get(name, 0.0) * value for (group, name), value in features.items())


def channel_names(layout):
    levels = [(field.name, level) for field in layout.fields if field.kind == "value" for level in LEVELS]
    return [*NAME_CHANNELS, *(field.name for field in layout.fields[1:]), *levels]


class Corpus:
    """A few invented mentions with every sort of field, as the kernels take them and as dictionaries."""

    def __init__(self, constrained, crowd=1):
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
        statistics = count_corpus(prepared := prepare(mentions.rows, reader), reader, MENTIONS)
        statistics = replace(statistics, names=crowd * statistics.names)
        blank = Job(self.layout, self.settings, {}, MENTIONS, 0)
        found = make_leaves(blank, prepared, engine.share(statistics), *given).cache()
        self.calibration, table = calibrated(engine, blank, statistics, found), found.collect()
        ids = table["id"].to_pylist()
        self.subtrees = Subtrees.read(table.take([ids.index(key) for key in self.keys]), len(self.layout))
        self.parts, self.cells, fields = self.subtrees.parts, self.rows.to_pydict(), self.layout.fields
        self.values = [field.name for field in fields if field.kind == "value"]
        self.bags = {number: fields[number].name for number in range(1 + len(self.values), self.layout.find("apart"))}
        self.chances = {name: 0.01 * number for number, name in self.bags.items()}
        pairs = np.indices((MENTIONS, MENTIONS)).reshape(2, -1)
        self.of_two = compare_parts(self.parts, *pairs, blank.scorer()).dots.reshape(MENTIONS, MENTIONS, -1)
        self.within = np.zeros(self.of_two.shape[2], bool)
        self.within[[IDENTICAL, IDENTICAL_COMMON, *range(FIELD_CHANNEL + 1, self.layout.channels.levels)]] = True
        self.of_two[np.diag_indices(MENTIONS)] *= self.within  # the channels in which a part is measured with itself
        self.bag, self.dots, self.sums, self.link = map(cache, (self.bag, self.dots, self.sums, self.link))
        self.entropy = cache(self.entropy)

    def job(self, settings, seed=0, scale=1.0):
        """A job with these settings, and with weights drawn at random. Under `link` it has a network too."""
        settings, rng = settings_from(settings, self.settings), np.random.default_rng(seed)
        features = features_of(self.layout, settings.model)
        weights = named(features, rng.normal(0, scale, len(features)), {CHANCE: self.chances})
        network = random_network(rng, inputs, scale) if (inputs := inputs_of(features)) else None
        return Job(self.layout, settings, weights, MENTIONS, seed, network=network)

    def default_job(self, settings, seed=0):
        """A job under the shipped model."""
        return with_default(self.job(settings, seed), replace(self.calibration, chances=self.chances))

    def bag(self, group, field):
        summed = Counter()
        for mention in group:
            summed.update(bag_of(self.parts, mention, field))
        return summed

    def dots(self, one, other):
        """The dot product of two sets of mentions, in each channel."""
        found = self.of_two[np.ix_(list(one), list(other))].sum(axis=(0, 1))
        for field in range(1 + len(self.values), len(self.layout)):
            mirrored, bag = self.layout.fields[field].kind in ("aliases", "apart", "soft"), self.bag(other, field)
            products = (weight * bag[token ^ mirrored] for token, weight in self.bag(one, field).items())
            found[FIELD_CHANNEL + field] = sum(products)
        return found

    def sums(self, group):
        """The mentions that have each channel, and the squared norms."""
        present, norms = self.parts.bags["count"][list(group)].sum(axis=0), self.dots(group, group)
        return np.array(
            [[present[0], *[0] * FIELD_CHANNEL, *present[1:], *[0] * len(LEVELS) * len(self.values)], norms]
        )

    def link(self, one, other):
        def by_name(channels):
            return dict(zip(channel_names(self.layout), channels.tolist(), strict=True))

        sides = [Side(len(group), *map(by_name, self.sums(group))) for group in (one, other)]
        return link_features(*sides, by_name(self.dots(one, other)), self.values, self.chances)

    def cosine(self, one, other, field):
        norms = (self.dots(one, one) * self.dots(other, other))[FIELD_CHANNEL + field] if other else 0
        return self.dots(one, other)[FIELD_CHANNEL + field] / np.sqrt(norms) if norms else 0.0

    def entropy(self, group, field):
        """The lowest bit of a token is a flag, and no part of what it stands for."""
        summed = Counter()
        for token, weight in self.bag(group, field).items():
            summed[token >> 1] += abs(weight)
        return -sum(weight / summed.total() * np.log(weight / summed.total()) for weight in summed.values() if weight)

    def score(self, job, forest):
        learned = weighted(job.weights, self.features(job, forest)) + self.network(job, forest)
        return learned - self.penalty(job, forest) + self.rules(forest)

    def network(self, job, forest):
        total = 0.0
        for node in branches(forest) if job.network else ():
            features = self.link(*map(leaves, node))
            total += output_of(job.network.matrix, np.array([features.get(key, 0.0) for key in job.network.inputs]))
        return total

    def penalty(self, job, forest):
        model, nodes = job.settings.model, branches(forest)
        depths = sum(mention in leaves(node) for mention in leaves(forest) for node in nodes)
        return (
            model.node_count * len(nodes)
            + model.leaf_depth * depths * (model.tuned_size / job.mentions if model.tuned_size else 1)
            + model.child_distance * sum(abs(len(node) - model.children) for node in nodes)
            + model.child_range * sum(not model.fewest_children <= len(node) <= model.most_children for node in nodes)
        )

    def features(self, job, forest):
        """Those that are learned, by group and name, summed over the forest."""
        potentials, found, nodes = job.settings.model.potentials, Counter(), branches(forest)
        for node in nodes if "link" in potentials else ():
            found.update(self.link(*map(leaves, node)))
        for field, name in self.bags.items():
            if "edge" in potentials:
                found[f"field:{name}", "edge"] = sum(sum(self.edges(node, field)) for node in (forest, *nodes))
            if "entropy" in potentials:
                found[f"field:{name}", "entropy"] = -sum(self.entropy(leaves(node), field) for node in nodes)
        for one, other in combinations(leaves(forest), 2) if "pairwise" in potentials else ():
            together = any({one, other} <= leaves(entity) for entity in forest)
            (found.update if together else found.subtract)(self.affinity(one, other))
        return found

    def edges(self, node, field):
        return [self.cosine(leaves(child), leaves(node) - leaves(child), field) for child in node]

    def affinity(self, one, other):
        dots = self.dots(leaves(one), leaves(other))
        cosines = {(f"field:{name}", "affinity"): dots[FIELD_CHANNEL + field] for field, name in self.bags.items()}
        cosines.pop(("field:name:aliases", "affinity"), None)
        return {("structure", "pairs"): 1, **cosines}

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


def bag_of(parts, part, field):
    at = part * parts.bags.shape[1] + field
    return dict(parts.tokens[parts.token_starts[at] : parts.token_starts[at + 1]].tolist())


corpus_of = cache(Corpus)
