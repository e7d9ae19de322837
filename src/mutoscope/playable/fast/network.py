"""The fast model as it plays: the agent's position is explicit state, and the predictor draws to match it."""

import math

import torch
from torch import Tensor, nn

from mutoscope.nn.cells import to_cells, to_planes
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.fast.entrances import Entrances
from mutoscope.playable.fast.motion import NOISE_LEVELS, distances
from mutoscope.playable.fast.predictor import CONTEXT, Predictor
from mutoscope.playable.fast.tracker import Tracker
from mutoscope.playable.network import PlayableNetwork, with_history
from mutoscope.video.config import Size

_TRACKED_CELLS = 32_768  # at a time, which keeps the tracker's work in the processor's cache


class FastNetwork(PlayableNetwork):
    def __init__(self, config: PlayableConfig, size: Size) -> None:
        super().__init__(size, config.num_actions, CONTEXT)
        # Cells grow with the picture, so that the networks see as far whatever its size.
        self.cell = min(16, max(4, 2 * round(math.sqrt(size.width * size.height) / 56)))
        self.rows, self.columns = -(-size.height // self.cell), -(-size.width // self.cell)
        self.tracker = Tracker(self.cell)
        self.predictor = Predictor(self.rows, self.columns, self.cell)
        self.entrances = Entrances(self.rows, self.columns, 3 * self.cell**2)
        self.background = nn.Buffer(torch.zeros(self.rows, self.columns, 3 * self.cell**2))
        self.contrast = nn.Buffer(torch.ones(()))  # how much a moving pixel changes, in grey levels
        self.agent_radius = nn.Buffer(torch.zeros(()))  # in cells
        self.centres = nn.Buffer(torch.zeros(config.num_actions, 2))
        self.bounds = nn.Buffer(torch.zeros(2, 2))  # the lowest and highest position in the footage

    @property
    def centroids(self) -> Tensor:
        return self.centres

    def foreground(self, frames: Tensor) -> Tensor:
        """Frames as cells, less the background, with moving things at about unit contrast."""
        return (to_cells(frames, self.cell) - self.background) / self.contrast

    @torch.no_grad()
    def locate(self, frames: Tensor) -> Tensor:
        """The agent's position in each frame, (..., xy)."""
        chunk = max(1, _TRACKED_CELLS // (self.rows * self.columns)) * (64 if frames.is_cuda else 1)
        found = [self.tracker.agent(self.foreground(part)) for part in frames.flatten(0, -4).split(chunk)]
        return torch.cat(found).view(*frames.shape[:-3], 2)

    def infer_directions(self, clips: Tensor) -> Tensor:
        return self.locate(clips).diff(dim=1)

    def classify(self, directions: Tensor) -> Tensor:
        return (directions[..., None, :] - self.centres).square().sum(-1).argmin(-1)

    def begin(self, clips: Tensor) -> tuple[Tensor, ...]:
        memory = self.foreground(with_history(clips, CONTEXT))
        return self.locate(clips[:, -1]), torch.zeros(len(clips), device=clips.device), memory

    def forward(self, blend: Tensor, noise: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        position, still_steps, memory = state
        entrance, still_steps = self.entrances(still_steps, noise)
        past = list((memory + entrance).unbind(1))

        low, high = self.bounds
        target = (position + blend @ self.movements).clamp(low.minimum(position), high.maximum(position))
        cue = self.predictor.cue(self.rows, self.columns, position, target)
        drawing = self.predictor(past, self.predictor.scene(self.background[None]) + cue)
        # Whole grey levels, as in the footage: changes too small to show cannot build up.
        levels = (drawing.foreground * self.contrast + self.background).round().clamp(0, 255)
        drawn = (levels - self.background) / self.contrast

        beyond_agent = distances(position, target, self.rows, self.columns, self.cell) > self.agent_radius
        others = (drawn - past[-1]).abs().amax(-1) * self.contrast * beyond_agent
        still_steps = (still_steps + 1) * (others.amax((1, 2)) <= 2 * NOISE_LEVELS)
        frame = to_planes(levels, self.cell)[..., : self.size.height, : self.size.width].permute(0, 2, 3, 1)
        return frame.to(torch.uint8), target, still_steps, torch.stack([*past[1:], drawn], 1)
