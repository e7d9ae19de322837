"""How alike two sets of frames (..., height, width, RGB) are, pair by pair."""

import pickle
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.errors import MutoscopeError
from mutoscope.nn.perceptual import load_trunk
from mutoscope.video.framing import Frames

_ROUNDING_ERROR = 1 / 12  # of whole grey levels, squared. Equal pictures would otherwise score infinity
_SSIM_WINDOW, _SSIM_DEVIATION = 11, 1.5
_SMALL_TRUNK, _LPIPS_TRUNK = "timm/resnet18.a1_in1k", "timm/vgg16.tv_in1k"
_LPIPS_CHANNELS = [64, 128, 256, 512, 512]
IMAGENET_MEAN, IMAGENET_DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def psnr(first: Frames, second: Frames) -> NDArray[np.float32]:
    """In decibels."""
    error = np.square(first.astype(np.float32) - second).mean((-3, -2, -1))
    return 10 * np.log10(255**2 / error.clip(min=_ROUNDING_ERROR))


def ssim(first: Frames, second: Frames) -> NDArray[np.float32]:
    """As in Wang et al. (2004), over the windows that lie inside the picture, and averaged over colours."""
    x, y = (_planes(frames) - 0.5 for frames in (first, second))  # centred, to keep variances precise
    bell = torch.signal.windows.gaussian(_SSIM_WINDOW, std=_SSIM_DEVIATION)
    down, across = (
        bell @ torch.eye(side).unfold(0, _SSIM_WINDOW, 1).mT / bell.sum() for side in x.shape[-2:]
    )
    mean_x, mean_y, squares, product = (down @ z @ across.T for z in (x, y, x * x + y * y, x * y))
    structure = (2 * (product - mean_x * mean_y) + 0.03**2) / (squares - mean_x**2 - mean_y**2 + 0.03**2)
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    light = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
    return (light * structure).mean((1, 2, 3)).view(first.shape[:-3]).numpy()


class PerceptualDistance:
    """Squared distance between unit feature vectors, summed over layers, as in Zhang et al. (2018).

    With their file of channel weights it is LPIPS. Without it, all channels of a smaller network count alike.
    """

    def __init__(self, lpips: Path | None, device: torch.device) -> None:
        self._weights = lpips and [weight.to(device) for weight in _read_lpips(lpips)]
        self.network, self._device = _LPIPS_TRUNK if lpips else _SMALL_TRUNK, device
        self.name = "lpips" if lpips else "perceptual_distance"
        self._trunk = load_trunk(self.network, device, last_layers=True)

    @torch.inference_mode()
    def __call__(self, first: Frames, second: Frames) -> float:
        """The mean over the pairs."""
        pairs = zip(self._features(first), self._features(second), strict=True)
        layers = [(x - y).square().mean((0, 2, 3)) for x, y in pairs]
        weights = self._weights or [torch.ones_like(layer) for layer in layers]
        return sum(float(layer @ weight) for layer, weight in zip(layers, weights, strict=True))

    def _features(self, frames: Frames) -> list[Tensor]:
        mean, deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
        maps = self._trunk(((_planes(frames) - mean) / deviation).to(self._device))
        return [x / (x.square().sum(1, keepdim=True).sqrt() + 1e-10) for x in maps]


def _planes(frames: Frames) -> Tensor:
    return torch.tensor(frames.reshape(-1, *frames.shape[-3:])).permute(0, 3, 1, 2) / 255


def _read_lpips(file: Path) -> list[Tensor]:
    problem = f"--lpips {file} is not LPIPS's weights/v0.1/vgg.pth"
    try:
        tensors = torch.load(file, "cpu", weights_only=True)
        weights = [tensors[f"lin{layer}.model.1.weight"].flatten() for layer in range(len(_LPIPS_CHANNELS))]
    except (pickle.UnpicklingError, RuntimeError, LookupError, TypeError, EOFError) as error:
        raise MutoscopeError(problem) from error
    if [len(weight) for weight in weights] != _LPIPS_CHANNELS:
        raise MutoscopeError(problem)
    return weights
