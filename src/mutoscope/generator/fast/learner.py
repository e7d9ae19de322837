"""Training the fast generator: learn codes by reconstruction, learn to plan them, play the GAN's game."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.fast.critic import GLANCE, STRIDES, glances
from mutoscope.generator.fast.network import FastGenerator
from mutoscope.generator.fast.pictures import CONTENT, POSE, RGB, Encoder, as_picture, moved, picture_error
from mutoscope.generator.fast.repertoire import Repertoire
from mutoscope.generator.fast.scenes import Scene, Scenes
from mutoscope.generator.learner import GeneratorLearner
from mutoscope.generator.network import pick
from mutoscope.nn.adversarial import total
from mutoscope.training import team
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch
from mutoscope.training.optimizer import MuonWithAdam, minimize_together
from mutoscope.video.clips import Clips

Logs = dict[str, Tensor]

_CODES_FIXED, _GAME_BEGINS = 0.25, 0.5  # shares of the budget
_SAMPLING_STEPS = 3  # in the game, one step in so many shows planned clips, and the others reconstructions
_CPU_BATCH, _GPU_BATCH = 12, 64
_MOMENTS_A_CLIP = 48  # the planner's batch, relative to the batch of pictures
# On content and on poses: at first enough to put the codes in order, and then little enough to keep detail.
_EARLY_NOISE, _LATE_NOISE = (0.2, 0.2), (0.05, 0.02)
_CODE_COST, _BEND_COST = 0.005, 0.3
_ADVERSARIAL_WEIGHT, _PLANNING_WEIGHT = 0.2, 20
_RATES, _CRITIC_RATES, _CRITIC_MOMENTUM = (0.02, 0.003), (0.015, 0.002), 0.5  # of Muon, and of Adam
_WARM_UP_STEPS, _LATE_RATE = 30, 0.6


class _Glance(NamedTuple):
    """A few frames of each real clip, with what is known of them."""

    real: Tensor
    looks: Tensor
    path: Tensor
    grain: Tensor
    labels: Tensor
    times: Tensor
    strides: Tensor


class FastGeneratorLearner(GeneratorLearner):
    network: FastGenerator

    def __init__(self, network: FastGenerator, clips: Clips, compute: Compute) -> None:
        super().__init__(network, clips, compute)
        config, size = network.config, network.size
        self._scenes = Scenes(clips)
        network.travels = any(scene.travels for scene in self._scenes.all)
        self._batch = config.batch or (_GPU_BATCH if compute.is_cuda else _CPU_BATCH)
        encoders = {
            "content": Encoder(config, size, 2 * RGB, CONTENT),
            "pose": Encoder(config, size, RGB, POSE),
        }
        self.encoders = nn.ModuleDict(encoders).to(compute.device)
        self.encoder_optimizer = MuonWithAdam(self.encoders, *_RATES, compute)
        self.decoder_optimizer = MuonWithAdam(network.decoder, *_RATES, compute)
        self.planner_optimizer = MuonWithAdam(network.planner, *_RATES, compute)
        self.critic_optimizer = MuonWithAdam(network.critic, *_CRITIC_RATES, compute, _CRITIC_MOMENTUM)
        self.steps = nn.Buffer(torch.tensor(0))
        self._repertoire: Repertoire | None = None  # follows from the encoders, once they are fixed
        kinds = self._learn_codes, self._learn_plans, self._play_with_reconstructions, self._play_with_samples
        self._accelerated = {step: compute.accelerate(step) for step in kinds}

    def batch_shape(self, progress: float) -> tuple[int, int]:
        return self._batch, CLIP_FRAMES

    def train_step(self, batch: Batch, progress: float) -> Logs:
        device = self._compute.device
        self.steps.add_(1)
        if progress < _CODES_FIXED:
            step, rate = self._learn_codes, min(1.0, 3 - 3 * progress / _CODES_FIXED)
        else:
            if not self._repertoire:
                self._repertoire = Repertoire(self._scenes.all, self._encode_scene, self.network.planner)
                team.align(self.network.planner)
            game = (
                self._play_with_reconstructions if self.steps % _SAMPLING_STEPS else self._play_with_samples
            )
            step, rate = (
                self._learn_plans if progress < _GAME_BEGINS else game,
                _LATE_RATE * (1 - progress),
            )

        times, strides = glances(len(batch.frames), device)
        looks, path, grain = (part.to(device) for part in self._scenes.around(batch.indices))
        real, path = as_picture(pick(batch.frames, times)), pick(path, times)
        glance = _Glance(real, as_picture(looks), path, grain, self._labels(batch), times, strides)
        return self._accelerated[step](torch.full((), rate, device=device), *glance)

    def _learn_codes(self, rate: Tensor, *parts: Tensor) -> Logs:
        """As an autoencoder. Only the encoders' rate falls here."""
        glance = _Glance(*parts)
        content, poses = self._encode(glance.real, glance.looks, glance.path)
        error = picture_error(self._decode(content, poses, glance.path, _EARLY_NOISE), glance.real)
        size = poses.square().sum(2).mean() + content.square().sum(1).mean() / GLANCE
        # Poses that follow straight lines are far easier to plan.
        bend = (poses.diff(2, 1).square().sum(2).mean(1) / 4**glance.strides).mean()
        warm_up = ((self.decoder_optimizer.steps + 1) / _WARM_UP_STEPS).clamp(max=1)
        rates = {self.encoder_optimizer: warm_up * rate, self.decoder_optimizer: warm_up}
        minimize_together(error + _CODE_COST * size + _BEND_COST * bend, rates)
        return {"loss": error, "bend": bend}

    def _learn_plans(self, rate: Tensor, *parts: Tensor) -> Logs:
        glance = _Glance(*parts)
        error, planning = picture_error(self._reconstruct(glance), glance.real), self._planning()
        minimize_together(
            error + _PLANNING_WEIGHT * planning, {self.decoder_optimizer: rate, self.planner_optimizer: rate}
        )
        return {"loss": error, "planning": planning}

    def _play_with_reconstructions(self, rate: Tensor, *parts: Tensor) -> Logs:
        """Beside its original, a clip shows the discriminator most plainly what the decoder gets wrong."""
        glance = _Glance(*parts)
        drawn = self._reconstruct(glance)
        error = picture_error(drawn, glance.real)
        fake = self.network.grain(drawn, glance.grain, torch.rand_like(glance.path[..., :1]))
        fooling, logs = self._contest(glance, fake, rate)
        self.decoder_optimizer.minimize(error + fooling, rate)
        return logs | {"loss": error}

    def _play_with_samples(self, rate: Tensor, *parts: Tensor) -> Logs:
        """The whole generator, from noise. Reconstruction and planning stay on, so that no mode is lost."""
        glance, network = _Glance(*parts), self.network
        half = _Glance(*(part[: self._batch // 2] for part in parts))
        error, planning = picture_error(self._reconstruct(half), half.real), self._planning()
        with self._compute.autocast():
            content, motion = network.rehearse(glance.labels)
            # The game may not choose who appears: it would soon keep to those who are easiest to draw.
            fake = network.paint(content.detach(), pick(motion, glance.times))
        fooling, logs = self._contest(glance, fake, rate)
        loss = error + fooling + _PLANNING_WEIGHT * planning
        minimize_together(loss, {self.decoder_optimizer: rate, self.planner_optimizer: rate})
        return logs | {"loss": error, "planning": planning}

    def _contest(self, glance: _Glance, fake: Tensor, rate: Tensor) -> tuple[Tensor, Logs]:
        """Teach the discriminator, and return what the generator then owes it."""
        critic, labels, fake = (
            self.network.critic,
            glance.labels * STRIDES + glance.strides,
            fake.clamp(-1, 1),
        )
        with self._compute.autocast():
            judging = critic.critic_losses(glance.real, fake, labels)
        self.critic_optimizer.minimize(total(judging), rate)
        with self._compute.autocast():
            fooling = critic.generator_losses(fake, labels)
        logs = fooling | {f"critic_{name}": term for name, term in judging.items()}
        return _ADVERSARIAL_WEIGHT * total(fooling, self.network.config.beta), logs

    def _encode(self, real: Tensor, looks: Tensor, path: Tensor) -> tuple[Tensor, Tensor]:
        figure = real - looks[:, :1]
        with self._compute.autocast():
            content = self.encoders["content"](torch.cat(looks.unbind(1), -1))
            return content, self.encoders["pose"](moved(figure, -path) if self.network.travels else figure)

    @torch.no_grad()
    def _encode_scene(self, scene: Scene) -> tuple[Tensor, Tensor]:
        frames = torch.tensor(self._clips.frames[scene.span.start : scene.span.stop])
        frames, looks, path = (
            part[None].to(self._compute.device) for part in (frames, scene.looks, scene.path)
        )
        content, poses = self._encode(as_picture(frames), as_picture(looks), path)
        return content[0], poses[0]

    def _decode(self, content: Tensor, poses: Tensor, path: Tensor, noise: tuple[float, float]) -> Tensor:
        content, poses = (
            content + noise[0] * torch.randn_like(content),
            poses + noise[1] * torch.randn_like(poses),
        )
        with self._compute.autocast():
            return self.network.decoder(content, poses, path if self.network.travels else None)

    def _reconstruct(self, glance: _Glance) -> Tensor:
        with torch.no_grad():
            codes = self._encode(glance.real, glance.looks, glance.path)
        return self._decode(*codes, glance.path, _LATE_NOISE)

    def _planning(self) -> Tensor:
        assert self._repertoire
        with self._compute.autocast():
            return self.network.planner.loss(*self._repertoire.sample(_MOMENTS_A_CLIP * self._batch))
