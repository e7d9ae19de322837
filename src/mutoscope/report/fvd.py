"""Standard FVD, by the protocol of StyleGAN-V (Skorokhodov et al., 2022)."""

import numpy as np
from numpy.typing import NDArray

from mutoscope.console import with_progress
from mutoscope.generator.config import CLIP_FRAMES, SamplingConfig
from mutoscope.generator.model import GeneratorModel
from mutoscope.metrics.distributions import frechet_distance
from mutoscope.metrics.extractors import I3D
from mutoscope.video.clips import Clips

COUNT = 2048


def standard_fvd(i3d: I3D, model: GeneratorModel, real: Clips, seeds: range) -> tuple[list[float], float]:
    """The FVD of each seed's clips, and of a second sample of real ones."""

    def real_features(seed: int) -> NDArray[np.float32]:
        # One clip from each video, long or short. Fewer videos than clips are gone through again.
        rng = np.random.default_rng(seed)
        spans = [real.spans[number] for number in np.resize(rng.permutation(len(real.spans)), COUNT)]
        starts = [rng.integers(span.start, span.stop - CLIP_FRAMES + 1) for span in spans]
        return i3d(real.frames[start : start + CLIP_FRAMES] for start in with_progress(starts, "FVD"))

    reference = real_features(0)
    drawn = (i3d(model.stream(SamplingConfig(COUNT, seed=seed))) for seed in with_progress(seeds, "FVD"))
    return [frechet_distance(reference, features) for features in drawn], frechet_distance(
        reference, real_features(1)
    )
