"""Models under ONNX Runtime as taggers, and the work that is kept when one is interrupted."""

import json
import logging
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

import coref_spark as cs
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.extraction import progress, tagging
from coref_spark.extraction.tagger import OnnxTagger, load_tagger, revision_of
from coref_spark.pretrained.loading import Files, Network
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from tests.evidence.test_embeddings import tiny_model
from tests.extraction.samples import WIDTH, embeddings, folder, tiny_tagger
from tests.extraction.test_ner import names

TEXT = "Then Adaeze Okafor flew to Oslo. She met Li there. " * 9


def test_a_model_with_only_weights_and_a_list_of_pieces(tmp_path):
    tagger = load_tagger(str(tiny_tagger(tmp_path)))
    assert tagger is load_tagger(str(tmp_path), revision_of(str(tmp_path)))
    assert names(tagger, TEXT) == ["Adaeze Okafor", "Oslo", "Li"] * 9


def test_a_published_graph_comes_before_the_weights_and_serves_any_family(tmp_path):
    from onnx import numpy_helper, parser

    graph = parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 20]> g (int64[B,T] input_ids, int64[B,T] attention_mask) '
        "=> (float[B,T,3] logits) { states = Gather(table, input_ids)\n logits = MatMul(states, head) }"
    )
    only_places = np.eye(WIDTH, 3, dtype=np.float32)[[0, 0, 2, 3]]
    graph.graph.initializer.extend(map(numpy_helper.from_array, (embeddings(), only_places), ("table", "head")))
    config = json.loads((tiny_tagger(tmp_path) / "config.json").read_text())
    other = json.dumps(config | {"model_type": "deberta"})
    with pytest.raises(InputError, match=r"of type deberta.*extract --spans"):
        OnnxTagger(str(folder(tmp_path, {"config.json": other})))
    for described in (other, json.dumps(config)):
        folder(tmp_path, {"config.json": described, "onnx/model.onnx": graph.SerializeToString()})
        assert names(OnnxTagger(str(tmp_path)), TEXT) == ["Oslo"] * 9


@pytest.mark.parametrize("kind", ["bert", "mpnet"])
def test_padding_changes_nothing_and_int8_little(tmp_path, kind):
    tiny_model(tmp_path, kind)
    files = Files(str(tmp_path), "", None)
    ids, mask = np.array([[1, 2, 3, 4, 2], [3, 1, 2, 0, 0]]), np.array([[1] * 5, [1, 1, 1, 0, 0]])
    together = Network(files)(ids, mask)
    np.testing.assert_allclose(together[1, :3], Network(files)(ids[1:, :3], mask[1:, :3])[0], atol=1e-5)
    assert 0 < np.abs(Network(files, int8=True)(ids, mask) - together).max() < 0.05


def test_windows_keep_their_tags_in_batches(tmp_path):
    tagger, rng = OnnxTagger(str(tiny_tagger(tmp_path))), np.random.default_rng(0)
    windows = [rng.integers(4, 70, length).tolist() for length in rng.integers(1, 60, 80)]
    assert tagger.tag(windows) == [tagger.tag([window])[0] for window in windows]


def test_a_model_that_is_no_tagger_is_refused(tmp_path):
    tiny_model(tmp_path)
    with pytest.raises(InputError, match=r"not trained to tag.*token-classification"):
        load_tagger(str(tmp_path))


@pytest.mark.parametrize("module", ["onnxruntime", "huggingface_hub", "tokenizers"])
def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"needs {module}.*pip install 'coref-spark\[ner\]'"):
        cs.extract(folder(tmp_path / "news", {"a": TEXT}), ner=tiny_tagger(tmp_path / "model"))


@pytest.mark.parametrize("passage", [100, 10_000])
def test_an_interrupted_extract_goes_on_where_it_stopped(tmp_path, monkeypatch, passage):
    def recognise(tagger, text):
        if len(read) == 5 and not resumed:
            raise KeyboardInterrupt
        read.append(text)
        return real(tagger, text)

    read, real, resumed = [], tagging.recognise, False
    monkeypatch.setattr(tagging, "recognise", recognise)
    monkeypatch.setattr(tagging, "PASSAGE_CHARS", passage)
    monkeypatch.setattr(LocalEngine, "run", lambda self, tasks: [task() for task in tasks])
    news, model = folder(tmp_path / "news", {f"{n}": f"{n} {TEXT}" for n in range(8)}), tiny_tagger(tmp_path / "model")
    with pytest.raises(KeyboardInterrupt):
        cs.extract(news, ner=model, out=tmp_path / "out.parquet")
    resumed = True
    cs.extract(news, ner=model, out=tmp_path / "out.parquet")
    assert "".join(read) == "".join(f"{n} {TEXT}" for n in range(8))
    assert {file.name for file in tmp_path.iterdir()} == {"news", "model", "out.parquet"}
    monkeypatch.undo()
    whole = cs.extract(news, ner=model, types="LOC PER", out=tmp_path / "whole.parquet")
    assert len(whole) == 8 * 27
    assert pq.read_table(tmp_path / "out.parquet") == pq.read_table(tmp_path / "whole.parquet")


def test_the_bar_says_how_long_is_left(monkeypatch, caplog):
    def done():
        if len(shares) == 1:
            watched.set()
        return shares.pop(0) if len(shares) > 1 else shares[0]

    shares, watched, clock = [0, 25, 25], threading.Event(), iter([0])
    monkeypatch.setattr(progress, "SHORTEST_PAUSE", 0.001)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock, 100)))
    with caplog.at_level(logging.INFO, "coref_spark"), progress.progress_bar("Names", 100, done):
        watched.wait()
    assert caplog.messages == [
        "Names [--------------------] 0%",
        "Names [#####---------------] 25%, about 5 min left",
        "Names [####################] 100%",
    ]


@pytest.mark.pretrained
def test_the_default_model_reads_past_its_window():
    text = "Yesterday Margaret Thornbury said that she would leave the firm in the spring. " * 45
    assert names(load_tagger(DEFAULT_NER_MODEL), text) == ["Margaret Thornbury"] * 45
