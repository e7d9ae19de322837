"""Training CADDY: first to reconstruct single frames, then to predict ever longer sequences."""

from collections.abc import Callable
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.perceptual import load_trunk
from mutoscope.playable.caddy import losses
from mutoscope.playable.caddy.actions import Gaussians
from mutoscope.playable.caddy.layers import each_frame, features_of
from mutoscope.playable.caddy.network import CaddyNetwork
from mutoscope.playable.caddy.presets import REAL_OBSERVATIONS, SHORTEST
from mutoscope.playable.caddy.survey import survey_play
from mutoscope.playable.review import review
from mutoscope.training import team
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.resumable import Resumable
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

_WEIGHTS = {
    "pixel": 1.0,
    "perceptual": 1.0,
    "feature": 0.2,
    "mutual_information": -0.15,
    "direction_prior": 1e-4,
    "action_state": 1e-5,
    "dynamics": 1.0,  # in pretraining only
}

_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 1.0, 0.4
_WEIGHT_DECAY = 1e-6

# From pictures, their encoding and commands to the drawn scales, their encoding, and any loss of its own.
_Pass = Callable[[Tensor, Tensor, Tensor], tuple[list[Tensor], Tensor, dict[str, Tensor]]]


class CaddyLearner(Learner):
    def __init__(self, network: CaddyNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__()
        self.network, self._clips, self._compute = network.to(compute.device), clips, compute
        self._config, self._preset = network.config, network.preset
        self._trunk = load_trunk(self._config.perceptual or self._preset.perceptual, compute.device)
        self._rate = torch.tensor(self._preset.rate, device=compute.device)
        adam = torch.optim.Adam(
            network.parameters(),
            self._rate,
            weight_decay=_WEIGHT_DECAY,
            fused=True,
            capturable=compute.is_cuda,
        )
        self.optimizer = Resumable(adam)
        self._informing = torch.zeros((), device=compute.device)  # 1 once the mutual information counts
        actions = self._config.num_actions
        self.joint = nn.Buffer(torch.full((actions, actions), actions**-2.0, device=compute.device))
        # A recorded step serves one phase and one length, and holds on to its memory.
        self._step_for = lru_cache(1)(
            lambda pretraining, _length: compute.accelerate(self._pretrain if pretraining else self._predict)
        )

    def batch_shape(self, progress: float) -> tuple[int, int]:
        grown = SHORTEST + int(progress / self._preset.growth + 1e-9)
        return self._config.batch or self._preset.batch, min(grown, self._preset.longest, self._clips.longest)

    def temperature(self, progress: float) -> float:
        cooled = min(progress / self._preset.annealing, 1)
        return _FIRST_TEMPERATURE + cooled * (_LAST_TEMPERATURE - _FIRST_TEMPERATURE)

    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        preset, device, frames = self._preset, self._compute.device, batch.frames
        self.network.train()
        if preset.stack > 1:
            history = self._clips.frames[self._clips.before(batch.indices[:, 0], preset.stack - 1)]
            frames = torch.cat([torch.from_numpy(history).to(device), frames], 1)
        self._rate.fill_(preset.rate * (min((1 - progress) / preset.decay, 1) if preset.decay else 1))
        self._informing.fill_(progress >= preset.information_delay)
        step = self._step_for(progress < preset.pretraining, frames.shape[1])
        return step(frames, torch.full((), self.temperature(progress), device=device))

    def publish(self) -> dict[str, Tensor]:
        survey_play(self.network.eval(), self._clips)
        return self.network.state_dict()

    def review(self, batch: Batch) -> tuple[dict[str, float], Frames]:
        return review(self.network.eval(), batch.frames)

    def _pretrain(self, frames: Tensor, temperature: Tensor) -> dict[str, Tensor]:
        return self._descend(self._reconstruct, frames, temperature)

    def _predict(self, frames: Tensor, temperature: Tensor) -> dict[str, Tensor]:
        return self._descend(self._roll_out, frames, temperature)

    def _descend(self, draw: _Pass, frames: Tensor, temperature: Tensor) -> dict[str, Tensor]:
        network, actions = self.network, self.network.actions
        pictures = network.pictures(frames)
        with self._compute.autocast():
            encoding = network.encoder(network.observations(pictures))
            states = actions(encoding)
            probabilities, commands = self._choose(states.differences(), temperature)
            drawn, drawn_encoding, terms = draw(pictures, encoding, commands)
            drawn_states = actions(drawn_encoding)
            real = pictures[-len(drawn[0]) :]
            terms["pixel"], terms["perceptual"] = losses.picture_losses(self._trunk, drawn, real)
        ours, theirs = (features_of(part).float() for part in (drawn_encoding, encoding.detach()))
        terms["feature"] = F.mse_loss(ours, theirs)
        terms["direction_prior"] = losses.prior_divergence(states.differences())
        terms["action_state"] = losses.state_divergence(drawn_states, states)
        if self._config.mutual_information:
            read_back = actions.log_probabilities(drawn_states.differences().sample()).exp()
            joint = team.pooled(losses.joint_distribution(probabilities, read_back))
            joint = joint.lerp(self.joint.clone(), self._preset.smoothing)
            self.joint.copy_(joint.detach())
            terms["mutual_information"] = losses.mutual_information(joint)
        weights = _WEIGHTS | {"mutual_information": _WEIGHTS["mutual_information"] * self._informing}
        loss = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
        self.optimizer.minimize(loss)
        terms["action_entropy"] = losses.entropy(probabilities)
        terms["action_usage"] = losses.entropy(probabilities.mean((0, 1)))
        return {name: term.detach() for name, term in {"loss": loss, **terms}.items()}

    def _choose(self, directions: Gaussians, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' probabilities, and commands for the dynamics: soft actions with their variability."""
        actions, direction = self.network.actions, directions.sample()
        logits = actions.log_probabilities(direction)
        chosen = probabilities = logits.exp()
        if self._config.gumbel:
            noise = -(-torch.rand_like(logits).clamp(min=1e-20).log()).log()
            chosen = ((logits + noise) / temperature).softmax(-1)
        actions.move_centroids(probabilities, directions.mean)
        variability = actions.variability(chosen, direction) * self._config.variability
        return probabilities, torch.cat([chosen, variability], -1)

    def _reconstruct(
        self, pictures: Tensor, encoding: Tensor, commands: Tensor
    ) -> tuple[list[Tensor], Tensor, dict[str, Tensor]]:
        """Each frame is drawn from its own features, and the dynamics learn to give the decoder the same."""
        network, features = self.network, features_of(encoding)
        states = each_frame(network.projection, features)
        drawn = network.decoder(states)
        predicted, _ = network.dynamics(
            features[:-1], commands, network.dynamics.blank_memory(states.shape[1])
        )
        redrawn = torch.cat([pictures[: self._preset.stack - 1], drawn[-1]])
        dynamics = F.mse_loss(predicted.float(), states[1:].detach().float())
        return drawn, network.encoder(network.observations(redrawn)), {"dynamics": dynamics}

    def _roll_out(
        self, pictures: Tensor, encoding: Tensor, commands: Tensor
    ) -> tuple[list[Tensor], Tensor, dict[str, Tensor]]:
        """The dynamics see the real observations, and then their own, with gradients through them."""
        network, stack = self.network, self._preset.stack
        memory = network.dynamics.blank_memory(encoding.shape[1])
        seen, fed, drawn = pictures[: stack - 1 + REAL_OBSERVATIONS], [encoding[:REAL_OBSERVATIONS]], []
        for command in commands.tensor_split(list(range(REAL_OBSERVATIONS, len(commands)))):
            states, memory = network.dynamics(features_of(fed[-1]), command, memory)
            drawn.append(network.decoder(states))
            seen = torch.cat([seen, drawn[-1][-1][-1:]])[-stack:]
            fed.append(network.encoder(network.observations(seen)))
        return [torch.cat(scale) for scale in zip(*drawn, strict=True)], torch.cat(fed), {}
