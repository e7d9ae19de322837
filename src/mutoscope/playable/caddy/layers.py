"""CADDY's encoder E, dynamics R and decoder D (the supplement's figure 1).

Their tensors are (time, clips, channels, height, width). Time is folded into the batch wherever a layer does
not depend on its own past, which turns many small convolutions into few large ones.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SCALES = 3  # the decoder draws at 1/4, 1/2 and full size
GRID = 16  # sides must divide by this

Memory = list[Tensor]  # the hidden state and the cell of each ConvLSTM


class PooledConv(nn.Conv2d):
    """A convolution and then 2 × 2 average pooling, as one strided convolution with the kernel pooled."""

    def forward(self, x: Tensor) -> Tensor:
        kernel = F.avg_pool2d(F.pad(self.weight, (1, 1, 1, 1)), 2, stride=1)
        return F.conv2d(x, kernel, None, 2, self.padding)


class PictureConv(nn.Conv2d):
    """A convolution to RGB that draws 2 × 2 pixels at a time, since a processor's vectors hold 8 or 16."""

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        shifted = [
            F.pad(self.weight, (right, 1 - right, down, 1 - down)) for down in (0, 1) for right in (0, 1)
        ]
        kernel, bias = torch.stack(shifted, 1).flatten(0, 1), self.bias[:, None].expand(-1, 4).flatten()
        return F.pixel_shuffle(F.conv2d(x, kernel, bias, 2, self.padding), 2)


def normed_conv(inputs: int, outputs: int, kernel: int = 3, down: bool = False) -> nn.Sequential:
    conv = (PooledConv if down else nn.Conv2d)(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


def _act() -> nn.Module:
    return nn.LeakyReLU(0.2, inplace=True)


def _up() -> nn.Module:
    return nn.Upsample(scale_factor=2, mode="bilinear")


def each_frame(layer: nn.Module, x: Tensor) -> Tensor:
    return layer(x.flatten(0, 1).contiguous(memory_format=torch.channels_last)).unflatten(0, x.shape[:2])


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, down: bool = False) -> None:
        super().__init__()
        self.path = nn.Sequential(
            normed_conv(inputs, outputs, 3, down), _act(), normed_conv(outputs, outputs)
        )
        self.shortcut = normed_conv(inputs, outputs, 1, down) if down or inputs != outputs else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(self.path(x) + self.shortcut(x), 0.2)


class Encoder(nn.Module):
    """Observations to features at 1/8 size. One more channel holds the logit of the attention."""

    def __init__(self, stack: int, features: int) -> None:
        super().__init__()
        quarter, half = features // 4, features // 2
        self.layers = nn.Sequential(
            normed_conv(3 * stack, quarter, down=True),
            _act(),
            Residual(quarter, quarter),
            Residual(quarter, half, down=True),
            Residual(half, half),
            Residual(half, features, down=True),
            Residual(features, features),
            Residual(features, features + 1),
        )

    def forward(self, observations: Tensor) -> Tensor:
        return each_frame(self.layers, observations)


def features_of(encoding: Tensor) -> Tensor:
    return encoding[:, :, :-1]


def attended(encoding: Tensor) -> Tensor:
    return features_of(encoding) * encoding[:, :, -1:].sigmoid()


class ConvLSTM(nn.Module):
    def __init__(self, inputs: int, outputs: int, rows: int, columns: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(inputs, 4 * outputs, 3, padding=1)
        self.from_hidden = nn.Conv2d(outputs, 4 * outputs, 3, padding=1, bias=False)
        for weight in (
            self.from_input.weight,
            self.from_hidden.weight,
        ):  # as one convolution over both would be
            bound = (9 * (inputs + outputs)) ** -0.5
            nn.init.uniform_(weight, -bound, bound)
        self.initial = nn.Parameter(torch.zeros(2, rows, columns, outputs))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Memory]:
        outputs = []
        for driven in each_frame(self.from_input, x):
            gates, candidate = (driven + self.from_hidden(hidden)).tensor_split([3 * cell.shape[1]], 1)
            write, keep, show = gates.sigmoid().chunk(3, 1)
            cell = keep * cell + write * candidate.tanh()
            hidden = show * cell.tanh()
            outputs.append(hidden)
        return self.norm(torch.cat(outputs)).unflatten(0, x.shape[:2]), [hidden, cell]


class Dynamics(nn.Module):
    """Features and a command, the action with its variability, to the state of the next frame."""

    def __init__(self, features: int, hidden: int, command: int, rows: int, columns: int) -> None:
        super().__init__()
        self.recurrent = nn.ModuleList(
            [
                ConvLSTM(features + command, hidden, rows, columns),
                ConvLSTM(2 * hidden + command, 2 * hidden, rows // 2, columns // 2),
                ConvLSTM(hidden + command, hidden, rows, columns),
            ]
        )
        self.plain = nn.ModuleList(
            [
                nn.Sequential(normed_conv(hidden + command, 2 * hidden, down=True), _act()),
                nn.Sequential(normed_conv(2 * hidden + command, hidden), _act(), _up()),
                nn.Sequential(normed_conv(hidden + command, hidden), _act()),
            ]
        )

    def blank_memory(self, clips: int) -> Memory:
        maps = (part for lstm in self.recurrent for part in lstm.get_parameter("initial"))
        return [part.expand(clips, -1, -1, -1).permute(0, 3, 1, 2) for part in maps]

    def forward(self, features: Tensor, commands: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        def told(x: Tensor) -> Tensor:
            tiled = commands[:, :, None, None].to(x.dtype).expand(-1, -1, *x.shape[-2:], -1)
            return torch.cat([x.movedim(2, -1), tiled], -1).movedim(-1, 2)

        x = features
        kept: Memory = []
        for number, (lstm, layer) in enumerate(zip(self.recurrent, self.plain, strict=True)):
            x, own = lstm(told(x), *memory[2 * number : 2 * number + 2])
            x, kept = each_frame(layer, told(x)), kept + own
        return x, kept


class Decoder(nn.Module):
    """States to pictures in [−1, 1] at each scale, the smallest first."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.stages, self.heads = nn.ModuleList(), nn.ModuleList()
        for scale in range(SCALES):
            inputs, outputs, last = min(hidden, 2 * hidden >> scale), hidden >> scale, scale == SCALES - 1
            residual = [] if last else [Residual(outputs, outputs)]
            self.stages.append(nn.Sequential(_up(), normed_conv(inputs, outputs), _act(), *residual))
            self.heads.append(
                PictureConv(outputs, 3, 7, padding=3) if last else nn.Conv2d(outputs, 3, 3, padding=1)
            )

    def forward(self, states: Tensor) -> list[Tensor]:
        x, pictures = states, []
        for stage, head in zip(self.stages, self.heads, strict=True):
            x = each_frame(stage, x)
            pictures.append(each_frame(head, x).float().tanh())
        return pictures
