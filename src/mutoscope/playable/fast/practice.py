"""How the predictor learns: from the footage, and with a critic, from its own long games too."""

import torch
from torch import Tensor, nn

from mutoscope.nn.adversarial import total
from mutoscope.playable.fast.critic import Rehearsal, WindowCritic
from mutoscope.playable.fast.losses import picture_loss, saturation_loss
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.rollouts import Rollout, Script, roll_out
from mutoscope.training.devices import Compute
from mutoscope.training.optimizer import MuonWithAdam

_PREDICTOR_RATES, _CRITIC_RATES = (0.025, 0.003), (0.004, 0.002)  # of Muon, and of Adam
_DECAY_SHARE = 0.7  # of the budget, over which the learning rate falls to zero
_CRITIC_START = 0.3  # of the budget: before it, there is no game worth judging
_PLAYED_EVERY = 3  # clips of a batch, one is from the model's own games
_REHEARSAL_STEPS = 60  # between two spells of play
_ARROW_WEIGHT = 0.2  # ArrowGAN's β, in its Eq. 5


class Practice(nn.Module):
    def __init__(self, network: FastNetwork, compute: Compute) -> None:
        super().__init__()
        self._networks, self._compute = [network], compute  # in a list, so that it is not saved twice
        extent = round(2 * network.reaches.max().item() / network.cell)
        self.window_side = min(max(extent + 3, 7), 16)  # room for the largest of the cast, and a margin
        self.optimizer = MuonWithAdam(network.predictor, *_PREDICTOR_RATES, compute)
        self._plain_step = compute.accelerate(self._draw)
        self._judged = network.config.discriminator != "none"
        if self._judged:
            self.critic = WindowCritic(network.cell, network.config.discriminator == "arrow")
            self.critic_optimizer = MuonWithAdam(self.critic.to(compute.device), *_CRITIC_RATES, compute, 0.5)
            self.rehearsal, self.judged_steps = Rehearsal(network), nn.Buffer(torch.tensor(0))
            self._judged_step = compute.accelerate(self._draw_for_critic)

    def step(self, script: Script, progress: float) -> dict[str, Tensor]:
        rate = torch.full((), min(1, (1 - progress) / _DECAY_SHARE), device=self._compute.device)
        if not self._judged or progress < _CRITIC_START:
            return self._plain_step(*script, rate)
        if self.judged_steps % _REHEARSAL_STEPS == 0:
            self.rehearsal.play_on(self._networks[0], script.frames)
        self.judged_steps.add_(1)
        played = self.rehearsal.sample(len(script.frames) // _PLAYED_EVERY)
        mixed = (torch.cat([real[: -len(own)], own]) for real, own in zip(script, played, strict=True))
        return self._judged_step(*mixed, rate)

    def _draw(self, *inputs: Tensor) -> dict[str, Tensor]:
        *script, rate = inputs
        rollout = self._roll_out(Script(*script))
        loss = picture_loss(rollout.drawn, rollout.real, rollout.agent)
        self.optimizer.minimize(loss + saturation_loss(rollout.gate_logits), rate)
        return {"loss": loss.detach()}

    def _draw_for_critic(self, *inputs: Tensor) -> dict[str, Tensor]:
        """The last clips are from the model's own games. They have no right answer, so they are judged."""
        *script, rate = inputs
        rollout, played = self._roll_out(Script(*script)), len(script[0]) // _PLAYED_EVERY
        replayed, invented = rollout.drawn[:, :-played], rollout.drawn[:, -played:].transpose(0, 1)
        real, no_labels = rollout.real[1:-1, :played].transpose(0, 1), rate.expand(played)
        loss = picture_loss(replayed, rollout.real[:, :-played], rollout.agent[:, :-played])
        with self._compute.autocast():
            fooling = total(self.critic.generator_losses(invented, no_labels), _ARROW_WEIGHT)
            terms = self.critic.critic_losses(real, invented, no_labels)
        # The critic pulls as hard as the footage does, so that no weight has to suit all footage.
        to_footage, to_critic = torch.autograd.grad([loss, fooling], [replayed, invented])
        to_critic = to_critic * (to_footage.norm() / (to_critic.norm() + 1e-12))
        pulls = (to_footage * replayed).sum() + (to_critic * invented).sum()
        self.optimizer.minimize(pulls + saturation_loss(rollout.gate_logits), rate)
        self.critic_optimizer.minimize(total(terms), torch.ones_like(rate))
        return {name: term.detach() for name, term in (terms | {"loss": loss}).items()}

    def _roll_out(self, script: Script) -> Rollout:
        with self._compute.autocast():
            return roll_out(self._networks[0], script, self.window_side)
