"""From noise to codes: a clip's content, how its motion begins, and then one frame after another."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.generator.config import GeneratorConfig
from mutoscope.generator.fast.flow import Flow, Perceptron
from mutoscope.generator.fast.pictures import CONTENT, POSE
from mutoscope.video.config import Size

STATE = POSE + 2  # a frame's pose, and the figure's velocity
PLACE = 3  # where the figure is, and whether it travels at all
MEMORY = 3  # frames that the next one follows from
_STRAYING = 0.3  # the most by which a remembered past is put wrong in training
_CONTENT_NOISE = 0.2
_FURTHEST = 10  # that a state can go; real ones stay within about 4
_LAP = 1.2  # pictures that a figure travels before it comes back in at the other side


class Plan(NamedTuple):
    content: Tensor  # (batch, CONTENT + 1); the last is the strength of the grain
    poses: Tensor  # (batch, time, POSE)
    places: Tensor  # (batch, time, xy) from the centre, in quarters of the picture, and not yet wrapped


class Planner(nn.Module):
    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        super().__init__()
        hidden = config.channels(128)
        self.content = Flow(CONTENT + 1, 0, classes, hidden)
        self.opening = Flow(MEMORY * STATE + PLACE, CONTENT + 1, classes, hidden)
        self.step = Perceptron(MEMORY * STATE + PLACE + 1, 2 * STATE, CONTENT + 1, classes, hidden)
        # Units: of a place and of a velocity, in pixels, and of a state's change from frame to frame.
        self.reach = nn.Buffer(torch.tensor(size) / 4, persistent=False)
        self.speed = nn.Buffer(torch.ones(()))
        self.pace = nn.Buffer(torch.full((), 0.1))

    def motion_size(self, frames: int) -> int:
        return self.opening.size + STATE * max(frames - MEMORY, 0)

    def loss(self, content: Tensor, states: Tensor, places: Tensor, labels: Tensor) -> Tensor:
        """For real moments: states (batch, 2, MEMORY + 1, STATE), and places (batch, 2, PLACE).

        The first moment of each pair opens a clip. Of the second, the last state is predicted.
        """
        loss = self.content.loss(content, self.content.context(labels))
        content = content + _CONTENT_NOISE * torch.randn_like(content)
        opening = torch.cat([self._summary(states[:, 0]), places[:, 0]], 1)
        loss = loss + self.opening.loss(opening, self.opening.context(labels, content))
        # From a past that is a little wrong it learns to find its way back, so long clips do not drift away.
        past, following = states[:, 1, :MEMORY], states[:, 1, MEMORY]
        doubt = torch.rand_like(past[:, :1, :1]).square()
        past = past + _STRAYING * doubt * (torch.randn_like(past[:, :1]) + 0.3 * torch.randn_like(past))
        mean, deviation = self._predict(past, places[:, 1], doubt[:, 0], self.step.context(labels, content))
        surprise = ((following - mean) / deviation).square() / 2 + deviation.log()
        # Weighted as in Seitzer et al. (2022), or quick movements would be put down to chance.
        return loss + (surprise * deviation.detach() / self.pace).mean()

    def forward(self, content: Tensor, motion: Tensor, labels: Tensor) -> Plan:
        """From noise. The plan is as long as `motion` has noise for."""
        content = self.content.sample(content, self.content.context(labels))
        opening_noise, kicks = motion.tensor_split([self.opening.size], 1)
        opening = self.opening.sample(opening_noise, self.opening.context(labels, content))
        summary, place, travels = opening.split([MEMORY * STATE, 2, 1], 1)
        last, changes = summary.unflatten(1, (MEMORY, STATE)).tensor_split([1], 1)
        states = [*(last - self.pace * changes.flip(1).cumsum(1).flip(1)).unbind(1), last[:, 0]]
        places = [place]
        for state in states[:0:-1]:
            places.insert(0, places[0] - self._stride(state))

        travels, context = (travels > 0.5).float(), self.step.context(labels, content)
        for kick in kicks.unflatten(1, (-1, STATE)).unbind(1):
            past = torch.stack(states[-MEMORY:], 1)
            where = torch.cat([_wrapped(places[-1]) * travels, travels], 1)
            mean, deviation = self._predict(past, where, torch.zeros_like(travels), context)
            states.append(torch.addcmul(mean, deviation, kick).clamp(-_FURTHEST, _FURTHEST))
            places.append(places[-1] + self._stride(states[-1]))
        return Plan(content, torch.stack(states, 1)[..., :POSE], torch.stack(places, 1) * travels[:, None])

    def in_pixels(self, places: Tensor) -> Tensor:
        return _wrapped(places) * self.reach

    def _summary(self, past: Tensor) -> Tensor:
        """The latest remembered state, and the changes that led to it."""
        return torch.cat([past[:, MEMORY - 1], past[:, :MEMORY].diff(dim=1).flatten(1) / self.pace], 1)

    def _predict(self, past: Tensor, place: Tensor, doubt: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        change, spread = self.step(torch.cat([self._summary(past), place, doubt], 1), context).chunk(2, 1)
        return past[:, -1] + self.pace * change, self.pace * (F.softplus(spread) / 2 + 0.01)

    def _stride(self, state: Tensor) -> Tensor:
        return state[:, POSE:] * self.speed / self.reach


def _wrapped(places: Tensor) -> Tensor:
    return (places + 2 * _LAP) % (4 * _LAP) - 2 * _LAP
