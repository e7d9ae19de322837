"""The fast model as it plays: the cast's poses are explicit state, and the predictor draws to match them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mutoscope.nn.cells import from_planes, to_cells, to_planes
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.fast.director import Director
from mutoscope.playable.fast.doorways import Doorways
from mutoscope.playable.fast.motion import box, covered_cells
from mutoscope.playable.fast.predictor import CONTEXT, Drawing, Predictor
from mutoscope.playable.fast.scenes import scene_of
from mutoscope.playable.fast.stances import Stances, half_frame, portray
from mutoscope.playable.fast.tracker import CAST, Tracker, mend
from mutoscope.playable.network import START_CLIPS, PlayableNetwork, with_history
from mutoscope.video.config import Size

_LIGHT_PIXELS = 128 * 128
_TRACKED_CELLS = 32_768  # at a time, which keeps the tracker's work in the processor's cache


class Needs(NamedTuple):
    """Which parts of the model the footage calls for. The others cost nothing."""

    members: int = 1  # of the cast
    scrolling: bool = False
    scenes: bool = False  # each video has its own background
    doorways: bool = False
    stances: bool = False


class State(NamedTuple):
    background: Tensor
    memory: Tensor  # the last foregrounds
    history: Tensor  # the poses in them
    reel_moment: Tensor
    stance_moment: Tensor
    stance: Tensor


class FastNetwork(PlayableNetwork):
    def __init__(self, config: PlayableConfig, size: Size) -> None:
        super().__init__(size, config.num_actions, CONTEXT)
        self.config, self.needs = config, Needs()
        # Cells grow with the picture, so that the networks see as far whatever its size.
        self.cell = min(16, max(4, 2 * round(math.sqrt(size.width * size.height) / 56)))
        self.rows, self.columns = -(-size.height // self.cell), -(-size.width // self.cell)
        self.is_heavy = size.width * size.height > _LIGHT_PIXELS
        self.tracker = Tracker(self.cell)
        self.director = Director(size, self.cell)
        self.predictor = Predictor(self.rows, self.columns, self.cell)
        self.doorways = Doorways(self.rows, self.columns, 3 * self.cell**2)
        self.stances = Stances(config.num_actions)
        self.background = nn.Buffer(torch.zeros(self.rows, self.columns, 3 * self.cell**2))
        self.scenes = nn.Buffer(torch.zeros(START_CLIPS, *self.background.shape, dtype=torch.uint8))
        self.contrast = nn.Buffer(torch.ones(()))  # how much a moving pixel changes, in grey levels
        self.reaches = nn.Buffer(torch.zeros(CAST, 2))  # half of each member's size
        self.centres = nn.Buffer(torch.zeros(config.num_actions, 2))
        self.axis_weights = nn.Buffer(torch.ones(2))  # in telling actions apart
        self.bounds = nn.Buffer(torch.zeros(2, CAST, 2))  # the lowest and highest positions in the footage

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.needs)

    def set_extra_state(self, state: Tensor) -> None:
        members, *parts = state.tolist()
        self.needs = Needs(members, *map(bool, parts))

    @property
    def centroids(self) -> Tensor:
        return self.centres

    @property
    def others(self) -> int:
        return self.needs.members - 1

    def foreground(self, frames: Tensor, background: Tensor | None = None) -> Tensor:
        """Frames as cells, less the background, with moving things at about unit contrast."""
        background = self.background if background is None else background
        return (to_cells(frames, self.cell) - background) / self.contrast

    @torch.no_grad()
    def poses(self, frames: Tensor) -> Tensor:
        """The cast in each frame, (..., members, 3)."""
        chunk = max(1, _TRACKED_CELLS // (self.rows * self.columns)) * (64 if frames.is_cuda else 1)
        parts = frames.flatten(0, -4).split(chunk)
        found = torch.cat([self.tracker(self.foreground(part), self.bounds) for part in parts])
        return found[:, : self.needs.members].unflatten(0, frames.shape[:-3])

    def locate(self, clips: Tensor) -> Tensor:
        agent = self.poses(clips)[..., 0, :]
        return agent[..., :2].where(agent[..., 2:] > 0, torch.nan)

    def infer_directions(self, clips: Tensor) -> Tensor:
        return self.observe(clips).nan_to_num()

    def observe(self, clips: Tensor) -> Tensor:
        return self.locate(clips).diff(dim=1)

    def classify(self, directions: Tensor) -> Tensor:
        return self._distances(directions).argmin(-1)

    def confidence(self, directions: Tensor) -> Tensor:
        """The membership of fuzzy clustering: 1 at an action's centre, and under half between two."""
        nearness = 1 / (self._distances(directions) + 1e-9)
        return nearness.amax(-1) / nearness.sum(-1)

    def _distances(self, directions: Tensor) -> Tensor:
        return ((directions[..., None, :] - self.centres) * self.axis_weights).square().sum(-1)

    def covered(self, poses: Tensor) -> Tensor:
        """The pixels (frames, rows, columns, cell × cell) that the agent may cover, limbs and all."""
        reach, present = half_frame(self.reaches[0].to(poses.device)) + 1, poses[:, 0, 2, None, None, None]
        return present * box(poses[:, 0, :2], reach, self.rows, self.columns, self.cell)

    def portraits(self, foreground: Tensor, poses: Tensor) -> Tensor:
        """The picture around the agent in each frame."""
        return portray(to_planes(foreground, self.cell), poses[:, 0, :2], self.reaches[0])

    def sketch(self, stances: Tensor, poses: Tensor, rows: int, columns: int) -> Tensor:
        size = rows * self.cell, columns * self.cell
        return from_planes(self.stances.sketch(stances, poses[:, 0, :2], self.reaches[0], size), self.cell)

    def begin(self, clips: Tensor) -> State:
        clips = with_history(clips, CONTEXT)
        history = mend(self.poses(clips), self.cell)
        last = to_cells(clips[:, -1], self.cell).float()
        background = self.background.expand_as(last)
        if self.needs.scenes:
            agent = box(history[:, -1, 0, :2], self.reaches[0] + 2, self.rows, self.columns, self.cell)
            background = scene_of(last, agent, self.scenes.float())
        memory = self.foreground(clips, background[:, None])
        stance = self.stances.encode(self.portraits(memory[:, -1], history[:, -1]))
        unused = torch.zeros(len(clips), dtype=torch.long, device=clips.device)
        reel_moment = self.doorways.join(last) if self.needs.doorways else unused
        stance_moment = self.stances.join(stance) if self.needs.stances else unused.clone()
        return State(background, memory, history, reel_moment, stance_moment, stance)

    def forward(self, blend: Tensor, noise: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        background, memory, history, reel_moment, stance_moment, stance = state
        scene = background if self.needs.scenes else self.background[None]  # a constant costs nothing
        past, grid = list(memory.unbind(1)), (self.rows, self.columns)
        # Each use of chance takes its own digits of the noise.
        digits = torch.stack([noise * 256**place for place in range(self.needs.members)], 1)
        dice = digits - digits.floor()
        poses = self._direct(history, blend, past[-1] * self.contrast + scene, dice[:, 1:])
        guidance = self.predictor.scene(scene) + self.predictor.cue(*grid, history[:, -1], poses)
        if self.needs.stances:
            stance_moment, stance = self.stances(stance_moment, stance, blend.argmax(1))
            guidance = guidance + self.predictor.sketching(self.sketch(stance, poses, *grid))
        scroll = None
        if self.needs.doorways:
            reel_moment, entering, scroll = self.doorways(reel_moment, dice[:, 0])

        drawing = self.draw(past, scene, history[:, -1], poses, scroll, guidance)
        # Whole grey levels, as in the footage: changes too small to show cannot build up.
        levels = (drawing.foreground * self.contrast + scene).round().clamp(0, 255)
        if self.needs.doorways:
            beside_cast = covered_cells(poses, self.reaches[: self.needs.members], *grid, self.cell)
            levels = levels.lerp(entering, ((self.doorways.slots >= 0) & ~beside_cast)[..., None].float())

        frame = to_planes(levels, self.cell)[..., : self.size.height, : self.size.width].permute(0, 2, 3, 1)
        memory = torch.stack([*past[1:], (levels - scene) / self.contrast], 1)
        history = torch.cat([history[:, 1:], poses[:, None]], 1)
        return frame.to(torch.uint8), background, memory, history, reel_moment, stance_moment, stance

    def draw(
        self,
        past: list[Tensor],
        background: Tensor,
        before: Tensor,
        after: Tensor,
        scroll: Tensor | None,
        guidance: Tensor,
    ) -> Drawing:
        """The next foreground, of whole frames or of windows, as the poses go from `before` to `after`."""
        start, end = before[:, 0, :2], after[:, 0, :2]
        # Around where it was and where it goes, with room for limbs.
        reach = 1.25 * self.reaches[0] + (end - start).abs() / 2 + 1
        around = box((start + end) / 2, reach, past[-1].shape[1], past[-1].shape[2], self.cell)
        scroll = scroll if self.needs.scrolling else None
        carried = self.predictor.carry(past[-1], background / self.contrast, end - start, around, scroll)
        return self.predictor(past, carried, guidance)

    def _direct(self, history: Tensor, blend: Tensor, last: Tensor, noise: Tensor) -> Tensor:
        """The next poses. Nobody leaves the rectangle that they covered in the footage."""
        position, (low, high) = history[:, -1, 0, :2], self.bounds[:, : self.needs.members]
        agent = (position + blend @ self.movements).clamp(low[0].minimum(position), high[0].maximum(position))
        poses = torch.cat([agent, torch.ones_like(agent[:, :1])], -1)[:, None]
        if self.needs.members == 1:
            return poses
        red, green, blue = (last / 255).chunk(3, -1)
        brightness = red.maximum(green).maximum(blue).unflatten(-1, (self.cell, self.cell)).transpose(2, 3)
        extras = self.director(history, agent, brightness.flatten(3).flatten(1, 2), noise)
        extras = torch.cat([extras[..., :2].clamp(low[1:], high[1:]), extras[..., 2:]], -1)
        return torch.cat([poses, extras], 1)
