"""Each published model, as a choice of generator and discriminators."""

from functools import partial

import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.generator.config import GeneratorConfig
from mutoscope.generator.network import GeneratorNetwork, to_pixels, to_signal
from mutoscope.generator.published import critics
from mutoscope.generator.published.critics import Design, PublishedCritic
from mutoscope.generator.published.generators import TGAN, VGAN, Generator, MoCoGAN
from mutoscope.generator.published.layers import Canvas, initialise
from mutoscope.nn.cells import put_channels_last
from mutoscope.nn.pretexts import FRAME_PRETEXTS, VIDEO_PRETEXTS
from mutoscope.video.config import Size


class PublishedNetwork(GeneratorNetwork):
    """A picture of another shape than the canvas takes its top left, and the discriminators see only that."""

    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        super().__init__(config, size, classes)
        self.canvas = Canvas.around(size)
        self.generator, video, frame = _parts(config, self.canvas, classes)
        self.content_size, self.separates_motion = (
            self.generator.content_size,
            self.generator.separates_motion,
        )
        critic = partial(PublishedCritic, config=config, canvas=self.canvas, classes=classes)
        self.video_critic = critic(video, pretext=VIDEO_PRETEXTS.get(config.pretext))
        self.frame_critic = frame and critic(frame, pretext=FRAME_PRETEXTS.get(config.pretext))
        if config.model == "vgan":
            initialise(self.video_critic, partial(nn.init.normal_, std=0.01), scale_deviation=0.02)
        put_channels_last(self.generator)

    def motion_size(self, frames: int) -> int:
        return self.generator.motion_size(frames)

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        return self.generator.plan(content, motion, labels)

    def _draw(self, content: Tensor, motion: Tensor, labels: Tensor) -> Tensor:
        return to_pixels(self.cropped(self.generator(content, motion, labels)[0]))

    def pretext_accuracy(self, clips: Tensor, labels: Tensor) -> Tensor | None:
        if self.video_critic.pretext:
            return self.video_critic.pretext_accuracy(self.on_canvas(to_signal(clips)), labels)
        if self.frame_critic and self.frame_critic.pretext:
            return self.frame_critic.pretext_accuracy(self.on_canvas(to_signal(clips[:, :1])), labels)
        return None

    def on_canvas(self, clips: Tensor) -> Tensor:
        """Real or generated clips (..., RGB, height, width), with zeros around the picture."""
        side, (width, height) = self.canvas.side, self.size
        if width == height == side:
            return clips
        return F.pad(self.cropped(clips), (0, side - width, 0, side - height))

    def cropped(self, clips: Tensor) -> Tensor:
        return clips[..., : self.size.height, : self.size.width]


def _parts(config: GeneratorConfig, canvas: Canvas, classes: int) -> tuple[Generator, Design, Design | None]:
    if config.model == "vgan":
        return VGAN(config, canvas), critics.VGAN_VIDEO, None
    if config.model == "tgan":
        return TGAN(config, canvas, classes), critics.TGAN_VIDEO, None
    projects = config.model == "arrowgan" and config.projection
    generator = MoCoGAN(config, canvas, classes, conditional_norm=projects)
    if projects:
        return generator, critics.PROJECTION_VIDEO, critics.SPECTRAL_FRAME
    return generator, critics.CATEGORICAL_VIDEO if classes else critics.MOCOGAN_VIDEO, critics.MOCOGAN_FRAME
