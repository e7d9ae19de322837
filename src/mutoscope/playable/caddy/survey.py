"""What CADDY needs for play besides its weights: which way each action goes, and moments to start from."""

import numpy as np
import torch

from mutoscope.playable.caddy.network import CaddyNetwork
from mutoscope.playable.directions import numbering, straighten
from mutoscope.playable.network import centrality
from mutoscope.video.clips import Clips

_PIXELS = 10_000_000  # of footage, so that a survey takes a moment
_FRAMES = 192, 1200
_CLIP_FRAMES = 16
_LEAST_AGREEMENT = 0.3
_RARE = 0.01  # of the steps


@torch.no_grad()
def survey_play(network: CaddyNetwork, clips: Clips) -> None:
    """CADDY knows no position, so the agent's steps come from the pictures. None of it reaches a loss."""
    length = min(_CLIP_FRAMES, clips.longest)
    count = int(np.clip(_PIXELS // (network.size.width * network.size.height), *_FRAMES)) // length
    sample = torch.from_numpy(clips.sample(count, length, np.random.default_rng(0)))
    tracks = network.locate(sample)
    steps = tracks.diff(dim=1).numpy()
    actions = network.order[network.infer_actions(sample.to(network.order.device))].cpu().numpy()

    shares = np.bincount(actions.ravel(), minlength=len(network.order)) / actions.size
    movements, speeds = np.zeros((len(shares), 2)), np.full(len(shares), np.inf)
    for action in np.unique(actions[followed := np.isfinite(steps).all(-1)]):
        own = steps[followed & (actions == action)]
        own = own.clip(*np.quantile(own, [0.1, 0.9], axis=0))
        speeds[action] = np.linalg.norm(own, axis=1).mean()
        # Steps that go every way leave a small mean, which is no direction.
        movements[action] = own.mean(0) * (np.linalg.norm(own.mean(0)) > _LEAST_AGREEMENT * speeds[action])
    # An action that hardly occurs must not pass for the stillest.
    order = np.argsort(-shares, kind="stable")
    common = order[: (shares > _RARE).sum()]
    common[:] = common[numbering(movements[common], speeds[common])]
    movements[shares <= _RARE] = 0
    network.order.copy_(torch.from_numpy(order))
    network.shares.copy_(torch.from_numpy(shares[order]))
    network.movements.copy_(torch.from_numpy(straighten(movements[order], shares[order])))

    places = tracks[:, network.context - 1]
    central = centrality(places, places.nanquantile(torch.tensor([0.0, 1.0]), dim=0)).nan_to_num(-1)
    best = central.argsort(descending=True, stable=True).numpy()
    network.starts.copy_(sample[np.resize(best, len(network.starts)), : network.context])
