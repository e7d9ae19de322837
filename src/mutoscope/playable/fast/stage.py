"""A sample of the footage, in which looks are tried as templates, and the cast is cut out."""

from typing import NamedTuple

import scipy
import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.playable.fast.templates import Matches, common_looks, cut, match

_LOOKS = {1: 48, 2: 16, 4: 8}  # how many are tried at each scale
_TRIED_FRAMES = 8  # of each clip
_PORTRAIT = 28  # pixels: how far a thing may extend from where it was matched
_PART_GAP = 6  # pixels
_FIT = 3.3  # how much of a template's radius a thing should fill
_FAINTEST = 0.6  # of a thing's usual contrast
_STILL_PRIOR = 0.7  # of two equally good matches, the one near motion wins


class Look(NamedTuple):
    template: Tensor
    scale: int


class Member(NamedTuple):
    """One of the cast, in each frame of the stage: (clips, time, ...)."""

    positions: Tensor
    likeness: Tensor  # to its usual look: about 1 where it is seen as usual
    margins: Tensor
    reach: Tensor  # (xy,): half its width and height


class Stage:
    """Whoever is found is taken off it, so that the next search finds another."""

    def __init__(self, planes: Tensor, moving: Tensor) -> None:
        """`planes` are foregrounds (clips, time, RGB, height, width), and `moving` has one channel."""
        self._planes, self._priors = planes, _STILL_PRIOR + (1 - _STILL_PRIOR) * moving
        self.size = torch.tensor(planes.shape[:2:-1])

    def common_looks(self) -> dict[int, Tensor]:
        """Templates at each scale."""
        return {scale: common_looks(_shrunk(self._planes[:, 0], scale), n) for scale, n in _LOOKS.items()}

    def trial(self, templates: Tensor, scale: int) -> Matches:
        """Matches (clips, time, looks, ...) in the first frames of each clip, in pixels of that scale."""
        return self._match(templates, scale, _TRIED_FRAMES)

    def take(self, look: Look) -> Member:
        """Find all of the thing that `look` is part of, in every frame, and erase it."""
        template, scale = look.template, torch.full((2,), look.scale)
        for _ in range(2):  # the mean of its matches is a better template than any one of them
            found = self._match(template[None], scale, 2)
            scores, positions = found.scores.flatten(), found.positions.flatten(0, 2) * scale
            clear = (scores >= 0.9 * scores.quantile(0.75).clamp(min=0)).nonzero()[:, 0]
            planes, positions = self._planes[:, :2].flatten(0, 1), positions[clear]
            # Each place counts once. Where it often waits, its surroundings would seem part of it.
            weights = 1 / (torch.cdist(positions, positions) < 2).sum(1)
            weights = (weights / weights.sum()).view(-1, 1, 1, 1)
            # Where it always matches twice, it is one of several like parts, with gaps between them.
            gap = _PART_GAP * bool(found.margins.flatten()[clear].quantile(0.75) < 0.1)
            middle, reach = _extent((weights * cut(planes, clear, positions, _PORTRAIT)).sum(0), scale, gap)
            scale = (reach / _FIT).round().clamp(min=1)
            template = cut(_shrunk(planes, scale), clear, (positions + middle) / scale).mean(0)
        template = (template + template.flip(-1)) / 2  # so that its middle stays put when it turns round
        found = Matches(*(part[:, :, 0] for part in self._match(template[None], scale)))
        usual = found.margins >= found.margins.quantile(0.6)
        # A correlation ignores contrast, so a faint remnant, such as an explosion, would pass for the thing.
        vivid = (found.contrasts / (_FAINTEST * found.contrasts[usual].median())).clamp(max=1)
        likeness = vivid * found.scores / found.scores[usual].median().clamp(min=0.1)
        member = Member(found.positions * scale, likeness, found.margins, reach)
        x, y = (
            (torch.arange(side) + 0.5 - member.positions[..., axis, None]).abs() <= reach[axis] + 1
            for axis, side in enumerate(self._planes.shape[:2:-1])
        )
        covered = y[..., None] & x[..., None, :] & (member.likeness > 0.6)[..., None, None]
        usual_colours = self._planes[..., ::4, ::4].flatten(3).median(3).values[..., None, None]
        torch.where(covered[:, :, None], usual_colours, self._planes, out=self._planes)
        return member

    def _match(self, templates: Tensor, scale: int | Tensor, frames: int | None = None) -> Matches:
        clips = zip(self._planes[:, :frames].split(8), self._priors[:, :frames].split(8), strict=True)
        shrunk = ([_shrunk(part.flatten(0, 1), scale) for part in parts] for parts in clips)
        found = zip(*(match(planes, templates, priors) for planes, priors in shrunk), strict=True)
        return Matches(*(torch.cat(parts).unflatten(0, (len(self._planes), -1)) for parts in found))


def looks_around(planes: Tensor, point: Tensor) -> dict[int, Tensor]:
    """Templates from in and around `point` (xy) of one picture (1, RGB, height, width)."""
    nudges = torch.cartesian_prod(*[torch.tensor([-2.0, 0, 2])] * 2)
    first = torch.zeros(len(nudges), dtype=torch.long)
    return {scale: cut(_shrunk(planes, scale), first, (point + nudges) / scale) for scale in _LOOKS}


def _shrunk(planes: Tensor, scale: int | Tensor) -> Tensor:
    x, y = torch.as_tensor(scale).expand(2).long().tolist()
    return F.avg_pool2d(planes.float(), (y, x), ceil_mode=True) if x * y > 1 else planes.float()


def _extent(portrait: Tensor, scale: Tensor, gap: int) -> tuple[Tensor, Tensor]:
    """Where the thing in `portrait` has its middle, from the portrait's own, and half its size."""
    strength = (portrait - portrait.flatten(1).median(1).values[:, None, None]).norm(dim=0)
    near = (torch.arange(len(strength)) - _PORTRAIT).abs() <= 2 * scale.max()
    core = strength * (near[:, None] & near)
    solid = strength.numpy() >= 0.35 * core.max().item()
    blobs = solid * scipy.ndimage.label(scipy.ndimage.maximum_filter(solid, gap + 1), torch.ones(3, 3))[0]
    rows, columns = scipy.ndimage.find_objects(blobs)[blobs.flat[core.argmax()] - 1]
    low, high = torch.tensor([[columns.start, rows.start], [columns.stop, rows.stop]]) - _PORTRAIT - 0.5
    return (low + high) / 2, (high - low) / 2
