"""Topics and sentence embeddings as evidence."""

import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import coref_spark as cs
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence import embeddings
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import count_corpus
from coref_spark.evidence.topics import fit_topics, topic_shares
from coref_spark.evidence.words import split_words
from coref_spark.rounds.leaves import make_leaves
from coref_spark.sampler.job import Job
from coref_spark.settings.loading import settings_from
from tests.support.commands import EXAMPLE

PEOPLE = pyarrow.csv.read_csv(EXAMPLE)[:60]
THEMES = ["goal keeper league match penalty striker", "court judge appeal verdict lawyer trial"]
TOPICS = {"features": {"vectors": {"topics": 8}}}
EMBEDDINGS = {"features": {"vectors": {"embedding_model": "letters"}}}


def themed(count):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(THEMES[number % 2].split(), 4, replace=False)) for number in range(count)]


@pytest.fixture
def letters(monkeypatch):
    """An encoder that counts letters stands in for the network."""
    encoder = SimpleNamespace(encode=lambda text: np.array([text.count(letter) for letter in "aeioustn"], np.float32))
    encoder.revision = "first"
    monkeypatch.setattr(embeddings, "shared", lambda kind, model, revision: encoder)


def test_texts_with_no_word_in_common_share_a_topic():
    topics = fit_topics(split_words(pa.array(themed(40))), 2)
    goal, league, court, unknown = topic_shares(topics, split_words(pa.array(["goal", "league", "court", "tulip"])))
    assert goal @ league > 0.99 and goal @ court < 0.1 and np.isnan(unknown).all()


def test_a_text_s_topics_do_not_depend_on_its_batch():
    texts = PEOPLE["context"].combine_chunks()
    topics = fit_topics(split_words(texts), 12)
    alone = [topic_shares(topics, split_words(texts[at : at + 1]))[0] for at in range(len(texts))]
    np.testing.assert_array_equal(topic_shares(topics, split_words(texts)), alone)


def leaves_with_topics(engine, table, rows_per_batch):
    settings = settings_from(TOPICS)
    mentions = understand(LocalEngine().distribute(table), settings.input)
    layout, rows = (
        lay_out(mentions.columns, settings.features),
        engine.distribute(mentions.rows.collect(), rows_per_batch),
    )
    rows = prepare(rows, reader := Reader(layout, settings.input))
    statistics = count_corpus(rows, reader, mentions.count)
    assert statistics.vectors["context:topics/loadings"].shape[1] == 8
    leaves = make_leaves(Job(layout, settings, {}, mentions.count, 0), rows, engine.share(statistics))
    return leaves.collect().sort_by("id").to_pylist()


def test_topics_are_the_same_on_every_engine_and_in_any_order(engine, monkeypatch):
    monkeypatch.setattr("coref_spark.evidence.derived.SAMPLED", {"topics": 45})
    table = PEOPLE.drop_columns("doc_id")
    backwards = table.take(np.arange(len(table))[::-1])
    assert leaves_with_topics(engine, backwards, 7) == leaves_with_topics(LocalEngine(), table, None)


@pytest.mark.parametrize(("config", "field"), [(TOPICS, "context:topics"), (EMBEDDINGS, "context:embedding")])
def test_derived_vectors_serve_every_command(config, field, letters):
    model = cs.train(PEOPLE, config={"features": config["features"] | {"evidence": []}})
    run = cs.resolve(PEOPLE, model=model)
    assert f"field:{field}" in model.weights and all(not column.centre for column in model.columns)
    twin = PEOPLE[:1].set_column(0, "mention_id", [["twin"]])
    later = cs.update(run, twin)
    before, after = (found._stored().statistics().vectors for found in (run, later))
    assert not later.manifest["update"]["refreshed"] and before.keys() == after.keys() != set()
    assert all(np.array_equal(before[name], after[name]) and before[name].dtype.kind in "ifU" for name in before)
    explanation = cs.explain(later, "m001", "twin")
    assert explanation.together and explanation.score == pytest.approx(explanation.stored_score, abs=1e-2)
    assert next(share for share in explanation.shares if share.name == field).evidence[0].startswith("cosine")
    for mention in ({"name": twin["name"][0].as_py()}, twin.select(["name", "context"]).to_pylist()[0]):
        assert explanation.left.entity_id in cs.lookup(later, mention)["entity_id"].to_pylist()


def test_topics_alone_tell_namesakes_apart():
    rows = pa.table({"name": ["Daniel Voss"] * 20, "context": themed(20)})
    run = cs.resolve(rows, config={"features": {"evidence": [], "vectors": {"topics": 2}}}, entities=2)
    found = run.assignments["entity_id"].to_pylist()
    assert found == found[:2] * 10 and found[0] != found[1]


@pytest.mark.parametrize(
    ("columns", "vectors", "warning"),
    [
        ({"context": ["sport", None]}, {"topics": 8}, "too little text for context:topics"),
        ({"context": pa.nulls(2)}, {"embedding_model": "letters"}, "too little text for context:embedding"),
        ({}, {"topics": 8}, "no such text"),
        ({"context": ["a b", "c d"]}, {"topics": 8, "topic_columns": ["titel"]}, "topics of titel"),
    ],
)
def test_without_text_a_run_warns_and_goes_on(columns, vectors, warning, letters, caplog):
    run = cs.resolve(pa.table({"name": ["Ada King", "A. King"], **columns}), config={"features": {"vectors": vectors}})
    assert len(run.assignments) == 2 and warning in caplog.text


@pytest.mark.parametrize(
    ("config", "module", "extra"),
    [(TOPICS, "sklearn.decomposition", "topics"), (EMBEDDINGS, "huggingface_hub", "embeddings")],
)
def test_without_the_extra_the_message_says_how_to_get_it(config, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(cs.InputError, match=rf"coref-spark\[{extra}\]"):
        cs.resolve(PEOPLE, config=config)
