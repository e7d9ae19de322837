"""What the fast model takes from the footage by counting, not by gradient descent."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.errors import require
from mutoscope.nn.cells import to_cells
from mutoscope.playable.fast.actions import set_actions
from mutoscope.playable.fast.camera import world_moves
from mutoscope.playable.fast.doorways import REEL_FRAMES, arrivals, upstream
from mutoscope.playable.fast.motion import LONGEST_STEP, NOISE_LEVELS, covered_cells, moving_cells
from mutoscope.playable.fast.network import FastNetwork, Needs
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.scenes import scenes_differ
from mutoscope.playable.fast.stances import MOMENTS
from mutoscope.playable.fast.stretches import stretches, tiles
from mutoscope.playable.fast.tracks import Tracks
from mutoscope.playable.network import centrality
from mutoscope.video.clips import Clips

# How much footage each survey looks at, so that it takes a moment at any picture size.
_SCENE_PIXELS, _PLAY_PIXELS, _DIRECTED_PIXELS = 4_000_000, 80_000_000, 250_000_000
_CLIP_FRAMES, _REEL_CLIP_FRAMES = 48, 256
_LONGEST_PAUSE = 24  # steps


def survey_scene(network: FastNetwork, clips: Clips) -> None:
    """Set the background, the contrast, and whether the world scrolls."""
    count = min(1024, max(64, _SCENE_PIXELS // (network.size.width * network.size.height)))
    before, after = torch.from_numpy(clips.sample(count, 2, np.random.default_rng(0))).unbind(1)
    change = (after.maximum(before) - after.minimum(before)).amax(-1)
    moved = change[change > NOISE_LEVELS].float()
    require(len(moved) >= 8, "the footage has no motion to learn from")
    network.contrast.copy_(moved.square().mean().sqrt())
    network.background.copy_(to_cells(before[:128].median(0).values, network.cell))
    scrolling = world_moves(before[: count // 2], after[: count // 2])
    samples = (np.array(span[:: 1 + len(span) // 9]) for span in clips.spans[:: 1 + len(clips.spans) // 16])
    medians = torch.stack([torch.from_numpy(clips.frames[own]).median(0).values for own in samples])
    scenes = not scrolling and scenes_differ(to_cells(medians, network.cell), network.background)
    network.needs = Needs(scrolling=scrolling, scenes=scenes)


def survey_play(network: FastNetwork, clips: Clips, tracks: Tracks) -> None:
    """Set what follows from the cast's poses: actions, bounds, start moments, stances and doorways."""
    tracks.forget()
    network.bounds.zero_()
    length = min(_CLIP_FRAMES, clips.usual_length)
    budget = max(1000, _PLAY_PIXELS // (network.size.width * network.size.height))
    indices = clips.indices(min(budget, 3 * len(clips), 12_000) // length, length, np.random.default_rng(0))
    poses = tracks.poses(indices)
    set_actions(network, poses, tracks)
    _set_bounds(network, poses)
    followed = tracks.followed(poses)

    # The best starts show everyone, and the agent with room on all sides and a future.
    central = centrality(poses[:, CONTEXT - 1, 0, :2], network.bounds[:, 0].cpu(), network.cell)
    merits = 3 * followed[:, :CONTEXT].all(1) + 2 * central + poses[..., 2].mean((1, 2))
    best = merits.argsort(descending=True, stable=True).numpy()
    if network.needs.scenes:  # the best of each video comes first
        firsts = np.sort(np.unique(clips.span_numbers(indices[best, 0]), return_index=True)[1])
        best = np.concatenate([best[firsts], np.delete(best, firsts)])
    starts = np.resize(indices[best, :CONTEXT], network.starts.shape[:2])
    network.starts.copy_(torch.from_numpy(clips.frames[starts]))
    network.scenes.copy_(tracks.backgrounds(starts))
    if network.needs.stances:
        _learn_stances(network, clips, tracks)
    if not network.needs.scenes:  # the reel would show pieces of other scenes
        _open_doorways(network, clips, tracks, indices)


def _open_doorways(network: FastNetwork, clips: Clips, tracks: Tracks, indices: NDArray[np.int64]) -> None:
    poses = tracks.poses(indices)
    sample = (torch.from_numpy(clips.frames[numbers]) for numbers in indices)
    moving = torch.stack([moving_cells(clip[:-1], clip[1:], network.cell) for clip in sample])
    scrolls = tracks.scrolls(indices[:32])
    # Wide, since a limb may come in before the rest.
    room = 3 * network.reaches[: network.needs.members].cpu() + 2 * network.cell
    beside_cast = covered_cells(poses[:, 1:], room, network.rows, network.columns, network.cell)
    edges = upstream(moving, scrolls)
    network.doorways.open(
        edges if edges.any() else arrivals(moving, tracks.followed(poses)[..., None, None] & ~beside_cast)
    )
    network.needs = network.needs._replace(doorways=bool((network.doorways.slots >= 0).any()))
    if network.needs.doorways:
        _fill_reel(network, clips, tracks)


def _set_bounds(network: FastNetwork, poses: Tensor) -> None:
    """From where each member is seen moving. A look-alike, such as an icon for a life, stands still."""
    for member, own in enumerate(poses.unbind(2)):
        speeds = own[..., :2].diff(dim=1).norm(dim=-1) * own[:, 1:, 2] * own[:, :-1, 2]
        moving = (speeds > 0.1 * network.cell) & (speeds <= LONGEST_STEP * network.cell)
        moving = moving[:, 1:] & moving[:, :-1]
        places = torch.cat([own[:, :-2][moving], own[:, 2:][moving]]) if moving.any() else own.flatten(0, 1)
        slack = 0.001 if member else 0.005
        network.bounds[:, member] = places[:, :2].quantile(torch.tensor([slack, 1 - slack]), dim=0)


def _fill_reel(network: FastNetwork, clips: Clips, tracks: Tracks) -> None:
    indices = tiles(clips, min(_REEL_CLIP_FRAMES, clips.usual_length), 4 * REEL_FRAMES)
    poses, grid = tracks.poses(indices), (network.rows, network.columns, network.cell)
    agent = covered_cells(poses[:, 1:, :1], network.reaches[:1].cpu(), *grid)
    usable = ~(agent & (network.doorways.slots.cpu() >= 0)).flatten(2).any(2)
    if network.needs.scrolling:  # a world stops, or rushes by, while the agent is gone or long at rest
        steps, followed = poses[:, :, 0, :2].diff(dim=1), tracks.followed(poses)
        moved = followed & (network.classify(steps.to(network.centres.device)).cpu() > 0)
        usable &= followed & (F.max_pool1d(moved.float(), _LONGEST_PAUSE + 1, 1, _LONGEST_PAUSE // 2) > 0)
    clip, step, joined = stretches(usable, REEL_FRAMES)
    frames = torch.from_numpy(clips.frames[indices[clip, step + 1]])
    network.doorways.load(to_cells(frames, network.cell), tracks.scrolls(indices)[clip, step], joined)


def _learn_stances(network: FastNetwork, clips: Clips, tracks: Tracks) -> None:
    indices = tiles(clips, min(_CLIP_FRAMES, clips.usual_length), 3 * MOMENTS)
    poses, device = tracks.poses(indices), network.centres.device
    whole = poses[:, 1:, 0, :2] - network.reaches[0].cpu() / 2  # not half out of the picture
    inside = ((whole > 0) & (whole + network.reaches[0].cpu() < torch.tensor(network.size))).all(-1)
    clip, step, joined = stretches(tracks.followed(poses) & inside, MOMENTS)
    portraits = []
    for own, then in zip(clip.split(64), (step + 1).split(64), strict=True):
        numbers = indices[own.numpy(), then.numpy()]
        frames, backgrounds = torch.from_numpy(clips.frames[numbers]), tracks.backgrounds(numbers[:, None])
        foreground = network.foreground(frames.to(device), backgrounds.to(device))
        portraits.append(network.portraits(foreground, poses[own, then].to(device)).cpu())
    steps = poses[:, :, 0, :2].diff(dim=1)[clip, step]
    network.stances.learn(torch.cat(portraits), steps, joined, network.movements.cpu())


def director_examples(network: FastNetwork, clips: Clips, tracks: Tracks) -> tuple[Tensor, Tensor]:
    """Situations (count, features) of the extras, and the moves that they made."""
    most = max(1000, _DIRECTED_PIXELS // (network.size.width * network.size.height))
    device, found = network.centres.device, []
    for numbers in tiles(clips, min(2 * _CLIP_FRAMES, clips.usual_length), most)[:, None]:
        frames = torch.from_numpy(clips.frames[numbers])
        found.append(network.director.examples(tracks.poses(numbers).to(device), frames.to(device)))
    situations, changes = (torch.cat(parts) for parts in zip(*found, strict=True))
    return situations.flatten(0, 1).cpu(), network.director.learn_moves(changes).cpu()
