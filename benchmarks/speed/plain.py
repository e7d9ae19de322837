"""The baselines: the same networks as PyTorch runs them by default, with the papers' schedule of passes."""

from contextlib import ExitStack, nullcontext
from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope import api
from mutoscope.generator.published import learner as published_learner
from mutoscope.generator.published.layers import Noise
from mutoscope.nn.adversarial import Critic
from mutoscope.nn.perceptual import Trunk
from mutoscope.playable.caddy import actions, layers, learner, losses
from mutoscope.training.resumable import Resumable

_CONVOLUTIONS = nn.Conv2d, nn.Conv3d, nn.ConvTranspose2d, nn.ConvTranspose3d


def make_plain(network: nn.Module) -> nn.Module:
    """PyTorch's own convolutions, in its usual layout."""
    for layer in network.modules():
        if kind := next((kind for kind in _CONVOLUTIONS if isinstance(layer, kind)), None):
            for weight in layer.parameters():
                weight.data = weight.data.contiguous()
            layer.forward = lambda x, kind=kind, layer=layer: kind.forward(layer, x.contiguous())
        if isinstance(layer, layers.PooledConv):
            layer.register_forward_hook(lambda _layer, _inputs, maps: F.avg_pool2d(maps, 2))
    return network


def plain_code() -> ExitStack:
    """Within it, no shortcut of ours is taken, and everything is float32."""
    stack = ExitStack()
    for change in (
        patch.object(torch.cpu, "get_capabilities", dict),
        patch.object(api, "reusing_memory", nullcontext),
        patch.object(losses, "_mean_size", lambda maps: maps.abs().mean()),
        patch.object(Noise, "forward", lambda self, x: x + 0.1 * torch.randn_like(x) if self.training else x),
        patch.object(published_learner, "clip_singular_values", _clip_singular_values),
        patch.object(Critic, "critic_losses", _critic_losses),
        patch.object(Resumable, "minimize", _minimize),
        patch.object(Trunk, "__init__", _keep_weights),
        patch.object(learner.CaddyLearner, "_roll_out", _roll_out),
        *(patch.object(module, "each_frame", _each_frame) for module in (actions, layers, learner)),
    ):
        stack.enter_context(change)
    return stack


def _critic_losses(self: Critic, real: Tensor, fake: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """One pass for real clips with their reverses, and one for generated clips alone."""
    (on_real, terms), (on_fake, _) = self._judge(real, labels), self._judge(fake.detach(), labels, 0)
    return terms | {"adversarial": self.game.critic(on_real).mean() + self.game.critic(-on_fake).mean()}


def _minimize(self: Resumable, loss: Tensor) -> None:
    """`backward` also works out the other network's gradients, and Adam is not fused."""
    self._optimizer.param_groups[0]["fused"] = None
    self._optimizer.zero_grad()
    loss.backward()
    self._optimizer.step()


@torch.no_grad()
def _clip_singular_values(critic: nn.Module) -> None:
    """By the singular value decomposition, as TGAN's paper has it. Its clamp on batch norm costs nothing."""
    for layer in critic.modules():
        if isinstance(layer, nn.Conv3d):
            left, values, right = torch.linalg.svd(layer.weight.flatten(1).T, full_matrices=False)
            layer.weight.copy_(((left * values.clamp(max=1)) @ right).T.reshape(layer.weight.shape))


def _keep_weights(self: Trunk, weights: dict[str, Tensor]) -> None:
    self._weights = weights


def _each_frame(layer: nn.Module, x: Tensor) -> Tensor:
    return layer(x.flatten(0, 1).contiguous()).unflatten(0, x.shape[:2])


def _roll_out(self: learner.CaddyLearner, pictures: Tensor, encoding: Tensor, commands: Tensor) -> tuple:
    """A step of time at a time, for observations of one frame."""
    network, real = self.network, learner.REAL_OBSERVATIONS
    memory, fed, drawn = network.dynamics.blank_memory(encoding.shape[1]), [encoding[:1]], []
    for time, command in enumerate(commands.split(1), 1):
        states, memory = network.dynamics(layers.features_of(fed[-1]), command, memory)
        drawn.append(network.decoder(states))
        fed.append(encoding[time : time + 1] if time < real else network.encoder(drawn[-1][-1]))
    return [torch.cat(scale) for scale in zip(*drawn, strict=True)], torch.cat(fed), {}
