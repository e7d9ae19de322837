"""The speed benchmark's plain baselines must be the same networks as ours."""

from copy import deepcopy

import torch

from benchmarks.speed.plain import make_plain, plain_code
from mutoscope import GeneratorConfig, PlayableConfig
from mutoscope.generator.published.network import PublishedNetwork
from mutoscope.playable.caddy.network import CaddyNetwork
from mutoscope.video.config import Size


def test_plain_caddy_draws_the_same_frames():
    torch.manual_seed(0)
    ours = CaddyNetwork(PlayableConfig("caddy"), Size(32, 16)).eval().requires_grad_(False)
    clips, actions = torch.randint(256, (2, 3, 16, 32, 3), dtype=torch.uint8), torch.tensor([[0, 1], [2, 1]])
    frames = ours.replay(clips, actions)
    with plain_code():
        torch.testing.assert_close(make_plain(deepcopy(ours)).replay(clips, actions), frames, atol=1, rtol=0)


def test_a_plain_discriminator_has_the_same_losses_in_two_passes():
    torch.manual_seed(0)
    ours = PublishedNetwork(GeneratorConfig("arrowgan", width=0.05), Size(64, 64), 2).video_critic.eval()
    inputs = *torch.randn(2, 2, 16, 3, 64, 64), torch.arange(2)
    terms = ours.critic_losses(*inputs)
    with plain_code():
        torch.testing.assert_close(make_plain(ours).critic_losses(*inputs), terms)
