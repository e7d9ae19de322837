"""The training footage as codes, from which the planner learns in large, cheap batches."""

from collections.abc import Callable

import torch
from torch import Tensor

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.fast.pictures import CONTENT, POSE
from mutoscope.generator.fast.planner import MEMORY, PLACE, STATE, Planner
from mutoscope.generator.fast.scenes import Scene

_TEMPO_RANGE = 0.1  # moments are played up to this much faster or slower, on a log scale


class Repertoire:
    def __init__(
        self, scenes: list[Scene], encode: Callable[[Scene], tuple[Tensor, Tensor]], planner: Planner
    ) -> None:
        """Also sets the planner's units, to suit the footage."""
        device = planner.speed.device
        if steps := [scene.path.diff(dim=0) for scene in scenes if scene.travels]:
            planner.speed.copy_(torch.cat(steps).square().mean().sqrt())
        # Filled in place: small results that outlive the encoder's large arrays would pin their memory.
        lengths = [len(scene.span) for scene in scenes]
        self._contents = torch.empty(len(scenes), CONTENT + 1, device=device)
        self._rows = torch.empty(sum(lengths), STATE + PLACE, device=device)
        parts = self._rows.split(lengths)
        for scene, known, rows in zip(scenes, self._contents, parts, strict=True):
            content, poses = encode(scene)
            path = scene.path.to(device)
            velocity, travels = torch.gradient(path, dim=0)[0], torch.full_like(path[:, :1], scene.travels)
            known[:-1], known[-1] = content, scene.grain
            rows[:] = torch.cat([poses, velocity / planner.speed, path / planner.reach, travels], 1)
        changes = torch.cat([rows[:, :POSE].diff(dim=0) for rows in parts])
        planner.pace.copy_(changes.square().mean().sqrt().clamp(min=0.01))
        self._labels = torch.tensor([scene.label for scene in scenes], device=device)
        self._lengths = torch.tensor(lengths, device=device)
        self._starts = self._lengths.cumsum(0) - self._lengths
        self._scene_of_window = torch.repeat_interleave(self._lengths - CLIP_FRAMES + 1)

    def sample(self, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The arguments of `Planner.loss`: from each scene, a moment that can open a clip, and any other."""
        device = self._rows.device
        scenes = self._scene_of_window[torch.randint(len(self._scene_of_window), (count,), device=device)]
        last = self._lengths[scenes].view(-1, 1, 1) - 1
        chance = torch.rand(2, count, 2, 1, device=device)
        tempo = (_TEMPO_RANGE * (2 * chance[0] - 1)).exp()
        times = tempo * torch.arange(MEMORY + 1, device=device)
        times = times + chance[1] * torch.cat([last + 1 - CLIP_FRAMES, last - times[:, 1:, -1:]], 1)
        before = times.long().minimum(last - 1)
        numbers = self._starts[scenes].view(-1, 1, 1) + before
        rows = self._rows[numbers].lerp(self._rows[numbers + 1], (times - before)[..., None])
        poses, velocity, places = rows.tensor_split([POSE, POSE + 2], -1)
        states = torch.cat([poses, velocity * tempo[..., None]], -1)
        return self._contents[scenes], states, places[:, :, MEMORY - 1], self._labels[scenes]
