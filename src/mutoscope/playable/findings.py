"""What a trained model found, in plain words."""

import numpy as np
import torch
from numpy.typing import NDArray

from mutoscope.playable.directions import typical_speed
from mutoscope.playable.model import PlayableModel

_HELD_FRAMES = 4
_ARROWS = ("left", "right", "up", "down")


def responses(model: PlayableModel) -> NDArray[np.bool_]:
    """Whether the picture follows each action from each start (actions, starts)."""
    network, movements = model.network, model.movements
    held = (torch.full((model.num_starts, _HELD_FRAMES), action) for action in range(model.num_actions))
    games = [torch.cat([network.starts, network.replay(network.starts, keys)], 1) for keys in held]
    tracks = network.locate(torch.cat(games)).unflatten(0, (model.num_actions, -1)).numpy()
    travel = tracks[:, :, -1] - tracks[:, :, network.context - 1]
    distance, speeds = np.linalg.norm(travel, axis=2), np.linalg.norm(movements, axis=1, keepdims=True)
    on_course = (travel * movements[:, None]).sum(2) > speeds * np.maximum(0.7 * distance, speeds)
    return np.where(speeds > 0, on_course, distance <= typical_speed(movements, model.shares))


def describe(model: PlayableModel) -> str:
    followed = responses(model)
    lines = [
        f"Found {model.num_actions} actions:",
        "",
        "  action  occurs  moves                        picture follows  key",
    ]
    for action, direction in enumerate(model.directions):
        speed = np.linalg.norm(model.movements[action])
        moves = f"{direction}, {speed:.1f} px a frame" if speed else "nothing"
        keys = [f"{name} arrow" for name in _ARROWS if model.steering.get(name) == action]
        key = ", ".join([str(action), *keys, *["no key"] * (action == 0)])
        tries = f"{followed[action].sum()} of {model.num_starts} tries"
        lines.append(f"  {action:>6}  {model.shares[action]:>6.0%}  {moves:<27}  {tries:<15}  {key}")

    steered = sorted(set(model.steering.values()))
    share = followed[steered].mean() if steered else 0
    if share >= 0.9:
        verdict = "The picture responds to the arrow keys."
    elif share >= 0.5:
        verdict = "The picture responds to the arrow keys only some of the time. Longer training may help."
    else:
        verdict = (
            "The picture hardly responds to the keys. Train for longer, use more footage in which one thing "
            "often changes direction, or point at that thing with --agent X,Y."
        )
    if others := model.network.others:
        things = (
            "One other thing moves by itself" if others == 1 else f"{others} other things move by themselves"
        )
        lines += ["", f"{things}. To steer another, train with --agent X,Y."]
    return "\n".join([*lines, "", verdict])
