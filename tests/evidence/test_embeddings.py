"""Sentence encoders under ONNX Runtime."""

import json
import math

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import erf, softmax

import coref_spark as cs
from coref_spark.errors import InputError
from coref_spark.evidence import embeddings
from coref_spark.pretrained import transformer

pytest.importorskip("onnxruntime", reason="needs the embeddings extra")
WORDS, WIDTH, HEADS = ["[UNK]", "ada", "king", "met", "lovelace"], 8, 2
TEXT = "ada king met " * 7


def tiny_model(folder, kind="bert", pooling=None, prefix=""):
    from safetensors.numpy import save_file

    rng, family = np.random.default_rng(0), transformer.FAMILIES[kind]
    shapes = {"embeddings.word_embeddings.weight": (len(WORDS), WIDTH)}
    shapes["embeddings.position_embeddings.weight"] = (40, WIDTH)
    if kind == "mpnet":
        shapes["encoder.relative_attention_bias.weight"] = (32, HEADS)
    elif kind != "distilbert":
        shapes["embeddings.token_type_embeddings.weight"] = (2, WIDTH)
    for part in ["embeddings.LayerNorm", *(f"{family.layer}.0.{part}" for part in family.parts.split())]:
        shapes |= {f"{part}.weight": (WIDTH,) * (1 if "norm" in part.lower() else 2), f"{part}.bias": (WIDTH,)}
    weights = {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file({prefix + name: array for name, array in weights.items()}, folder / "model.safetensors")
    sizes = {"num_attention_heads": HEADS, "num_hidden_layers": 1, "max_position_embeddings": 40}
    vocabulary = {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(WORDS)}, "unk_token": "[UNK]"}
    files = {
        "config.json": {"model_type": kind, "hidden_act": "gelu", **sizes},
        "tokenizer.json": {"version": "1.0", "model": vocabulary, "pre_tokenizer": {"type": "WhitespaceSplit"}},
        "1_Pooling/config.json": pooling or {},
    }
    (folder / "1_Pooling").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return weights


def plain_states(weights, kind, text):
    """One layer of a transformer, a head and a pair of tokens at a time."""

    def dense(part, rows):
        return rows @ weights[f"{part}.weight"].T + weights[f"{part}.bias"]

    def norm(part, rows):
        rows = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
        return rows * weights[f"{part}.weight"] + weights[f"{part}.bias"]

    def bias(head, offset):
        bucket = abs(offset) if abs(offset) < 8 else min(15, 8 + int(math.log(abs(offset) / 8, 16) * 8))
        return weights["encoder.relative_attention_bias.weight"][bucket + 16 * (offset > 0), head]

    family, ids = transformer.FAMILIES[kind], [WORDS.index(word) for word in text.split()]
    parts, at = [f"{family.layer}.0.{part}" for part in family.parts.split()], np.arange(len(ids))
    rows = weights["embeddings.word_embeddings.weight"][ids]
    rows = rows + weights["embeddings.position_embeddings.weight"][at + 2 * (kind in ("mpnet", "xlm-roberta"))]
    rows = norm("embeddings.LayerNorm", rows + weights.get("embeddings.token_type_embeddings.weight", [0])[0])
    mixed = []
    for head, (q, k, v) in enumerate(zip(*(np.hsplit(dense(part, rows), HEADS) for part in parts[:3]), strict=True)):
        biases = [[bias(head, j - i) for j in at] for i in at] if kind == "mpnet" else 0
        mixed.append(softmax(q @ k.T / math.sqrt(WIDTH / HEADS) + biases, axis=1) @ v)
    rows = norm(parts[4], rows + dense(parts[3], np.hstack(mixed)))
    wide = dense(parts[5], rows)
    return norm(parts[7], rows + dense(parts[6], wide * (1 + erf(wide / math.sqrt(2))) / 2))


def assert_embeds(folder, expected):
    (found,) = embeddings.embed(str(folder), pa.array([TEXT]))
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "prefix"), [("bert", ""), ("xlm-roberta", "roberta."), ("mpnet", ""), ("distilbert", "")]
)
def test_the_graph_is_the_transformer(tmp_path, kind, prefix):
    assert_embeds(tmp_path, plain_states(tiny_model(tmp_path, kind, prefix=prefix), kind, TEXT).mean(0))


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda states: states[0]),
        ({"pooling_mode": ["lasttoken", "mean"]}, lambda states: np.append(states[-1], states.mean(0))),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode_max_tokens": True}, lambda states: states.max(0)),
    ],
)
def test_tokens_are_pooled_as_the_folder_says(tmp_path, pooling, pool):
    assert_embeds(tmp_path, pool(plain_states(tiny_model(tmp_path, pooling=pooling), "bert", TEXT)))


def test_any_other_encoder_runs_from_its_own_graph(tmp_path):
    from onnx import numpy_helper, parser

    table = tiny_model(tmp_path)["embeddings.word_embeddings.weight"]
    (tmp_path / "config.json").write_text('{"model_type": "other"}')
    with pytest.raises(InputError, match=r"of type other.*onnx/model\.onnx"):
        embeddings.load_encoder(str(tmp_path))
    model = parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 20]> g (int64[1,T] input_ids, int64[1,T] attention_mask) '
        "=> (float[1,T,8] states) { states = Gather(table, input_ids) }"
    )
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert_embeds(tmp_path, table[1:4].mean(0))


def test_each_distinct_text_is_encoded_once_and_alike_in_any_batch(tmp_path):
    tiny_model(tmp_path)
    texts, model = ["ada", "king met " * 300, "ada", "", "lovelace ada"], str(tmp_path)
    together = embeddings.embed(model, pa.array(texts))
    embeddings.embed(model, pa.array(texts[::-1]))
    assert embeddings.load_encoder(model).encode.cache_info().misses == 4
    np.testing.assert_array_equal(together, [embeddings.Encoder(model).encode(text) for text in texts])


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_folder_is_one_message(tmp_path, file):
    tiny_model(tmp_path)
    (tmp_path / file).write_text("{}")
    with pytest.raises(InputError, match="sentence encoder"):
        embeddings.load_encoder(str(tmp_path))


@pytest.mark.pretrained
def test_a_real_encoder_agrees_with_its_published_graph():
    texts = pa.array(["The keeper saved a penalty.", "A football match was won.", "The judge ruled on the appeal."])
    keeper, football, judge = built = embeddings.embed("sentence-transformers/all-MiniLM-L6-v2", texts)
    assert keeper @ football > judge @ football
    np.testing.assert_allclose(built, embeddings.embed("Xenova/all-MiniLM-L6-v2", texts), atol=1e-5)


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["Ada King", "Ada Lovelace", "O’Neil & Sons", *(f"King {n}" for n in range(12)), "Zoë King"], "ENGLISH"),
        (["Ада Кинг", "Ada King", "Król", "Lovelace"], "MULTILINGUAL"),
    ],
)
def test_auto_embeds_the_names_by_the_encoder_that_they_need(tmp_path, monkeypatch, names, wanted):
    (folder := tmp_path / "encoder").mkdir()
    tiny_model(folder)
    for choice in ("ENGLISH", "MULTILINGUAL"):
        monkeypatch.setattr(embeddings, choice, str(folder if choice == wanted else tmp_path))
    run = cs.resolve(pa.table({"name": names}), config={"features": {"vectors": {"embedding_model": "auto"}}})
    assert "field:name:embedding" in run.manifest["model"]["weights"]
    assert len(cs.update(run, pa.table({"name": ["Ada"]})).assignments) == len(names) + 1
