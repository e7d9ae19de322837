"""What the predictor practises on: a few frames in a row, each drawn from its own last ones, in windows.

Foregrounds are (time, clips, rows, columns, channels), in units of the footage's contrast.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.nn.cells import to_planes
from mutoscope.playable.fast.motion import NOISE_LEVELS, box, covered_cells, moving_cells
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.windows import Windows

ROLLOUT = 4  # frames
CLIP_FRAMES = CONTEXT + ROLLOUT + 1  # the loss looks one frame ahead
_CAST_CHANCE, _EVENT_CHANCE = 0.7, 3  # of a window on them, relative to one on anything that moves
_SPECKLE = 0.5
_GHOST_STRENGTH, _GHOST_SHARE = 0.4, 0.3
_STANDING_SHARE, _FADED_SHARE = 0.1, 0.1


class Script(NamedTuple):
    """Clips, and what the predictor is told about them. Each is (clips, time or steps, ...)."""

    frames: Tensor
    poses: Tensor
    scrolls: Tensor
    followed: Tensor
    backgrounds: Tensor  # cells, without time


class Rollout(NamedTuple):
    drawn: Tensor
    real: Tensor  # with one more frame at each end
    agent: Tensor  # which of the drawn pixels are the agent's
    gate_logits: list[Tensor]


def roll_out(network: FastNetwork, script: Script, side: int) -> Rollout:
    """Follow the cast's real steps, in windows of `side` cells.

    The agent's real step is its action's centre plus CADDY's variability. Play uses the centre alone.
    """
    predictor, cell, frames = network.predictor, network.cell, script.frames
    reaches = network.reaches[: script.poses.shape[2]]
    # Chosen by what the predictor is told. Windows on what is about to appear would teach that it does.
    moving = moving_cells(frames[:, CONTEXT - 2], frames[:, CONTEXT - 1], cell)
    middles = covered_cells(
        script.poses[:, CONTEXT + 1, :, None], 0 * reaches[:1], network.rows, network.columns, cell
    )
    chances = _CAST_CHANCE / len(reaches) + _EVENT_CHANCE * events(script.poses, cell)
    windows = Windows(moving, (middles * chances[..., None, None]).sum(1), side, cell)
    scenes = script.backgrounds if network.needs.scenes else script.backgrounds[:1]
    background = windows.cut(to_planes(scenes, cell).movedim(1, -1)[:, None])[0]
    real = (windows.cut(frames) - background) / network.contrast
    _time, _clips, rows, columns, _channels = real.shape
    poses, scrolls = windows.relative(script.poses), windows.turned(script.scrolls)[CONTEXT - 1 :]
    before, after = poses[CONTEXT - 1 : -2], poses[CONTEXT:-1]

    # What the predictor cannot know is filled in from the footage, and so costs it nothing.
    by_chance = _out_of_nowhere(real[:-1], NOISE_LEVELS / network.contrast)
    by_chance |= network.doorways.slots.flatten().repeat(2)[windows.places] >= 0
    by_chance &= ~covered_cells(after, reaches, rows, columns, cell)
    unbroken = script.followed[:, CONTEXT - 1 : -1].T[..., None, None]
    knowable = (windows.inside & unbroken & ~by_chance)[..., None].float()

    positions, present = poses[:CONTEXT].split([2, 1], -1)
    cast = (box(positions, reaches, rows, columns, cell) * present[..., None, None]).amax(2)
    past, drawn, logits = list(_wear(real[:CONTEXT], cast)), [], []
    cues = predictor.cue(rows, columns, before.flatten(0, 1), after.flatten(0, 1))
    if network.needs.stances:
        shown = network.foreground(frames[:, CONTEXT:-1], scenes[:, None]), script.poses[:, CONTEXT:-1]
        portraits = network.portraits(*(part.transpose(0, 1).flatten(0, 1) for part in shown))
        stances = network.stances.encode(portraits)
        # The sketch is made as filmed, and then mirrored like its window.
        sketches = network.sketch(
            stances, windows.unmirrored(script.poses)[CONTEXT:-1].flatten(0, 1), rows, columns
        )
        cues = cues + predictor.sketching(windows.mirror(sketches.unflatten(0, (ROLLOUT, -1))).flatten(0, 1))
    scene = predictor.scene(background, windows.places).to(cues.dtype)
    for step, cue in enumerate(cues.chunk(ROLLOUT)):
        drawing = network.draw(
            past[-CONTEXT:], background, before[step], after[step], scrolls[step], scene + cue
        )
        drawn.append(real[CONTEXT + step].lerp(drawing.foreground, knowable[step]))
        logits.append(drawing.gate_logits)
        past.append(drawn[-1].detach())
    agent = box(after[:, :, 0, :2], reaches[0], rows, columns, cell)
    return Rollout(torch.stack(drawn), real[CONTEXT - 1 :], agent, logits)


def events(poses: Tensor, cell: int) -> Tensor:
    """Which extras (clips, members) turn sharply in the drawn frames. That is when a ball breaks a brick."""
    drawn = poses[:, CONTEXT - 2 : -1]
    turns = (drawn[:, 4:] - 2 * drawn[:, 2:-2] + drawn[:, :-4])[..., :2].norm(dim=-1).amax(1) > cell
    return turns & (drawn[..., 2].amin(1) > 0) & (torch.arange(poses.shape[2], device=poses.device) > 0)


def _wear(context: Tensor, cast: Tensor) -> Tensor:
    """Damage real frames as long play damages drawn ones, so that the predictor learns to mend them.

    What moves is speckled, and some clips get a faint, still ghost of another. In some, the `cast`'s pixels
    are faded or dark, and in some they stand still, as they do after a single start frame.
    """

    def chance() -> Tensor:
        return torch.rand_like(context[0, :, :1, :1, :1])

    still = (context.sum(0) - context.amax(0) - context.amin(0)) / (len(context) - 2)
    moving = (context - still).unflatten(-1, (3, -1))
    speckle = moving * (torch.randn_like(moving[..., :1, :]) * _SPECKLE * chance()[..., None])
    ghosts = context[0].roll(1, 0) * (_GHOST_STRENGTH * chance() * (chance() < _GHOST_SHARE))
    worn = (context + speckle.flatten(-2) + ghosts).unflatten(-1, (3, -1))
    standing = cast.amax(0) * (chance() < _STANDING_SHARE)
    fading = cast * (1.3 * chance() * (chance() < _FADED_SHARE))
    return (worn.lerp(worn[-1], standing[..., None, :]) * (1 - fading[..., None, :])).flatten(-2)


def _out_of_nowhere(real: Tensor, noise: Tensor) -> Tensor:
    """Which cells change, in the frames after the context, though nothing near them was moving.

    They are left out of the loss. Asked to foresee them, the predictor would draw faint ones all the time.
    """
    moved = real.diff(dim=0).abs().amax(-1) > noise
    lately = moved[:-1].unfold(0, CONTEXT - 1, 1).any(-1)
    return moved[CONTEXT - 1 :] & (F.max_pool2d(lately.float(), 5, 1, 2) == 0)
