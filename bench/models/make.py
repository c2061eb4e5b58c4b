"""Writes a model with seeded weights as ONNX, with inputs for it and ONNX Runtime's outputs."""

import argparse
import warnings
from pathlib import Path

import numpy
import onnxruntime
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from . import encoder, vision

NAMES = ["resnet50", "resnet50-v2", "mobilenet-v2", "vgg16", "encoder"]
TOKENS = 128


def network(name: str) -> nn.Module:
    torch.manual_seed(0)
    match name:
        case "resnet50":
            return vision.as_if_trained(vision.resnet50(vision.Bottleneck))
        case "resnet50-v2":
            return vision.as_if_trained(vision.resnet50(vision.PreActivation))
        case "mobilenet-v2":
            return vision.as_if_trained(vision.mobilenet_v2())
        case "vgg16":
            return vision.as_if_trained(vision.vgg16())
    return encoder.Encoder().eval()


def inputs(name: str, batch: int) -> dict[str, Tensor]:
    seeded = torch.Generator().manual_seed(1)
    if name != "encoder":
        return {"data": torch.randn(batch, 3, 224, 224, generator=seeded)}
    places = torch.arange(TOKENS).expand(batch, TOKENS)
    return {
        "input_ids": torch.randint(encoder.VOCABULARY, (batch, TOKENS), generator=seeded),
        "attention_mask": (places < 0.9 * TOKENS).long(),
        "token_type_ids": (places >= TOKENS // 2).long(),
    }


def export(name: str, model: nn.Module, path: Path) -> None:
    """The batch is symbolic. ResNet-50 v2 is written as the ONNX zoo's resnet50-v2-7.onnx is."""
    example = inputs(name, 1)
    axes = {0: "batch", 1: "tokens"} if name == "encoder" else {0: "batch"}
    as_zoo = name == "resnet50-v2"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            tuple(example.values()),
            str(path),
            input_names=list(example),
            output_names=["output"],
            dynamic_axes=dict.fromkeys([*example, "output"], axes),
            opset_version=7 if as_zoo else 17,
            keep_initializers_as_inputs=as_zoo,
            do_constant_folding=not as_zoo,
            dynamo=False,
        )


def write_case(model: Path, given: dict[str, Tensor], stem: Path) -> None:
    """Writes STEM.in.npz and STEM.expected.npz."""
    arrays = {name: tensor.numpy() for name, tensor in given.items()}
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
    outputs = {f"output_{i}": array for i, array in enumerate(session.run(None, arrays))}
    numpy.savez(f"{stem}.in.npz", **arrays)
    numpy.savez(f"{stem}.expected.npz", **outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=NAMES)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--batch", type=int, default=1, help="of the inputs")
    parser.add_argument("--weights", type=Path, help="trained weights, as a .safetensors file")
    options = parser.parse_args()
    for name in options.names:
        model = network(name)
        if options.weights:
            model.load_state_dict(load_file(options.weights))
        path = options.folder / f"{name}.onnx"
        export(name, model, path)
        write_case(path, inputs(name, options.batch), options.folder / name)


if __name__ == "__main__":
    main()
