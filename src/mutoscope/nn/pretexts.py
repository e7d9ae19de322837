"""Self-supervised tasks for a discriminator. Clips are (batch, time, channels, height, width)."""

from abc import ABC, abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor


class Pretext(ABC):
    outputs: int  # logits of its head
    temporal: bool  # it only reorders frames, so it can act on their features instead

    @abstractmethod
    def alter(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """Altered clips, and the answer for each."""

    @abstractmethod
    def score(self, plain: Tensor, altered: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
        """Loss and accuracy, from the head's logits (batch, outputs, patches) for both kinds of clip."""


class _Order(Pretext):
    """Tell clips in their true order, with a positive logit, from reordered ones."""

    outputs, temporal = 1, True

    def score(self, plain: Tensor, altered: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
        loss = F.softplus(-plain).mean() + F.softplus(altered).mean()  # Eq. 1 and 4; chance is 2 ln 2
        right = torch.cat([plain.mean((1, 2)) > 0, altered.mean((1, 2)) <= 0])
        return loss, right.float().mean()


class Arrow(_Order):
    def alter(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        return clips.flip(1), clips.new_zeros(len(clips))


class Shuffle(_Order):
    def alter(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        count, length = clips.shape[:2]
        order = torch.rand(count, length, device=clips.device).argsort(1)
        unchanged = (order.diff(dim=1) > 0).all(1, keepdim=True)
        order = torch.where(unchanged, order.roll(1, 1), order)
        return clips[torch.arange(count, device=clips.device)[:, None], order], clips.new_zeros(count)


class Rotation(Pretext):
    """Tell by how many quarter turns a clip was rotated."""

    outputs, temporal = 4, False

    def alter(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        turns = torch.randint(4, (len(clips),), device=clips.device)
        each = turns.view(-1, 1, 1, 1, 1)
        quarter = clips.rot90(1, (-2, -1))
        if quarter.shape != clips.shape:  # stretched back, so that its shape does not give the answer away
            quarter = F.interpolate(quarter.flatten(0, 1), clips.shape[-2:], mode="bilinear").view(
                clips.shape
            )
        clips = torch.where(each % 2 == 1, quarter, clips)
        return torch.where(each >= 2, clips.flip(-2, -1), clips), turns

    def score(self, plain: Tensor, altered: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
        loss = F.cross_entropy(altered, answers[:, None].expand(-1, altered.shape[2]))
        return loss, (altered.mean(2).argmax(1) == answers).float().mean()


VIDEO_PRETEXTS: dict[str | None, Pretext] = {
    "arrow": Arrow(),
    "shuffle": Shuffle(),
    "rotate-videos": Rotation(),
    "rotate-both": Rotation(),
}
FRAME_PRETEXTS: dict[str | None, Pretext] = {"rotate-frames": Rotation(), "rotate-both": Rotation()}
