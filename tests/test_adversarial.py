"""Which clips reach which loss, seen through gradients, and the losses' own values."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutoscope import GeneratorConfig
from mutoscope.generator.fast.network import FastGenerator
from mutoscope.generator.fast.pictures import as_picture
from mutoscope.generator.network import to_signal
from mutoscope.generator.published.network import PublishedNetwork
from mutoscope.nn.adversarial import HINGE, NON_SATURATING, WASSERSTEIN, diversity_loss
from mutoscope.nn.pretexts import Arrow, Rotation, Shuffle
from mutoscope.video.config import Size

CASES = [(model, "arrow") for model in ("fast", "vgan", "tgan", "mocogan", "arrowgan")]
CASES += [("fast", "shuffle"), ("mocogan", "shuffle"), ("mocogan", "rotate-videos")]


@pytest.fixture(params=CASES, ids="-".join)
def bench(request, monkeypatch):
    """A critic with batch norm frozen, real and generated clips, and every altered clip that it makes."""
    torch.manual_seed(0)
    config = GeneratorConfig(*request.param, width=0.1)
    frames = torch.randint(256, (2, 2, 16, 64, 64, 3), dtype=torch.uint8)
    if config.model == "fast":
        critic, clips = FastGenerator(config, Size(64, 64), 2).critic, as_picture(frames[:, :, :4])
    else:
        critic, clips = PublishedNetwork(config, Size(64, 64), 2).video_critic, to_signal(frames)
    altered, alter = [], critic.pretext.alter

    def spy(clips):
        result, answers = alter(clips)
        altered.append(result if result.requires_grad else result.requires_grad_())
        return result, answers

    monkeypatch.setattr(critic.pretext, "alter", spy)
    return critic.eval(), *(part.clone().requires_grad_() for part in clips), torch.arange(2), altered


def reaches(loss, tensor):
    (gradient,) = torch.autograd.grad(loss, tensor, retain_graph=True, materialize_grads=True)
    return bool(gradient.any())


def test_the_discriminator_learns_the_pretext_from_real_clips_alone(bench):
    critic, real, fake, labels, altered = bench
    loss = critic.critic_losses(real, fake, labels)["pretext"]
    assert reaches(loss, real) and reaches(loss, altered[0])
    assert not any(reaches(loss, clips) for clips in [fake, *altered[1:]])
    # Generated clips are detached, so their absence also shows in the gradients of the weights.
    gradients = []
    for other in fake, -fake:
        torch.manual_seed(1)
        loss = critic.critic_losses(real, other, labels)["pretext"]
        weights = [weight for weight in critic.parameters() if weight.requires_grad]
        gradients.append(torch.autograd.grad(loss, weights, materialize_grads=True))
    torch.testing.assert_close(*gradients, rtol=0, atol=0)


def test_altered_clips_never_reach_an_adversarial_loss(bench):
    critic, real, fake, labels, altered = bench
    for_critic = critic.critic_losses(real, fake, labels)["adversarial"]
    for_generator = critic.generator_losses(fake, labels)["adversarial"]
    assert reaches(for_critic, real) and not reaches(for_critic, fake) and reaches(for_generator, fake)
    assert len(altered) >= 2
    assert not any(reaches(loss, clips) for loss in (for_critic, for_generator) for clips in altered)


def test_the_generator_pays_the_pretext_on_its_own_clips(bench):
    critic, _, fake, labels, altered = bench
    loss = critic.generator_losses(fake, labels)["pretext"]
    assert reaches(loss, fake) and reaches(loss, altered[0])


def test_the_losses_have_their_textbook_values():
    margins = torch.tensor([-1.0, 0, 2])
    assert HINGE.critic(margins).tolist() == [2, 1, 0] and HINGE.generator(margins).tolist() == [1, 0, -2]
    assert WASSERSTEIN.critic(margins).tolist() == [1, 0, -2]
    torch.testing.assert_close(NON_SATURATING.generator(margins), -margins.sigmoid().log())
    undecided, sure = torch.zeros(3, 1, 4), torch.full((3, 1, 4), 30.0)
    assert Arrow().score(undecided, undecided, None)[0] == pytest.approx(2 * math.log(2))
    assert [float(value) for value in Arrow().score(sure, -sure, None)] == pytest.approx([0, 1], abs=1e-6)
    noises, clips = torch.tensor([[0.0, 0], [1, 3]]), torch.tensor([[0.0, 0, 0], [0.5, 0.5, -0.5]])
    assert diversity_loss(noises, clips) == pytest.approx(2 / 0.5, rel=1e-4)


@given(st.integers(2, 6), st.integers(0, 999))
def test_a_shuffle_keeps_the_frames_and_never_their_order(length, seed):
    torch.manual_seed(seed)
    clips = torch.arange(8 * length).view(8, length)
    shuffled, _ = Shuffle().alter(clips)
    assert torch.equal(shuffled.sort().values, clips) and (shuffled != clips).any(1).all()


def test_a_rotation_is_by_as_many_quarter_turns_as_its_answer():
    torch.manual_seed(0)
    clips = torch.randn(32, 2, 3, 5, 5)
    turned, answers = Rotation().alter(clips)
    assert set(answers.tolist()) == {0, 1, 2, 3}
    for clip, result, turns in zip(clips, turned, answers.tolist(), strict=True):
        assert torch.equal(clip.rot90(turns, (-2, -1)), result)
