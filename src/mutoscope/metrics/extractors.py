"""Pretrained networks that describe a clip as one vector. They run in float32, so that figures compare."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.errors import MutoscopeError
from mutoscope.metrics.pictures import IMAGENET_DEVIATION, IMAGENET_MEAN
from mutoscope.video.framing import Frames

_IMAGENET = {"image_mean": IMAGENET_MEAN, "image_std": IMAGENET_DEVIATION}
_SHORT_SIDES = 64, 224  # an image network sees pictures at their own size, within these limits
_STILLS = 3
_CHANGE_GAIN = 2.0  # changes between frames are faint beside what an image network is used to
_I3D_SIDE = 224


class Extractor(ABC):
    batch = 4
    still_frames = 16  # in the clip that stands for one frame

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self._device = name, device

    @torch.inference_mode()
    def __call__(self, clips: Iterable[Frames]) -> NDArray[np.float32]:
        """Features (count, size) of uint8 clips (time, height, width, RGB)."""
        stream, features = iter(clips), []
        while batch := list(islice(stream, self.batch)):
            pixels = torch.from_numpy(np.stack(batch)).to(self._device)
            features.append(self._describe(pixels.movedim(-1, 2).float()).cpu())
        return torch.cat(features).numpy()

    def stills(self, frames: Iterable[Frames]) -> NDArray[np.float32]:
        """Features of single frames, each as a clip in which nothing moves."""
        return self(frame[None].repeat(self.still_frames, 0) for frame in frames)

    @abstractmethod
    def _describe(self, clips: Tensor) -> Tensor:
        """From (batch, time, RGB, height, width), in levels of 255."""


class _HubExtractor(Extractor):
    def __init__(self, name: str, device: torch.device, model: Any, preparation: dict[str, Any]) -> None:
        super().__init__(name, device)
        self._model, self._config = model.to(device), getattr(model.config, "vision_config", model.config)
        self._mean, self._deviation = (
            255 * torch.tensor(preparation[key], device=device).view(-1, 1, 1) for key in _IMAGENET
        )
        self._side: int | None = getattr(self._config, "image_size", None)
        if self._side and isinstance(crop := preparation.get("crop_size"), dict):
            self._side = crop["height"]

    def _pooled(self, pixels: Tensor) -> Tensor:
        for kind in "video", "image":  # models that also read text
            if describe := getattr(self._model, f"get_{kind}_features", None):
                return describe(pixels).pooler_output
        # Checkpoints for classification often lack the weights of a transformer's pooler.
        states = self._model(pixels).last_hidden_state
        return (
            states.mean((2, 3))
            if states.ndim == 4
            else states.reshape(len(pixels), -1, states.shape[-1]).mean(1)
        )


class ImageExtractor(_HubExtractor):
    """An image network on a few frames, and on the changes between frames, three in a row as its colours."""

    batch = 8
    still_frames = 1

    def _describe(self, clips: Tensor) -> Tensor:
        if clips.shape[1] == 1:
            return self._each_picture((clips - self._mean) / self._deviation)[:, 0]
        times = torch.linspace(0, clips.shape[1] - 1, _STILLS).long()
        stills = (clips[:, times] - self._mean) / self._deviation
        changes = clips.diff(dim=1).mean(2).unfold(1, 3, 3).movedim(-1, 2) * _CHANGE_GAIN / self._deviation
        features = self._each_picture(torch.cat([stills, changes], 1))
        return torch.cat([features[:, :_STILLS].mean(1), features[:, _STILLS:].mean(1)], 1)

    def _each_picture(self, clips: Tensor) -> Tensor:
        if self._side:  # a transformer's position embeddings fix its size
            size = [self._side] * 2
        else:
            short = min(clips.shape[-2:])
            size = [round(side * np.clip(short, *_SHORT_SIDES) / short) for side in clips.shape[-2:]]
        pictures = F.interpolate(clips.flatten(0, 1), size, mode="bilinear", antialias=True)
        features = self._pooled(pictures.contiguous(memory_format=torch.channels_last))
        return features.unflatten(0, clips.shape[:2])


class VideoExtractor(_HubExtractor):
    """A video network, given the clip at its own size and number of frames."""

    def _describe(self, clips: Tensor) -> Tensor:
        length = getattr(self._config, "num_frames", clips.shape[1])
        clips = clips[:, torch.linspace(0, clips.shape[1] - 1, length).round().long()]
        pictures = F.interpolate(clips.flatten(0, 1), self._side, mode="bilinear", antialias=True)
        return self._pooled(((pictures - self._mean) / self._deviation).unflatten(0, clips.shape[:2]))


class I3D(Extractor):
    """FVD's network as StyleGAN-V calls it: 400 logits, from bilinear 224 × 224 frames in [−1, 1]."""

    def __init__(self, file: Path, device: torch.device) -> None:
        super().__init__(f"{file.name}, SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()}", device)
        try:
            self._model = torch.jit.load(file, device).eval()
        except (RuntimeError, ValueError) as error:
            raise MutoscopeError(f"--i3d {file} is not a TorchScript file") from error

    def _describe(self, clips: Tensor) -> Tensor:
        pictures = F.interpolate(clips.flatten(0, 1), _I3D_SIDE, mode="bilinear") / 127.5 - 1
        videos = pictures.unflatten(0, clips.shape[:2]).transpose(1, 2).contiguous()
        try:
            logits = self._model(videos, rescale=False, resize=False, return_features=True)
        except (RuntimeError, torch.jit.Error) as error:
            raise MutoscopeError(f"{self.name} is not StyleGAN-V's I3D: it takes other inputs") from error
        if logits.shape[1:] != (400,):
            raise MutoscopeError(f"{self.name} is not StyleGAN-V's I3D: it does not give 400 logits")
        return logits


def load_extractor(name: str, device: torch.device) -> Extractor:
    """A model from the Hugging Face hub, or from a folder. No code of the model's own is run."""
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the classifier's weights, which are not needed
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False
        ).eval()
    except (OSError, ValueError, ImportError) as error:
        raise MutoscopeError(
            f"cannot load the extractor {name}: {str(error).strip().splitlines()[0]}"
        ) from error
    inputs = inspect.signature(model.forward).parameters
    if not any(key.startswith("pixel_values") for key in inputs):
        raise MutoscopeError(f"the extractor {name} takes neither pictures nor videos")
    preparation: dict[str, Any] = _IMAGENET
    with suppress(OSError):  # not every model says how its pictures are prepared
        preparation = preparation | transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
    vision = getattr(model.config, "vision_config", model.config)
    sees_video = hasattr(vision, "num_frames") or "pixel_values_videos" in inputs
    return (VideoExtractor if sees_video else ImageExtractor)(name, device, model, preparation)
