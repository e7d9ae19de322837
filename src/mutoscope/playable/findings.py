"""What a trained model found, in plain words."""

import numpy as np
import torch
from numpy.typing import NDArray

from mutoscope.playable.directions import typical_speed
from mutoscope.playable.model import PlayableModel

_HELD_FRAMES = 4
_ARROWS = ("left", "right", "up", "down")


def responses(model: PlayableModel) -> NDArray[np.bool_]:
    """Whether the picture follows each action from each start (actions, starts), by the model's own eye."""
    network, movements = model.network, model.movements
    typical = typical_speed(movements, model.shares)
    outcomes = []
    for action, movement in enumerate(movements):
        drawn = network.replay(network.starts, torch.full((model.num_starts, _HELD_FRAMES), action))
        seen = network.infer_actions(torch.cat([network.starts[:, -1:], drawn], 1))
        travel = movements[seen.numpy()].sum(1)
        distance = np.linalg.norm(travel, axis=1)
        on_course = travel @ movement > 0.7 * distance * np.linalg.norm(movement)
        outcomes.append(on_course if movement.any() else distance <= typical)
    return np.array(outcomes)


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
            "The picture hardly responds to the keys. Train for longer, or use footage from a fixed camera "
            "in which one thing often changes direction."
        )
    return "\n".join([*lines, "", verdict])
