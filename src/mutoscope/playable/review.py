"""A look at a playable model while it trains: real clips beside their replay from inferred actions."""

import torch
from torch import Tensor

from mutoscope.playable.network import PlayableNetwork
from mutoscope.video.framing import Frames

_SHOWN_CLIPS = 4
_SCORED_STEPS = 8


@torch.no_grad()
def review(network: PlayableNetwork, clips: Tensor) -> tuple[dict[str, float], Frames]:
    """The replay's error relative to a frozen picture's, and a video with real clips above their replays."""
    context, real = clips[:, : network.context], clips[:, network.context :]
    actions = network.infer_actions(clips)[:, network.context - 1 :]

    def error(frames: Tensor) -> float:
        return (frames.float() - real[:, :_SCORED_STEPS]).square().mean().item()

    ratio = error(network.replay(context, actions[:, :_SCORED_STEPS])) / max(error(context[:, -1:]), 1e-6)
    shown = torch.cat(
        [real[:_SHOWN_CLIPS], network.replay(context[:_SHOWN_CLIPS], actions[:_SHOWN_CLIPS])], 2
    )
    return {"replay_error": ratio}, torch.cat(list(shown), 2).cpu().numpy()
