"""The fast model's discriminator: one trunk for each frame, under a frame, a video and a pretext head."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.fast.pictures import CELL, RGB, coarse_grid, layer
from mutoscope.nn.adversarial import NON_SATURATING, Critic, Verdict
from mutoscope.nn.cells import CellConv, from_planes, to_planes
from mutoscope.nn.pretexts import VIDEO_PRETEXTS, Rotation
from mutoscope.video.config import Size

GLANCE = 4  # frames of a clip that are drawn and judged
STRIDES = 3  # they are 1, 2 or 4 frames apart
_DETAIL_GAIN, _CHANGE_GAIN = 4.0, 2.0  # what gives a clip away is faint beside the picture itself


def glances(count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Which frames of each clip to judge, (count, GLANCE), and the number of their stride."""
    strides = torch.randint(STRIDES, (count,), device=device)
    times = torch.arange(GLANCE, device=device) << strides[:, None]
    return times + (torch.rand(count, 1, device=device) * (CLIP_FRAMES - times[:, -1:])).long(), strides


class _RotationOfCells(Rotation):
    def alter(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        turned, answers = super().alter(to_planes(clips, CELL))
        return from_planes(turned, CELL), answers


class FastCritic(Critic):
    """Its label for a clip is `class × STRIDES + stride`, so it knows how much movement to expect."""

    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        pretext = VIDEO_PRETEXTS.get(config.pretext)
        super().__init__(NON_SATURATING, _RotationOfCells() if isinstance(pretext, Rotation) else pretext)
        halvings, _, _ = coarse_grid(size)
        narrow, wide = config.channels(48), config.channels(64)
        halving = (part for _ in range(halvings) for part in layer(narrow, narrow, stride=2))
        self.trunk = nn.Sequential(*layer(RGB, narrow, 3), *halving)
        self.video = nn.Sequential(*layer(GLANCE * narrow, wide, 1), *layer(wide, wide, stride=2))
        outputs = 1 + (pretext.outputs if pretext else 0)
        self.head = nn.ModuleDict({"frame": CellConv(narrow, 1), "video": CellConv(wide, outputs)})
        self.projection = nn.Parameter(torch.zeros(classes * STRIDES, wide))
        self.order = CellConv(narrow, wide, stride=2) if pretext and pretext.temporal else None

    def embed(self, clips: Tensor) -> Tensor:
        cells = clips.flatten(0, 1).unflatten(-1, (3, -1))
        sharpened = cells.mean(-1, keepdim=True).lerp(cells, _DETAIL_GAIN).flatten(-2)
        return self.trunk(sharpened).unflatten(0, clips.shape[:2])

    def forward(self, embedded: Tensor, labels: Tensor) -> Verdict:
        frames = self.head["frame"](embedded[:, 1]).flatten(1)
        features = self.video(
            torch.cat([embedded[:, 0], *(_CHANGE_GAIN * embedded.diff(dim=1)).unbind(1)], -1)
        )
        logits = self.head["video"](features).flatten(1, 2).mT
        projected = (F.embedding(labels, self.projection)[:, None] * features.flatten(1, 2)).sum(2)
        # The video head has a quarter of the patches, and the same weight.
        realism = torch.cat([frames, (logits[:, 0] + projected).repeat(1, 4)], 1)
        return Verdict(realism, logits[:, 1:] + self._succession(embedded))

    def _succession(self, embedded: Tensor) -> Tensor | float:
        """How much more one set of features is followed by another than the reverse, over the whole picture.

        It changes sign with time. Layers that only add take longer to find such a product than a run lasts.
        """
        if self.order is None:
            return 0.0
        first, then = self.order(embedded.flatten(0, 1)).unflatten(0, embedded.shape[:2]).float().chunk(2, -1)
        products = first[:, :-1] * then[:, 1:] - first[:, 1:] * then[:, :-1]
        patches = products.shape[2] * products.shape[3]
        return products.flatten(1).sum(1).view(-1, 1, 1) / (GLANCE * patches**0.5)
