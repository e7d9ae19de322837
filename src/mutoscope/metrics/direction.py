"""Whether clips run forward in time, by a judge that shares nothing with the model that drew them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mutoscope.metrics.extractors import Extractor
from mutoscope.video.framing import Frames


class DirectionJudge:
    """It weighs each clip against its own reverse, so clips with no arrow of time score a half."""

    def __init__(self, extractor: Extractor, real: Iterable[Frames]) -> None:
        self._extractor, contrasts = extractor, _contrasts(extractor, real)
        self._model = make_pipeline(
            StandardScaler(with_mean=False), LogisticRegression(fit_intercept=False, max_iter=1000)
        ).fit(np.concatenate([contrasts, -contrasts]), np.repeat([1, 0], len(contrasts)))

    def share_forward(self, clips: Iterable[Frames]) -> float:
        leanings = self._model.decision_function(_contrasts(self._extractor, clips))
        return float(np.sign(leanings).mean() + 1) / 2


def _contrasts(extractor: Extractor, clips: Iterable[Frames]) -> NDArray[np.float32]:
    features = extractor(way for clip in clips for way in (clip, clip[::-1]))
    return features[::2] - features[1::2]
