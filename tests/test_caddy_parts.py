"""CADDY's architecture, schedules and losses, against the paper and closed forms."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

from mutoscope import PlayableConfig
from mutoscope.nn.perceptual import load_trunk
from mutoscope.playable.caddy import losses
from mutoscope.playable.caddy.actions import ActionNetwork, Gaussians
from mutoscope.playable.caddy.layers import PictureConv, PooledConv
from mutoscope.playable.caddy.learner import CaddyLearner
from mutoscope.playable.caddy.network import CaddyNetwork
from mutoscope.playable.caddy.presets import PAPER_STEPS, PRESETS
from mutoscope.playable.session import blend_of
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch
from mutoscope.video.clips import Clips
from mutoscope.video.config import Size
from tests import scene

CPU = torch.device("cpu")
CLIPS = Clips(scene.film(40, 0)[0][:, :32, :32].copy(), [range(40)])


def learner(vgg, **flags):
    torch.manual_seed(0)
    network = CaddyNetwork(PlayableConfig("caddy", perceptual=str(vgg), **flags), Size(32, 32))
    return CaddyLearner(network, CLIPS, Compute(CPU, torch.float32))


def step(learner, progress):
    indices = CLIPS.indices(*learner.batch_shape(progress), np.random.default_rng(0))
    return learner.train_step(Batch(torch.from_numpy(CLIPS.frames[indices]), indices), progress)


@pytest.mark.parametrize(
    ("preset", "count"), [("breakout", 3_138_659), ("bair", 9_856_367), ("tennis", 9_517_999)]
)
def test_parameter_counts_are_those_of_the_authors_release(preset, count):
    network = CaddyNetwork(PlayableConfig("caddy", preset=preset), PRESETS[preset].size)
    assert sum(weight.numel() for weight in network.parameters()) + network.centroids.numel() == count


@given(st.sampled_from([1, 3, 7]), st.integers(1, 6), st.integers(1, 6))
def test_the_quick_convolutions_are_the_published_ones(kernel, rows, columns):
    torch.manual_seed(0)
    maps = torch.randn(2, 5, 2 * rows, 2 * columns)
    pooled = PooledConv(5, 4, kernel, padding=kernel // 2, bias=False)
    picture = PictureConv(5, 3, kernel, padding=kernel // 2)
    torch.testing.assert_close(pooled(maps), torch.nn.AvgPool2d(2)(torch.nn.Conv2d.forward(pooled, maps)))
    torch.testing.assert_close(picture(maps), torch.nn.Conv2d.forward(picture, maps))


def test_schedules_are_the_supplements_at_the_papers_number_of_steps(vgg):
    bair, steps = learner(vgg, preset="bair"), [0, 4_999, 5_000, 15_000, 24_999, 25_000, PAPER_STEPS]
    assert [bair.batch_shape(step / PAPER_STEPS) for step in steps] == [
        (8, t) for t in (7, 7, 8, 10, 11, 12, 12)
    ]
    temperatures = [bair.temperature(step / PAPER_STEPS) for step in (0, 10_000, 20_000, 90_000)]
    assert temperatures == pytest.approx([1, 0.7, 0.4, 0.4])


@pytest.mark.parametrize(("progress", "idle"), [(0, set()), (0.9, {"projection.weight", "projection.bias"})])
def test_each_phase_trains_all_that_it_should(vgg, progress, idle):
    caddy = learner(vgg)
    logs = step(caddy, progress)
    weights = caddy.network.named_parameters()
    assert {name for name, weight in weights if weight.grad is None or not weight.grad.any()} == idle
    assert ("dynamics" in logs) == (progress == 0)
    parts = logs["pixel"] + logs["perceptual"] + 0.2 * logs["feature"] + logs.get("dynamics", 0)
    parts += (
        1e-4 * logs["direction_prior"]
        + 1e-5 * logs["action_state"]
        - 0.15 * logs["mutual_information"] * (progress > 0.5)
    )
    torch.testing.assert_close(logs["loss"], parts)


def test_after_six_real_observations_the_dynamics_see_their_own(vgg):
    caddy, fed = learner(vgg), []
    caddy.network.dynamics.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0]))
    step(caddy, 0.9)
    assert [len(features) for features in fed] == [6, 1, 1]


@pytest.mark.parametrize("switch", [None, "gumbel", "variability", "mutual_information"])
def test_each_ablation_removes_its_own_part(vgg, switch):
    caddy, commands = learner(vgg, **{switch: False} if switch else {}), []
    caddy.network.dynamics.register_forward_pre_hook(lambda _, inputs: commands.append(inputs[1]))
    logs = step(caddy, 0)
    actions, variability = commands[0].split([7, 2], -1)
    assert torch.isclose(losses.entropy(actions), logs["action_entropy"]) == (switch == "gumbel")
    assert (not variability.any()) == (switch == "variability")
    assert ("mutual_information" not in logs) == (switch == "mutual_information")


def test_observations_stack_the_newest_frame_first():
    network = CaddyNetwork(PlayableConfig("caddy", preset="tennis"), Size(16, 16))
    stacked = network.observations(torch.arange(5.0).view(5, 1, 1, 1, 1))
    assert stacked.flatten(1).tolist() == [[3, 2, 1, 0], [4, 3, 2, 1]]
    thinned = Clips(CLIPS.frames, [range(10, 40, 5), range(11, 40, 5)])
    assert thinned.before(np.array([16, 30]), 3).tolist() == [[11, 11, 11], [15, 20, 25]]


@given(st.integers(0, 2), st.integers(0, 2), st.sampled_from([0, 0.3, 0.5, 0.7, 1]))
def test_a_blend_is_the_supplements(first, second, share):
    network = CaddyNetwork(PlayableConfig("caddy", 3), Size(16, 16))
    network.order.copy_(torch.tensor([2, 0, 1]))
    action, variability = network._command(torch.from_numpy(blend_of(3, first, second, share))).split([3, 2])
    nearer, centroids = first if share <= 0.5 else second, network.centroids
    assert action.argmax() == network.order[nearer] and action.sum() == 1
    expected = share * (centroids[second] - centroids[first]) + centroids[first] - centroids[nearer]
    torch.testing.assert_close(variability, expected, atol=1e-4, rtol=0)


def test_an_action_that_is_absent_from_a_batch_keeps_its_centroid():
    actions = ActionNetwork(4, 2, 2)
    before = actions.centroids.clone()
    actions.move_centroids(torch.tensor([[[1.0, 0], [1, 0]]]), torch.tensor([[[1.0, 2], [3, 4]]]))
    torch.testing.assert_close(actions.centroids[0], 0.9 * before[0] + 0.1 * torch.tensor([2.0, 3]))
    assert torch.equal(actions.centroids[1], before[1])


def test_mutual_information_runs_from_chance_to_agreement():
    certain, vague = torch.eye(4)[None], torch.full((1, 4, 4), 0.25)
    for other, expected in (certain, math.log(4)), (vague, 0):
        assert losses.mutual_information(losses.joint_distribution(certain, other)) == pytest.approx(
            expected, abs=1e-6
        )


def test_divergences_match_pytorchs():
    torch.manual_seed(0)
    first, second = (Gaussians(torch.randn(5, 3, 2), 0.1 + torch.rand(5, 3, 2)) for _ in range(2))
    ours, theirs = (Normal(mean, variance.sqrt()) for mean, variance in (first, second))
    torch.testing.assert_close(
        losses.state_divergence(first, second), kl_divergence(ours, theirs).sum(-1).mean()
    )
    torch.testing.assert_close(
        losses.prior_divergence(first), kl_divergence(ours, Normal(0, 1)).sum(-1).mean()
    )


def test_the_perceptual_loss_takes_vgg19s_first_layers_with_the_releases_weights(vgg, vgg_layers):
    drawn, real = torch.rand(2, 1, 2, 3, 32, 32)
    errors = [
        (vgg_layers[:end](drawn[0]) - vgg_layers[:end](real[0])).abs().mean() for end in (2, 7, 12, 21, 30)
    ]
    pixel, perceptual = losses.picture_losses(load_trunk(str(vgg), CPU), [drawn], real)
    torch.testing.assert_close(perceptual, errors[0] + 2 * sum(errors[1:]))
    torch.testing.assert_close(pixel, (drawn - real).abs().mean())
