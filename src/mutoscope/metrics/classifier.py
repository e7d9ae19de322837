"""A classifier of the footage's own classes: a linear layer on an extractor's features."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from mutoscope.metrics.distributions import Features

_FOLDS = 5


class ClipClassifier:
    def __init__(self, features: Features, labels: NDArray[np.int64], videos: NDArray[np.int64]) -> None:
        self._features, self._labels, self._videos = features, labels, videos
        self._model = _fit(features, labels)

    def probabilities(self, features: Features) -> Features:
        return self._model.predict_proba(features.astype(np.float64))

    def accuracy(self, features: Features, labels: NDArray[np.int64]) -> float:
        """Over the clips whose classes it has seen."""
        known = np.isin(labels, self._labels)
        return float(self._model.score(features[known], labels[known])) if known.any() else 0.0

    @cached_property
    def accuracy_on_unseen(self) -> float | None:
        """Cross-validated over whole videos. None unless every class has at least two."""
        features, labels, videos = self._features, self._labels, self._videos
        if min(len(set(videos[labels == label])) for label in set(labels)) < 2:
            return None
        folds = np.zeros_like(videos)
        for label in set(labels):
            folds[labels == label] = np.unique(videos[labels == label], return_inverse=True)[1] % _FOLDS
        right = (
            (
                _fit(features[folds != fold], labels[folds != fold]).predict(features[folds == fold])
                == labels[folds == fold]
            ).sum()
            for fold in set(folds)
        )
        return float(sum(right) / len(labels))


def _fit(features: Features, labels: NDArray[np.int64]) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(features, labels)
