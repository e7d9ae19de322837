"""The paper's discriminators: a shared trunk, and a head each for realism and for the pretext."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from mutoscope.generator.config import GeneratorConfig
from mutoscope.generator.published.generators import with_label
from mutoscope.generator.published.layers import CONVOLUTIONS, Canvas, Noise, Stack, batch_norm
from mutoscope.nn.adversarial import HINGE, NON_SATURATING, WASSERSTEIN, Critic, Game, Verdict
from mutoscope.nn.cells import put_channels_last
from mutoscope.nn.pretexts import Pretext

Shape = tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]  # kernel, stride, padding

_DOWN_2D: Shape = (4, 4), (2, 2), (1, 1)
_DOWN_3D: Shape = (4, 4, 4), (2, 2, 2), (1, 1, 1)
_DOWN_IN_SPACE: Shape = (4, 4, 4), (1, 2, 2), (0, 1, 1)  # each one also loses three frames
_DOWN_EACH_FRAME: Shape = (1, 4, 4), (1, 2, 2), (0, 1, 1)  # brings larger pictures down to the tables' size


class Design(NamedTuple):
    widths: tuple[int, ...]
    down: Shape
    head: Literal["linear", "slices", "patches", "whole", "pooled"]
    game: Game = NON_SATURATING
    noise: Literal["before convolutions", "before activations"] | None = "before convolutions"
    norm: Literal["batch", "batch without shifts", "spectral"] = "batch"
    label: Literal["channels", "classifier", "projection"] | None = None  # how the class comes in
    bias: bool = False


VGAN_VIDEO = Design(
    (128, 256, 512, 1024), _DOWN_3D, "linear", noise="before activations", bias=True
)  # Table 1
TGAN_VIDEO = Design(  # Table 2
    (64, 128, 256, 512), _DOWN_3D, "slices", WASSERSTEIN, None, "batch without shifts", "channels", bias=True
)
MOCOGAN_VIDEO = Design((64, 128, 256), _DOWN_IN_SPACE, "patches")  # Table 3
MOCOGAN_FRAME = Design((64, 128, 256), _DOWN_2D, "patches")
CATEGORICAL_VIDEO = Design((64, 128, 256, 512), _DOWN_IN_SPACE, "whole", label="classifier")
PROJECTION_VIDEO = CATEGORICAL_VIDEO._replace(head="pooled", game=HINGE, norm="spectral", label="projection")
SPECTRAL_FRAME = MOCOGAN_FRAME._replace(norm="spectral")


class PublishedCritic(Critic):
    """A frame discriminator takes clips of one frame."""

    def __init__(
        self, design: Design, config: GeneratorConfig, canvas: Canvas, classes: int, pretext: Pretext | None
    ) -> None:
        super().__init__(design.game, pretext, normalises_batches=design.norm != "spectral")
        self.design, self._dimensions = design, len(design.down[0])
        self._label_channels = classes if design.label == "channels" else 0
        widths = [config.channels(width) for width in reversed(canvas.widths(*reversed(design.widths)))]
        self.trunk = Stack(*self._trunk([3 + self._label_channels, *widths], canvas.extra))
        head = self._head(widths[-1], canvas.base)
        self.realism = head(1 + (classes if design.label == "classifier" else 0))
        self.task = head(pretext.outputs) if pretext else None
        self.projection = (
            nn.Embedding(classes, widths[-1]) if classes and design.label == "projection" else None
        )
        put_channels_last(self)
        if design.norm == "spectral":
            for layer in list(self.modules()):
                if isinstance(layer, nn.modules.conv._ConvNd | nn.Linear | nn.Embedding):
                    spectral_norm(layer)

    def forward(self, embedded: Tensor, labels: Tensor) -> Verdict:
        clips = with_label(embedded.movedim(2, -1), labels, self._label_channels).contiguous().movedim(-1, 1)
        features = self.trunk(clips if self._dimensions == 3 else clips[:, :, 0])
        if self.design.head == "pooled":
            features = features.mean((2, 3, 4))
        logits = _by_patch(self.realism(features))
        realism = logits[:, 0]
        if self.projection:
            realism = realism + (self.projection(labels) * features).sum(1, keepdim=True)  # Eq. 6
        classes = logits[:, 1:].mean(2) if logits.shape[1] > 1 else None
        return Verdict(realism, _by_patch(self.task(features)) if self.task else None, classes)

    def _trunk(self, widths: list[int], extra: int) -> list[nn.Module]:
        design = self.design
        layers: list[nn.Module] = []
        for depth, (inputs, outputs) in enumerate(pairwise(widths)):
            shape = _DOWN_EACH_FRAME if depth < extra and self._dimensions == 3 else design.down
            if design.noise == "before convolutions" or (design.noise and depth == 0):
                layers.append(Noise())
            layers.append(CONVOLUTIONS[self._dimensions](inputs, outputs, *shape, bias=design.bias))
            if depth and design.norm != "spectral":
                layers.append(batch_norm(self._dimensions, outputs, shifts=design.norm == "batch"))
            if design.noise == "before activations":
                layers.append(Noise())
            layers.append(nn.LeakyReLU(0.2, inplace=True))
        return layers

    def _head(self, inputs: int, base: int) -> Callable[[int], nn.Module]:
        """Makes heads of this design's shape, with any number of outputs."""
        design, convolution = self.design, CONVOLUTIONS[self._dimensions]
        heads: dict[str, Callable[[int], nn.Module]] = {
            "linear": lambda outputs: Stack(nn.Flatten(), nn.Linear(inputs * base**2, outputs)),
            "slices": lambda outputs: convolution(inputs, outputs, (1, base, base)),  # 2D, on each time slice
            "patches": lambda outputs: convolution(inputs, outputs, *design.down, bias=False),
            "whole": lambda outputs: convolution(inputs, outputs, (4, base, base), bias=False),
            "pooled": lambda outputs: nn.Linear(inputs, outputs),
        }
        return heads[design.head]


def _by_patch(logits: Tensor) -> Tensor:
    return logits.reshape(*logits.shape[:2], -1)
