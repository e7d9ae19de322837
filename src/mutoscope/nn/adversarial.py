"""Adversarial losses, and the routing of real, generated and altered clips through a discriminator.

Equation numbers are those of Hong, Uh and Byun, "ArrowGAN" (2021).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.pretexts import Pretext


class Game(NamedTuple):
    """What each side pays, given the margin by which a logit lies on the side that it wants."""

    critic: Callable[[Tensor], Tensor]
    generator: Callable[[Tensor], Tensor]


def _logistic(margin: Tensor) -> Tensor:
    return F.softplus(-margin)


NON_SATURATING = Game(_logistic, _logistic)  # Eq. 2, with the generator's loss as the baselines have it
WASSERSTEIN = Game(torch.neg, torch.neg)
HINGE = Game(lambda margin: F.relu(1 - margin), torch.neg)  # Eq. 8, whose signs are misprinted


class Verdict(NamedTuple):
    realism: Tensor  # (batch, patches)
    pretext: Tensor | None = None  # (batch, outputs, patches)
    classes: Tensor | None = None  # (batch, classes), from an auxiliary classifier


class Critic(nn.Module, ABC):
    """A discriminator of clips (batch, time, RGB, height, width), with a head for its pretext.

    The pretext is learned from real clips alone, and altered clips never reach the adversarial loss.
    """

    def __init__(self, game: Game, pretext: Pretext | None, normalises_batches: bool = False) -> None:
        super().__init__()
        self.game, self.pretext, self._normalises_batches = game, pretext, normalises_batches

    def embed(self, clips: Tensor) -> Tensor:
        """The part that sees each frame by itself, which a clip and its reverse can share."""
        return clips

    @abstractmethod
    def forward(self, embedded: Tensor, labels: Tensor) -> Verdict: ...

    def critic_losses(self, real: Tensor, fake: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The terms of Eq. 3. `labels` are those of both the real clips and the generated ones."""
        if self._normalises_batches:
            # Generated clips get the same company as real ones, or the statistics would tell.
            (on_real, terms), (on_fake, _) = self._judge(real, labels), self._judge(fake.detach(), labels)
        else:
            on_both, terms = self._judge(torch.cat([real, fake.detach()]), labels.repeat(2), len(real))
            on_real, on_fake = on_both.chunk(2)
        terms["adversarial"] = self.game.critic(on_real).mean() + self.game.critic(-on_fake).mean()
        return terms

    def generator_losses(self, fake: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The terms of Eq. 5."""
        on_fake, terms = self._judge(fake, labels)
        return terms | {"adversarial": self.game.generator(on_fake).mean()}

    def pretext_accuracy(self, clips: Tensor, labels: Tensor) -> Tensor:
        return self._judge(clips, labels)[1]["accuracy"]

    def _judge(
        self, clips: Tensor, labels: Tensor, count: int | None = None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Every clip's realism, and the terms of the first `count` for the pretext and the class."""
        count, embedded, terms = len(clips) if count is None else count, self.embed(clips), {}
        if self.pretext and count:
            altered, answers = self.pretext.alter((embedded if self.pretext.temporal else clips)[:count])
            altered = altered if self.pretext.temporal else self.embed(altered)
            # In one batch, so that its statistics cannot tell which half is which.
            verdict = self(torch.cat([embedded, altered]), torch.cat([labels, labels[:count]]))
            logits = verdict.pretext.float()
            terms["pretext"], terms["accuracy"] = self.pretext.score(logits[:count], logits[-count:], answers)
        else:
            verdict = self(embedded, labels)
        if verdict.classes is not None:
            terms["class"] = F.cross_entropy(verdict.classes[:count].float(), labels[:count])
        return verdict.realism[: len(clips)].float(), terms


def total(terms: dict[str, Tensor], pretext_weight: float = 1.0) -> Tensor:
    return terms["adversarial"] + pretext_weight * terms.get("pretext", 0) + terms.get("class", 0)


def diversity_loss(noises: Tensor, clips: Tensor) -> Tensor:
    """Eq. 7, for pairs of one class: the first half of the batch against the second."""

    def apart(pairs: Tensor) -> Tensor:
        first, second = pairs.float().flatten(1).chunk(2)
        return (first - second).abs().mean(1)

    return (apart(noises) / (apart(clips) + 1e-5)).mean()
