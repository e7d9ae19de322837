"""Pretrained ImageNet networks whose inner layers compare pictures."""

from abc import ABC, abstractmethod
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from mutoscope.errors import MutoscopeError

_WEIGHTS_FILE = "model.safetensors"
_RESNET_STAGES = 2  # the other two see more than a small picture holds, and would double the cost


class Trunk(ABC):
    """Not a module, so that its frozen weights stay out of checkpoints."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        self._weights = {
            name: tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
            for name, tensor in weights.items()
        }

    @abstractmethod
    def __call__(self, pictures: Tensor) -> list[Tensor]:
        """A feature map at each scale of `pictures` (batch, RGB, height, width), the finest first."""

    def _convolve(self, layer: str, x: Tensor, stride: int = 1) -> Tensor:
        weight = self._weights[f"{layer}.weight"]
        return F.conv2d(x, weight, self._weights[f"{layer}.bias"], stride, weight.shape[-1] // 2)


class VGG(Trunk):
    """Of any depth. It gives each block's first layer, as CADDY takes them, or its last, as LPIPS does."""

    def __init__(self, weights: dict[str, Tensor], last_layers: bool = False) -> None:
        super().__init__({name: tensor for name, tensor in weights.items() if name.startswith("features.")})
        self._tap = -1 if last_layers else 0
        self._blocks: list[list[int]] = []
        for number in sorted({int(name.split(".")[1]) for name in self._weights}):
            if not self._blocks or number - self._blocks[-1][-1] > 2:  # a pooling lies between
                self._blocks.append([])
            self._blocks[-1].append(number)
        if not last_layers:
            del self._blocks[-1][1:]

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        x, maps = pictures, []
        for block in self._blocks:
            outputs = [x := self._convolve(f"features.{number}", x).relu_() for number in block]
            maps.append(outputs[self._tap])
            if min(x.shape[-2:]) < 2:
                break
            x = F.max_pool2d(x, 2)
        return maps


class ResNet(Trunk):
    """The stem and the first stages of a ResNet-18 or 34, with batch norm folded into the convolutions."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        folded = {}
        for norm in (name.removesuffix(".running_var") for name in weights if name.endswith(".running_var")):
            layer = norm.replace("bn", "conv").replace("downsample.1", "downsample.0")
            gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            folded[f"{layer}.weight"] = weights[f"{layer}.weight"] * gain[:, None, None, None]
            folded[f"{layer}.bias"] = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        super().__init__(folded)

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        maps = [self._convolve("conv1", pictures, 2).relu_()]
        x = F.max_pool2d(maps[0], 3, 2, 1)
        for stage in range(1, _RESNET_STAGES + 1):
            number = 0
            while f"{(block := f'layer{stage}.{number}')}.conv1.weight" in self._weights:
                stride = 2 if stage > 1 and number == 0 else 1
                shortcut = self._convolve(f"{block}.downsample.0", x, stride) if stride > 1 else x
                inner = self._convolve(f"{block}.conv1", x, stride).relu_()
                x, number = (self._convolve(f"{block}.conv2", inner) + shortcut).relu_(), number + 1
            maps.append(x)
        return maps


def load_trunk(name: str, device: torch.device, last_layers: bool = False) -> Trunk:
    """From timm's copy on the Hugging Face hub, or from such a file or its folder."""
    from huggingface_hub import hf_hub_download

    local = Path(name) / _WEIGHTS_FILE if Path(name).is_dir() else Path(name)
    try:
        weights = load_file(local if local.exists() else hf_hub_download(name, _WEIGHTS_FILE), str(device))
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise MutoscopeError(f"cannot load the perceptual network {name}: {cause}") from error
    weights = {key: tensor.float() for key, tensor in weights.items()}
    if {"features.0.weight", "features.0.bias"} <= weights.keys() and "features.1.weight" not in weights:
        return VGG(weights, last_layers)
    if "layer2.0.downsample.0.weight" in weights and "layer1.0.conv3.weight" not in weights:
        return ResNet(weights)
    raise MutoscopeError(
        f"the perceptual network {name} is not one of timm's plain VGGs, ResNet-18 or ResNet-34"
    )
