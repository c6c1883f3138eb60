"""Products with weights in 8-bit integers, which take half the time on a processor."""

from typing import Any

import numpy as np

LARGEST_WEIGHT = 63
"""Seven bits. With eight, processors without VNNI overflow as they add, and so differ from those that have it."""
PRODUCT, DOMAIN = "DynamicQuantizeMatMul", "com.microsoft"


def rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The integers, and the scale of each column."""
    scales = np.maximum(np.abs(weights).max(axis=0), np.float32(1e-12)) / LARGEST_WEIGHT
    return np.rint(weights / scales).astype(np.int8), scales


def quantise(model: Any) -> None:
    """Rewrite a published graph as one is built here. ONNX Runtime's own quantiser needs a place for files."""
    from onnx import TensorProto, helper, numpy_helper

    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    matrices = {name for name, one in constants.items() if len(one.dims) == 2 and one.data_type == TensorProto.FLOAT}
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            arrays = rounded(numpy_helper.to_array(constants[node.input[1]]))
            node.op_type, node.domain = PRODUCT, DOMAIN
            node.input[1:] = names = [f"{node.output[0]}.int8", f"{node.output[0]}.scales"]
            model.graph.initializer.extend(map(numpy_helper.from_array, arrays, names))
    unused = matrices - {name for node in model.graph.node for name in node.input}
    for at in reversed(range(len(constants))):
        if model.graph.initializer[at].name in unused:
            del model.graph.initializer[at]
    if all(opset.domain != DOMAIN for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
