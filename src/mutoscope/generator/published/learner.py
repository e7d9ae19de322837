"""One iteration of any published model: the frame discriminator, the video one, and then the generator."""

import torch
from torch import Tensor, nn

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.learner import GeneratorLearner
from mutoscope.generator.network import pick, to_signal
from mutoscope.generator.published.layers import clip_singular_values
from mutoscope.generator.published.network import PublishedNetwork
from mutoscope.nn.adversarial import WASSERSTEIN, diversity_loss, total
from mutoscope.training import team
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch
from mutoscope.training.resumable import Resumable
from mutoscope.video.clips import Clips

_GPU_BATCHES = {"vgan": 64, "tgan": 32, "mocogan": 32, "arrowgan": 32}
_CPU_BATCH = 4  # in minutes, more steps are worth more than steadier ones
_FEWEST_FRAMES = 10  # for the frame discriminator
_CLIPPING_STEPS = 5
_DIVERSITY = 0.2  # λ3 of Eq. 9


class PublishedLearner(GeneratorLearner):
    network: PublishedNetwork

    def __init__(self, network: PublishedNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__(network, clips, compute)
        config = network.config
        self._batch = config.batch or (_GPU_BATCHES[config.model] if compute.is_cuda else _CPU_BATCH)
        usual = _DIVERSITY if config.model == "arrowgan" else 0
        self._diversity = usual if config.diversity is None else config.diversity
        self.generator_optimizer = self._optimizer(network.generator)
        self.video_optimizer = self._optimizer(network.video_critic)
        if network.frame_critic:
            self.frame_optimizer = self._optimizer(network.frame_critic)
        self.steps = nn.Buffer(torch.tensor(0))
        self._step = compute.accelerate(self._iterate)

    def batch_shape(self, progress: float) -> tuple[int, int]:
        return self._batch, CLIP_FRAMES

    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        self.network.train()
        logs = self._step(batch.frames, self._labels(batch))
        self.steps.add_(1)
        if self.network.video_critic.game is WASSERSTEIN and self.steps % _CLIPPING_STEPS == 0:
            team.average_statistics(self.network.video_critic)  # they bound its scales
            clip_singular_values(self.network.video_critic)
            team.align(self.network.video_critic)
        return logs

    def _iterate(self, frames: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """Generated clips take the real ones' labels, and so follow the footage's mix of classes."""
        network = self.network
        logs: dict[str, Tensor] = {}
        real = network.on_canvas(to_signal(frames))
        if network.frame_critic:
            owners = torch.arange(max(len(real), _FEWEST_FRAMES), device=real.device) % len(real)
            with self._compute.autocast():
                with torch.no_grad():
                    fake = self._fake_frames(labels[owners])
                terms = network.frame_critic.critic_losses(_one_frame(real[owners]), fake, labels[owners])
            self.frame_optimizer.minimize(total(terms))
            logs |= {f"frame_critic_{name}": term for name, term in terms.items()}

        with self._compute.autocast():
            with torch.no_grad():
                fake, _ = self._fake_clips(labels, network.noise(len(labels), CLIP_FRAMES))
            terms = network.video_critic.critic_losses(real, fake, labels)
        self.video_optimizer.minimize(total(terms))
        logs |= {f"critic_{name}": term for name, term in terms.items()}

        with self._compute.autocast():
            terms = self.generator_losses(labels)
        self.generator_optimizer.minimize(terms["loss"])
        return logs | terms

    def generator_losses(self, labels: Tensor) -> dict[str, Tensor]:
        """Eq. 9 and 10, as `loss`, with their terms."""
        network, beta = self.network, self.network.config.beta
        if self._diversity:
            labels = labels[: len(labels) // 2].repeat(2)
        noise = network.noise(len(labels), CLIP_FRAMES)
        fake, penalty = self._fake_clips(labels, noise)
        terms = network.video_critic.generator_losses(fake, labels)
        loss = total(terms, beta) + penalty
        if self._diversity:
            terms["diversity"] = diversity_loss(torch.cat(noise, 1), network.cropped(fake))
            loss = loss + self._diversity * terms["diversity"]
        if network.frame_critic:
            labels = labels.repeat(_FEWEST_FRAMES)[: max(self._batch, _FEWEST_FRAMES)]
            terms["frame"] = total(
                network.frame_critic.generator_losses(self._fake_frames(labels), labels), beta
            )
            loss = loss + terms["frame"]
        return terms | {"loss": loss}

    def _fake_clips(self, labels: Tensor, noise: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor | float]:
        clips, penalty = self.network.generator(*self.network.plan(*noise, labels, CLIP_FRAMES), labels)
        return self.network.on_canvas(clips), penalty

    def _fake_frames(self, labels: Tensor) -> Tensor:
        network = self.network
        content, motion = network.plan(*network.noise(len(labels), CLIP_FRAMES), labels, CLIP_FRAMES)
        return network.on_canvas(network.generator(content, _one_frame(motion), labels)[0])

    def _optimizer(self, part: nn.Module) -> Resumable:
        config, on_card = self.network.config, self._compute.is_cuda
        targets = [parameter for parameter in part.parameters() if parameter.requires_grad]
        if config.optimizer == "rmsprop":
            return Resumable(torch.optim.RMSprop(targets, 5e-5, capturable=on_card))
        decay = 1e-5 if config.has_frame_critic else 0
        return Resumable(
            torch.optim.Adam(targets, 2e-4, (0.5, 0.999), weight_decay=decay, fused=True, capturable=on_card)
        )


def _one_frame(clips: Tensor) -> Tensor:
    return pick(clips, torch.randint(CLIP_FRAMES, (len(clips), 1), device=clips.device))
