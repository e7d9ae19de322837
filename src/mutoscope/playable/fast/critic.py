"""Judging the model's own long games against the footage, with or without ArrowGAN's arrow of time."""

import torch
from torch import Tensor, nn

from mutoscope.nn.adversarial import NON_SATURATING, Critic, Verdict
from mutoscope.nn.cells import CellConv
from mutoscope.nn.pretexts import Arrow
from mutoscope.playable.fast.network import FastNetwork, State
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.rollouts import CLIP_FRAMES, ROLLOUT, Script

_GAMES, _PLAYED_FRAMES = 12, 32
_HELD_FRAMES = 16
_RESTART_CHANCE = 0.25


class WindowCritic(Critic):
    """Its clips are windows of foreground, (clips, ROLLOUT, rows, columns, channels)."""

    def __init__(self, cell: int, arrow: bool) -> None:
        super().__init__(NON_SATURATING, Arrow() if arrow else None)
        width = 8 * cell
        self.trunk = nn.Sequential(CellConv(3 * cell**2, width, 3), nn.LeakyReLU(0.2))
        self.video = nn.Sequential(
            CellConv(ROLLOUT * width, width, 1),
            nn.LeakyReLU(0.2),
            CellConv(width, 2 * width, 3, stride=2),
            nn.LeakyReLU(0.2),
            CellConv(2 * width, 2 * width, 3),
            nn.LeakyReLU(0.2),
        )
        self.head = CellConv(2 * width, 2, 1)

    def embed(self, clips: Tensor) -> Tensor:
        return self.trunk(clips.flatten(0, 1)).unflatten(0, clips.shape[:2])

    def forward(self, embedded: Tensor, labels: Tensor) -> Verdict:
        features = self.video(torch.cat([embedded[:, 0], *(2 * embedded.diff(dim=1)).unbind(1)], -1))
        # Few patches of a window hold anything to judge, so the most telling ones speak for it.
        logits = self.head(features.amax((1, 2), keepdim=True)).flatten(1, 2).mT
        return Verdict(logits[:, 0], logits[:, 1:])


class Rehearsal(nn.Module):
    """Games that the model keeps playing with random keys as it trains, for hundreds of frames."""

    def __init__(self, network: FastNetwork) -> None:
        super().__init__()
        state = network.begin(network.starts[torch.zeros(_GAMES, dtype=torch.long)])
        for name, part in state._asdict().items():
            self.register_buffer(name, part.new_zeros(part.shape))
        shape = _GAMES, _PLAYED_FRAMES
        self.frames = nn.Buffer(network.starts.new_zeros(*shape, *network.starts.shape[2:]))
        self.poses = nn.Buffer(state.history.new_zeros(*shape, *state.history.shape[2:]))
        self.scrolls = nn.Buffer(state.history.new_zeros(*shape, 2))

    @torch.no_grad()
    def play_on(self, network: FastNetwork, real: Tensor) -> None:
        """Play each game a little further. Some start again, from the clips `real`."""
        network.eval()
        device, state = real.device, State(*map(self.get_buffer, State._fields))
        again = (torch.rand(_GAMES, device=device) < _RESTART_CHANCE) | (state.history[:, -1, 0, 2] == 0)
        for own, new in zip(
            state, network.begin(real[torch.arange(_GAMES) % len(real), :CONTEXT]), strict=True
        ):
            own[again] = new[again]
        keys = network.shares.multinomial(_GAMES * _PLAYED_FRAMES // _HELD_FRAMES, replacement=True)
        for time, blend in enumerate(
            network.as_blend(keys.view(-1, _GAMES).repeat_interleave(_HELD_FRAMES, 0))
        ):
            self.frames[:, time], *after = network(blend, torch.rand(_GAMES, device=device), *state)
            for own, new in zip(state, after, strict=True):
                own.copy_(new)
            self.poses[:, time] = state.history[:, -1]
            self.scrolls[:, time] = network.doorways.scrolls[state.reel_moment]
        network.train()

    def sample(self, count: int) -> Script:
        games = torch.randint(_GAMES, (count, 1))
        times = torch.randint(_PLAYED_FRAMES - CLIP_FRAMES + 1, (count, 1)) + torch.arange(CLIP_FRAMES)
        scrolls = self.scrolls[games, times[:, 1:]]
        followed = torch.ones_like(scrolls[..., 0], dtype=torch.bool)
        return Script(
            self.frames[games, times],
            self.poses[games, times],
            scrolls,
            followed,
            self.get_buffer("background")[games[:, 0]],
        )
