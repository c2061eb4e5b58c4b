"""Writes the files beside it: a small classifier, an input, and ONNX Runtime's outputs for that."""

from pathlib import Path

import numpy
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

HERE = Path(__file__).parent
SHAPES = {
    "stem": (8, 3, 3, 3),
    "scale": (8,),
    "shift": (8,),
    "mean": (8,),
    "variance": (8,),
    "mix": (8, 8, 1, 1),
    "classes": (10, 8),
    "bias": (10,),
}

random = numpy.random.default_rng(0)
weights = {name: random.normal(0, 0.4, shape).astype("f4") for name, shape in SHAPES.items()}
weights["variance"] = 1 + weights["variance"] ** 2
node = helper.make_node
graph = helper.make_graph(
    [
        node("Conv", ["image", "stem"], ["a"], "conv1", pads=[1, 1, 1, 1], strides=[2, 2]),
        node("BatchNormalization", ["a", "scale", "shift", "mean", "variance"], ["b"], "norm"),
        node("Relu", ["b"], ["c"], "relu"),
        node("Conv", ["c", "mix"], ["d"], "conv2"),
        node("Add", ["c", "d"], ["e"], "shortcut"),
        node("GlobalAveragePool", ["e"], ["f"], "pool"),
        node("Flatten", ["f"], ["g"], "flatten"),
        node("Gemm", ["g", "classes", "bias"], ["logits"], "dense", transB=1),
        node("Softmax", ["logits"], ["probabilities"], "softmax"),
    ],
    "classifier",
    [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 12, 12])],
    [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 10])
        for name in ("logits", "probabilities")
    ],
    [numpy_helper.from_array(array, name) for name, array in weights.items()],
)
model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
onnx.save(model, HERE / "model.onnx")

image = random.normal(0, 1, (1, 3, 12, 12)).astype("f4")
outputs = onnxruntime.InferenceSession(HERE / "model.onnx").run(None, {"image": image})
numpy.savez(HERE / "in.npz", image=image)
numpy.savez_compressed(HERE / "expected.npz", output_0=outputs[0], output_1=outputs[1])
