"""An ONNX graph for an encoder of the BERT family, from its safetensors weights. Many folders hold no graph."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coref_spark.pretrained.int8 import DOMAIN, PRODUCT, rounded


class Family(NamedTuple):
    layer: str
    parts: str
    """A layer's query, key, value, their output and its norm; then the two feed-forward steps and their norm."""
    first_position: int = 0


_FORWARD = "intermediate.dense output.dense output.LayerNorm"
_BERT = Family(
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value "
    f"attention.output.dense attention.output.LayerNorm {_FORWARD}",
)
FAMILIES = {
    "bert": _BERT,
    **dict.fromkeys(["roberta", "xlm-roberta", "camembert"], _BERT._replace(first_position=2)),
    "mpnet": Family(
        "encoder.layer",
        f"attention.attn.q attention.attn.k attention.attn.v attention.attn.o attention.LayerNorm {_FORWARD}",
        first_position=2,
    ),
    "distilbert": Family(
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
        "ffn.lin1 ffn.lin2 output_layer_norm",
    ),
}
_OPSET, _IR_VERSION = 20, 9
_MASKED = -1e9
_RELATIVE = "encoder.relative_attention_bias.weight"
Weights = dict[str, np.ndarray]
Feed = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""From the token ids of a batch of texts, and a mask that is 0 at their padding, to the inputs of a graph."""


def can_build(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in FAMILIES
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("auto_map")
        and not config.get("is_decoder")
    )


def build(config: dict[str, Any], files: list[Path], with_head: bool, int8: bool) -> tuple[Any, Feed]:
    """The embedding tables stay outside the graph: a multilingual one would fill much of the 2 GB that it may have."""
    family, weights = FAMILIES[config["model_type"]], _weights(files)
    heads = config.get("num_attention_heads") or config["n_heads"]
    words, positions = (weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position"))
    segment = weights.get("embeddings.token_type_embeddings.weight", np.zeros(1, np.float32))[0]
    relative = weights.get(_RELATIVE)

    def feed(ids: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
        bias = np.where(mask, 0, _MASKED).astype(np.float32)[:, None, None]
        if relative is not None:
            bias = bias + relative[_buckets(ids.shape[1])].transpose(2, 0, 1)
        return {"embedded": words[ids] + segment + positions[family.first_position :][: ids.shape[1]], "bias": bias}

    graph = _Graph(weights, config.get("layer_norm_eps", 1e-12), int8)
    states = graph.norm("embeddings.LayerNorm", "embedded")
    for number in range(config.get("num_hidden_layers") or config["n_layers"]):
        parts = [f"{family.layer}.{number}.{part}" for part in family.parts.split()]
        states = _layer(graph, states, parts, heads, words.shape[1] // heads)
    return graph.model(["embedded", "bias"], graph.dense("classifier", states) if with_head else states), feed


def _layer(graph: "_Graph", states: str, parts: list[str], heads: int, head_width: int) -> str:
    *projections, attended, attended_norm, widen, narrow, output_norm = parts
    op, by_head = graph.op, np.array([0, 0, heads, head_width], np.int64)
    query, key, value = (op("Reshape", graph.dense(part, states), by_head) for part in projections)
    scores = op("MatMul", op("Transpose", query, perm=[0, 2, 1, 3]), op("Transpose", key, perm=[0, 2, 3, 1]))
    attention = op("Softmax", op("Add", op("Mul", scores, np.array(head_width**-0.5, np.float32)), "bias"))
    mixed = op("Transpose", op("MatMul", attention, op("Transpose", value, perm=[0, 2, 1, 3])), perm=[0, 2, 1, 3])
    mixed = op("Reshape", mixed, np.array([0, 0, -1], np.int64))
    states = graph.norm(attended_norm, op("Add", states, graph.dense(attended, mixed)))
    return graph.norm(output_norm, op("Add", states, graph.dense(narrow, op("Gelu", graph.dense(widen, states)))))


def _buckets(length: int) -> np.ndarray:
    """MPNet's class for each pair of tokens: 16 for each direction, exact up to 8 apart and then by half octaves."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances = np.abs(offsets)
    far = np.minimum(8 + (2 * np.log2(np.maximum(distances, 8) / 8)).astype(int), 15)
    return 16 * (offsets > 0) + np.where(distances < 8, distances, far)


def _weights(files: list[Path]) -> Weights:
    """The weights under uniform names, whichever head or release the encoder was saved with."""
    import onnx  # noqa: F401  (it teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    weights = {}
    for name, array in (entry for file in files for entry in load_file(file).items()):
        name = re.sub(r"^(bert|roberta|mpnet|distilbert)\.", "", name)
        weights[name.replace(".gamma", ".weight").replace(".beta", ".bias")] = array.astype(np.float32, copy=False)
    return weights


class _Graph:
    def __init__(self, weights: Weights, epsilon: float, int8: bool) -> None:
        self._weights, self._epsilon, self._int8 = weights, epsilon, int8
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        from onnx import helper, numpy_helper

        output = f"n{len(self._nodes)}"
        names = [given if isinstance(given, str) else f"{output}.{at}" for at, given in enumerate(inputs)]
        for name, given in zip(names, inputs, strict=True):
            if not isinstance(given, str):
                self._constants.append(numpy_helper.from_array(given, name))
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def dense(self, part: str, states: str) -> str:
        weights, bias = self._weights.pop(f"{part}.weight").T, self._weights[f"{part}.bias"]
        if self._int8:
            return self.op(PRODUCT, states, *rounded(weights), "", bias, domain=DOMAIN)
        return self.op("Add", self.op("MatMul", states, weights), bias)

    def norm(self, part: str, states: str) -> str:
        scale, shift = self._weights[f"{part}.weight"], self._weights[f"{part}.bias"]
        return self.op("LayerNormalization", states, scale, shift, epsilon=float(self._epsilon))

    def model(self, inputs: list[str], output: str) -> Any:
        from onnx import TensorProto, helper

        *given, taken = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (*inputs, output))
        graph = helper.make_graph(self._nodes, "encoder", given, [taken], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
