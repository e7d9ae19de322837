"""The published models against the paper's tables, and each through the real trainer."""

import numpy as np
import pytest
import scipy.stats
import torch
from safetensors.torch import load_file
from torch import nn

import mutoscope
from mutoscope import FootageConfig, GeneratorConfig, TrainingConfig
from mutoscope.generator.footage import load_training_footage, split_by_class
from mutoscope.generator.published.layers import ConditionalNorm, Noise, clip_singular_values
from mutoscope.generator.published.network import PublishedNetwork
from mutoscope.nn.adversarial import HINGE, NON_SATURATING, WASSERSTEIN
from mutoscope.video.config import Size
from mutoscope.video.writing import write_video
from tests import shapes


def build(model, side=64, classes=0, **switches):
    return PublishedNetwork(GeneratorConfig(model, **switches), Size(side, side), classes)


def shapes_through(module, *inputs):
    """The output of each convolution and linear layer, without the batch."""
    seen = []
    for layer in module.modules():
        if isinstance(layer, nn.modules.conv._ConvNd | nn.Linear):
            layer.register_forward_hook(lambda layer, _, output: seen.append(tuple(output.shape[1:])))
    module(*inputs)
    return seen


@pytest.mark.parametrize(
    ("model", "trunk", "head", "letters"),
    [  # Tables 1 to 3 at T = 16, channels first. Noise, Convolution, Batch norm, Leaky ReLU.
        (
            "vgan",
            [(128, 8, 32, 32), (256, 4, 16, 16), (512, 2, 8, 8), (1024, 1, 4, 4)],
            (1,),
            "NCNL" + "CBNL" * 3,
        ),
        (
            "tgan",
            [(64, 8, 32, 32), (128, 4, 16, 16), (256, 2, 8, 8), (512, 1, 4, 4)],
            (1, 1, 1, 1),
            "CL" + "CBL" * 3,
        ),
        ("mocogan", [(64, 13, 32, 32), (128, 10, 16, 16), (256, 7, 8, 8)], (1, 4, 4, 4), "NCL" + "NCBL" * 2),
    ],
)
def test_arrow_discriminators_match_the_tables(model, trunk, head, letters):
    with torch.device("meta"):
        critic = build(model).video_critic
        assert shapes_through(critic, torch.zeros(2, 16, 3, 64, 64), torch.zeros(2).long()) == [
            *trunk,
            head,
            head,
        ]
    assert "".join(type(layer).__name__[0] for layer in critic.trunk) == letters


def test_the_arrow_is_the_default_of_the_papers_models_alone():
    assert [GeneratorConfig(model).pretext for model in ("fast", "arrowgan", "tgan")] == [
        "none",
        "arrow",
        "arrow",
    ]


def test_mocogan_has_the_published_number_of_parameters():
    with torch.device("meta"):
        network = build("mocogan", pretext="none")
    parts = network.generator, network.frame_critic, network.video_critic
    assert [sum(p.numel() for p in part.parameters()) for part in parts] == [3_249_684, 663_296, 2_650_880]


def test_vgan_and_tgan_generators_have_their_published_layers():
    with torch.device("meta"):
        vgan, tgan, codes = build("vgan").generator, build("tgan").generator, torch.zeros(2, 100)
        assert shapes_through(vgan, codes, codes[:, None], None) == [
            *[(512, 1, 4, 4), (256, 2, 8, 8), (128, 4, 16, 16), (64, 8, 32, 32), (1, 16, 64, 64)],
            *[(512, 4, 4), (256, 8, 8), (128, 16, 16), (64, 32, 32), (3, 64, 64), (3, 16, 64, 64)],
        ]
        assert shapes_through(tgan.temporal, codes[..., None]) == [
            (512, 1),
            (256, 2),
            (128, 4),
            (128, 8),
            (100, 16),
        ]
        assert shapes_through(tgan, codes, torch.zeros(2, 16, 100), None) == [
            *[(4096,), (4096,), (256, 8, 8), (128, 16, 16), (64, 32, 32), (32, 64, 64), (3, 64, 64)]
        ]


@pytest.mark.parametrize("side", [64, 96, 256])
@pytest.mark.parametrize(
    ("model", "classes"), [("vgan", 0), ("tgan", 3), ("mocogan", 0), ("mocogan", 3), ("arrowgan", 3)]
)
def test_every_model_is_built_at_each_of_the_papers_sizes(model, classes, side):
    with torch.device("meta"):
        network, labels = build(model, side, classes), torch.zeros(2).long()
        clips, _ = network.generator(*network.plan(*network.noise(2, 16), labels, 16), labels)
        verdict = network.video_critic(clips, labels)
    assert clips.shape == (2, 16, 3, side, side)
    assert verdict.pretext.shape == (2, 1, verdict.realism.shape[1])
    assert (verdict.classes is not None) == (model == "mocogan" and classes > 0)


def test_the_projection_switch_leads_from_categorical_mocogan_to_arrowgan():
    def traits(network):
        critics = [*network.video_critic.modules(), *network.frame_critic.modules()]
        return (
            sum(isinstance(layer, ConditionalNorm) for layer in network.generator.modules()),
            network.video_critic.projection is not None,
            {
                nn.utils.parametrize.is_parametrized(layer)
                for layer in critics
                if isinstance(layer, nn.modules.conv._ConvNd)
            },
            network.video_critic.game,
            network.frame_critic.game,
        )

    full, without = (build("arrowgan", classes=3, width=0.1, projection=on) for on in (True, False))
    assert traits(full) == (4, True, {True}, HINGE, NON_SATURATING)
    assert traits(without) == (0, False, {False}, NON_SATURATING, NON_SATURATING)
    assert str(without) == str(build("mocogan", classes=3, width=0.1))


def test_clipping_caps_singular_values_and_leaves_smaller_ones():
    torch.manual_seed(0)
    critic = build("tgan", width=0.1).video_critic
    layers = [layer for layer in critic.modules() if isinstance(layer, nn.Conv3d)]
    for layer in layers:
        layer.weight.data.mul_(1.8)
    before = [torch.linalg.svdvals(layer.weight.flatten(1)) for layer in layers]
    norm = next(layer for layer in critic.modules() if isinstance(layer, nn.BatchNorm3d))
    norm.running_var.fill_(0.25)
    norm.weight.data[:3] = torch.tensor([9, -9, 0.3])
    clip_singular_values(critic)
    assert critic.game is WASSERSTEIN and torch.cat(before).min() < 1 < torch.cat(before).max()
    for layer, values in zip(layers, before, strict=True):
        torch.testing.assert_close(torch.linalg.svdvals(layer.weight.flatten(1)), values.clamp(max=1))
    assert norm.weight[:3].tolist() == pytest.approx([0.5, 0.005, 0.3])


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last_3d])
def test_noise_is_gaussian_fresh_and_independent_along_every_axis(layout):
    torch.manual_seed(0)
    zeros = torch.zeros(4, 7, 9, 31, 32).contiguous(memory_format=layout)
    noise, again = Noise()(zeros), Noise()(zeros)
    assert noise.stride() == zeros.stride() and not Noise().eval()(zeros).any()
    assert scipy.stats.kstest(noise.flatten() / 0.1, "norm").statistic < 0.01
    for other in again, *(noise.roll(1, axis) for axis in range(5)):
        assert abs(np.corrcoef(noise.flatten(), other.flatten())[0, 1]) < 0.01


@pytest.mark.parametrize(
    ("config", "shape", "fps"),
    [
        (GeneratorConfig("tgan", classes=False, paper_frames=True), (64, 64), 20),
        (GeneratorConfig("mocogan", classes=False, paper_frames=True), (64, 64), 10),
        (GeneratorConfig("arrowgan", paper_frames=True), (96, 96), 10),
        (GeneratorConfig("vgan"), (32, 64), 20),
        (GeneratorConfig("arrowgan"), (48, 96), 20),
    ],
)
def test_preprocessing(tmp_path, config, shape, fps):
    frames = np.zeros((40, 170, 340, 3), np.uint8)
    frames[:, :, 40:296] = 200  # columns 10 to 73 of 85
    (tmp_path / "a").mkdir()
    write_video(tmp_path / "a" / "1.mp4", frames, 20)
    footage, classes = load_training_footage([tmp_path], config, FootageConfig())
    clips, _ = split_by_class(footage, config, classes)
    assert (clips.frames.shape[1:3], footage.view.fps) == (shape, fps)
    assert (clips.frames.min() > 180) == (shape == (64, 64))


@pytest.mark.parametrize(
    "config",
    [
        GeneratorConfig("vgan", width=0.05),
        GeneratorConfig("tgan", width=0.05),
        GeneratorConfig("tgan", "shuffle", classes=False, width=0.05, optimizer="rmsprop"),
        GeneratorConfig("mocogan", "rotate-frames", width=0.05),
        GeneratorConfig("mocogan", "none", classes=False, width=0.05),
        GeneratorConfig("arrowgan", width=0.05, batch=3),
        GeneratorConfig("fast", "rotate-videos", classes=False, width=0.25),
    ],
    ids=lambda config: f"{config.model}-{config.pretext}",
)
def test_each_model_trains_resumes_exactly_and_generates(labelled, tmp_path, config, monkeypatch):
    def train(name, **budget):
        return mutoscope.train(
            labelled, tmp_path / name, config, training=TrainingConfig(device="cpu", **budget)
        )

    model = train("whole", steps=6)
    with monkeypatch.context() as patch:  # stop after four of the six steps
        patch.setattr(TrainingConfig, "progress", lambda self, step, seconds: step / 6 if step < 4 else 1)
        early = dict(train("parts", steps=6).network.named_parameters())
    train("parts", resume=True)
    whole, parts = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)

    assert model.classes == (shapes.CLASSES if config.classes and config.model != "vgan" else [])
    clips = model.generate(3, frames=37, seed=4)
    assert clips.shape == (3, 37, shapes.HEIGHT, shapes.WIDTH, 3) and clips.dtype == np.uint8
    assert np.array_equal(clips[:1], model.generate(1, frames=37, seed=4))
    weights = {name: value for name, value in model.network.named_parameters() if "bias" not in name}
    assert [name for name, value in weights.items() if torch.equal(value, early[name])] == []
    if config.model in ("vgan", "tgan"):
        with pytest.raises(mutoscope.MutoscopeError, match="one code"):
            model.generate(2, vary="motion")
