"""What training learns from: labelled leaves, and a job that starts from the default model or a given one."""

import logging
from dataclasses import dataclass, replace
from functools import partial

from coref_spark.calibration.applying import calibrated, with_default, with_model
from coref_spark.calibration.default import Calibration
from coref_spark.columns.column import Mentions
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import count_corpus
from coref_spark.learning.labels import Labels, informative, read_labels
from coref_spark.learning.ranking import PairSampling
from coref_spark.metrics import Labelling
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.rows import ROUTED
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingSet:
    job: Job
    leaves: Dataset
    labels: Labels
    is_sample: bool = False
    """Whether whole entities are labelled among other mentions. They are then taken to have been drawn by size."""
    calibration: Calibration | None = None

    @property
    def sampling(self) -> PairSampling:
        share = self.job.settings.train.examples / self.labels.mentions
        return PairSampling(share, self.labels.mentions / self.labels.entities if self.is_sample else None)


def training_set_of(
    engine: Engine, mentions: Mentions, settings: Settings, labelling: Labelling, seed: int, start: Model | None = None
) -> TrainingSet:
    if "entity_id" not in mentions.rows.schema.names:
        raise InputError(
            f"{mentions.origin} has no entity_id column to learn from. Add one, name it with "
            "--column entity_id=HEADER, or give pairs in --constraints."
        )
    labels = read_labels(mentions.rows, labelled_reader(mentions, settings), settings.train.folds)
    log.info("%s mentions are labelled, with %s entities.", f"{labels.mentions:,}", f"{labels.entities:,}")
    bags = labels.rows.select("key", "label", "label_share")
    job, leaves, calibration = labelled_leaves(engine, mentions, settings, seed, bags, start)
    blocks = None
    if labelling == "complete" and settings.train.states == "chain":
        blocks = engine.share(labels.blocks | labels.has_many_variants)
    if not settings.features.edges:  # a neighbour is evidence, whether it is labelled or not
        leaves = leaves.map(partial(informative, job, blocks), ROUTED)
    leaves = leaves.cache()
    job = replace(job, mentions=leaves.count())
    return TrainingSet(job, leaves, labels, labels.mentions < job.mentions, calibration)


def labelled_reader(mentions: Mentions, settings: Settings) -> Reader:
    return Reader(lay_out(mentions.columns, settings.features, labelled=True), settings.input)


def labelled_leaves(
    engine: Engine, mentions: Mentions, settings: Settings, seed: int, bags: Dataset, start: Model | None
) -> tuple[Job, Dataset, Calibration | None]:
    """A leaf for every mention, with the `bags` of those that have labels."""
    reader = labelled_reader(mentions, settings)
    prepared = prepare(mentions.rows, reader).cache()
    statistics = count_corpus(prepared, reader, mentions.count)
    job = Job(reader.layout, settings, {}, mentions.count, seed)
    leaves = make_leaves(job, prepared, engine.share(statistics), bags)
    if start:
        return with_model(job, start), leaves, None
    calibration = calibrated(engine, job, statistics, leaves := leaves.cache())
    return with_default(job, calibration), leaves, calibration


def check_labels(labels: Labels, mentions: int, labelling: Labelling) -> None:
    if not labels.mentions:
        raise InputError(
            "The entity_id column is empty, so nothing can be learned. Label some rows, or resolve with no model."
        )
    if labels.entities == labels.mentions:
        raise InputError(
            "Nothing can be learned: no two rows have the same entity_id. Label several mentions of some entities."
        )
    if labels.entities == 1 and (labelling == "partial" or labels.mentions == mentions):
        raise InputError("Nothing can be learned: every labelled row has the same entity_id. Label a second entity.")
