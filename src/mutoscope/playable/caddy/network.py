"""CADDY as it labels and plays."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.metrics.tracking import follow_agent
from mutoscope.nn.cells import put_channels_last
from mutoscope.playable.caddy.actions import ActionNetwork
from mutoscope.playable.caddy.layers import GRID, Decoder, Dynamics, Encoder, features_of
from mutoscope.playable.caddy.presets import PRESETS, REAL_OBSERVATIONS
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.network import PlayableNetwork, with_history
from mutoscope.video.config import Size

_ENCODED_PIXELS = 500_000  # at a time, which keeps the encoder's work in the processor's cache


class CaddyNetwork(PlayableNetwork):
    def __init__(self, config: PlayableConfig, size: Size) -> None:
        super().__init__(size, config.num_actions, REAL_OBSERVATIONS)
        self.config, self.preset = config, (preset := PRESETS[config.preset])
        self._padding = (0, -size.width % GRID, 0, -size.height % GRID)
        rows, columns = (2 * -(-side // GRID) for side in (size.height, size.width))
        self.encoder = Encoder(preset.stack, preset.features)
        self.actions = ActionNetwork(preset.features, preset.direction_size, config.num_actions)
        command = config.num_actions + preset.direction_size
        self.dynamics = Dynamics(preset.features, preset.hidden, command, rows, columns)
        self.decoder = Decoder(preset.hidden)
        self.projection = nn.Conv2d(preset.features, preset.hidden, 3, padding=1)  # for pretraining
        # Training numbers its actions by chance. This holds its number for each action that users see.
        self.order = nn.Buffer(torch.arange(config.num_actions))
        put_channels_last(self)

    @property
    def centroids(self) -> Tensor:
        return self.actions.centroids[self.order]

    def pictures(self, clips: Tensor) -> Tensor:
        """Frames (clips, time, ...) as padded pictures (time, clips, RGB, height, width) in [−1, 1]."""
        planes = clips.transpose(0, 1).flatten(0, 1).permute(0, 3, 1, 2) / 127.5 - 1
        return F.pad(planes, self._padding, "replicate").unflatten(0, (clips.shape[1], -1))

    def observations(self, pictures: Tensor) -> Tensor:
        """Each picture stacked on those before it, newest first. The first few only serve as history."""
        stack = self.preset.stack
        return torch.cat([pictures[stack - 1 - age : len(pictures) - age] for age in range(stack)], 2)

    def locate(self, clips: Tensor) -> Tensor:
        return torch.from_numpy(follow_agent(clips.cpu().numpy())).float()

    def infer_directions(self, clips: Tensor) -> Tensor:
        """The means, not samples, so that labels are the same on every call."""
        history = self.preset.stack - 1
        padded = with_history(clips, clips.shape[1] + history)
        pixels = len(clips) * self.size.width * self.size.height
        chunk = max(1, _ENCODED_PIXELS * (64 if clips.is_cuda else 1) // pixels)
        parts = (padded[:, start : start + chunk + history] for start in range(0, clips.shape[1], chunk))
        means = [self.actions(self.encoder(self.observations(self.pictures(part)))).mean for part in parts]
        return torch.cat(means).diff(dim=0).transpose(0, 1)

    def classify(self, directions: Tensor) -> Tensor:
        return self.actions.log_probabilities(directions)[..., self.order].argmax(-1)

    def confidence(self, directions: Tensor) -> Tensor:
        return self.actions.log_probabilities(directions).amax(-1).exp()

    def begin(self, clips: Tensor) -> tuple[Tensor, ...]:
        """The memory is warmed up on all frames but the last, with their inferred actions."""
        pictures = self.pictures(with_history(clips, clips.shape[1] + self.preset.stack - 1))
        observations, memory = self.observations(pictures), self.dynamics.blank_memory(len(clips))
        if len(observations) > 1:
            commands = self._command(self.as_blend(self.infer_actions(clips).T))
            _, memory = self.dynamics(features_of(self.encoder(observations[:-1])), commands, memory)
        return observations[-1], *memory

    def forward(self, blend: Tensor, noise: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        observation, *memory = state
        features = features_of(self.encoder(observation[None]))
        states, memory = self.dynamics(features, self._command(blend)[None], memory)
        picture = self.decoder(states)[-1][0]
        frame = (picture[..., : self.size.height, : self.size.width] * 127.5 + 127.5).round()
        stacked = torch.cat([picture, observation], 1)[:, : observation.shape[1]]
        return frame.permute(0, 2, 3, 1).to(torch.uint8), stacked, *memory

    def _command(self, blend: Tensor) -> Tensor:
        """The supplement's section 6.4: the main action, and the way from its centroid to the blend."""
        numbers = torch.arange(len(self.order), device=blend.device)
        action = (self.order[blend.argmax(-1)][..., None] == numbers).float()
        variability = self.actions.variability(action, blend @ self.centroids)
        return torch.cat([action, variability * self.config.variability], -1)
