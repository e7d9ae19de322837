"""CADDY's action network A: a Gaussian state for each frame, and actions from the differences."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mutoscope.playable.caddy.layers import Residual, attended, each_frame
from mutoscope.training import team

_LEAST_VARIANCE = 1e-6  # a root and a logarithm are taken of it
_CENTROID_RATE = 0.1


class Gaussians(NamedTuple):
    mean: Tensor  # (time, clips, size)
    variance: Tensor

    def differences(self) -> "Gaussians":
        return Gaussians(self.mean.diff(dim=0), self.variance[1:] + self.variance[:-1])

    def sample(self) -> Tensor:
        return self.mean + self.variance.sqrt() * torch.randn_like(self.mean)


class ActionNetwork(nn.Module):
    def __init__(self, features: int, direction_size: int, actions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Residual(features, 2 * features, True), Residual(2 * features, 2 * features)
        )
        self.mean, self.variance = (nn.Linear(2 * features, direction_size) for _ in range(2))
        self.classifier = nn.Linear(direction_size, actions)
        self.centroids = nn.Buffer(torch.randn(actions, direction_size))

    def forward(self, encoding: Tensor) -> Gaussians:
        """Each frame's action state. It is float32, since directions are small differences between states."""
        pooled = each_frame(self.layers, attended(encoding)).float().mean((-2, -1))
        with torch.autocast(pooled.device.type, enabled=False):
            return Gaussians(self.mean(pooled), self.variance(pooled).abs() + _LEAST_VARIANCE)

    def log_probabilities(self, directions: Tensor) -> Tensor:
        with torch.autocast(directions.device.type, enabled=False):
            return self.classifier(directions).log_softmax(-1)

    @torch.no_grad()
    def move_centroids(self, probabilities: Tensor, directions: Tensor) -> None:
        """Toward each action's mean direction in this batch. An action that has no part in it stays put."""
        weights = probabilities.flatten(0, 1)[..., None]
        mass, sums = team.averaged([weights.sum(0), (weights * directions.flatten(0, 1)[:, None]).sum(0)])
        self.centroids.lerp_(sums / mass.clamp(min=1e-12), _CENTROID_RATE * (mass > 1e-12))

    def variability(self, actions: Tensor, directions: Tensor) -> Tensor:
        """v = Σ aₖ (d − cₖ), for actions (..., K) that sum to 1."""
        return directions - (actions[..., None] * self.centroids).sum(-2)
