"""From a PyTorch module to an ONNX file."""

import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn


def to_onnx(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], notes: dict[str, str] | None = None
) -> bytes:
    """Shapes are fixed at those of `inputs`. `notes` become the file's metadata."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists optional packages that are absent
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    # The exporter notes each node's source file, which would tell of the user's folders.
    parts: list[Any] = [graph, *graph.all_nodes(), *graph.inputs, *graph.initializers.values()]
    for part in parts:
        part.metadata_props.clear()
    program.model.metadata_props.update(notes or {})
    return program.model_proto.SerializeToString()
