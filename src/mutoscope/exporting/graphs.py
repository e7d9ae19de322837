"""ONNX graphs that need nothing but a runtime: all of a game's state is one vector, which starts as zeros."""

import json

import torch
from torch import Tensor, nn

from mutoscope.generator.model import GeneratorModel
from mutoscope.generator.network import GeneratorNetwork
from mutoscope.nn.onnx import to_onnx
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.network import PlayableNetwork


def step_graph(model: PlayableModel, seed: int = 0) -> bytes:
    """From (action, noise, state) to (frame, next_state). Zeros stand for the start that `seed` picks."""
    step = _Step(model.network, seed % model.num_starts)
    inputs = {"action": torch.zeros(model.num_actions), "noise": torch.zeros(1), "state": 0 * step.first}
    notes = {"fps": model.fps, "directions": model.directions, "steering": model.steering}
    return to_onnx(step, inputs, ["frame", "next_state"], _as_text(notes))


def start_graph(model: PlayableModel) -> bytes:
    """From as many frames as the model remembers, at its size, to the state after them."""
    return to_onnx(_Start(model.network), {"frames": model.network.starts[0]}, ["state"])


def generator_graph(model: GeneratorModel, frames: int) -> bytes:
    """From standard normal (content, motion) and a class's number to one clip."""
    content, motion = (noise[0].cpu() for noise in model.network.noise(1, frames))
    inputs = {"content": content, "motion": motion, "label": torch.zeros(1, dtype=torch.long)}
    notes = {"fps": model.fps, "classes": model.classes}
    return to_onnx(_Clip(model.network, frames), inputs, ["clip"], _as_text(notes))


class _Start(nn.Module):
    def __init__(self, network: PlayableNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> Tensor:
        return _packed(self.network.begin(frames[None]))


class _Step(nn.Module):
    def __init__(self, network: PlayableNetwork, start: int) -> None:
        super().__init__()
        parts = network.begin(network.starts[start][None])
        self.network, self.first = network, nn.Buffer(_packed(parts))
        self._layout = [(part.shape, part.dtype) for part in parts]

    def forward(self, action: Tensor, noise: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        flat = state.where(state[:1] > 0, self.first)[1:].split([shape.numel() for shape, _ in self._layout])
        parts = (part.view(shape).to(dtype) for part, (shape, dtype) in zip(flat, self._layout, strict=True))
        frame, *following = self.network(action[None], noise, *parts)
        return frame[0], _packed(tuple(following))


class _Clip(nn.Module):
    def __init__(self, network: GeneratorNetwork, frames: int) -> None:
        super().__init__()
        self.network, self._frames = network, frames

    def forward(self, content: Tensor, motion: Tensor, label: Tensor) -> Tensor:
        codes = self.network.plan(content[None], motion[None], label, self._frames)
        return self.network.draw(*codes, label, self._frames)[0]


def _packed(parts: tuple[Tensor, ...]) -> Tensor:
    """A leading 1 tells a real state from zeros."""
    return torch.cat([torch.ones(1), *(part.flatten().float() for part in parts)])


def _as_text(notes: dict[str, object]) -> dict[str, str]:
    return {name: json.dumps(value) for name, value in notes.items()}
