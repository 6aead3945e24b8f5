"""How far apart two samples of vectors are."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FOLDS = 5
_RESAMPLES = 500
_ENOUGH_GROUPS = 2 * FOLDS


class Sample(NamedTuple):
    vectors: Array
    groups: Array  # from 0. A group is drawn, or held out, as a whole.

    @classmethod
    def of(cls, vectors: Array, runs: Sequence[str] = ()) -> Sample:
        """Grouped by run. With too few runs to draw from, each vector stands alone."""
        names, groups = np.unique(np.array(runs, str), return_inverse=True)
        return cls(vectors, groups if len(names) >= _ENOUGH_GROUPS else np.arange(len(vectors)))


class Estimate(NamedTuple):
    value: float
    low: float  # of a 95% bootstrap interval
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Distances(NamedTuple):
    mmd: Estimate  # from the first real sample
    real_mmd: Estimate | None  # the median over the pairs of real samples
    ratio: Estimate | None  # None also if the real samples are too alike to give a scale


def distances(made: Sample, real: Sequence[Sample], seed: int = 0) -> Distances:
    """MMD with one Gaussian kernel, whose width is the median distance between real vectors."""
    from scipy.spatial.distance import cdist, pdist

    apart = pdist(np.concatenate([sample.vectors for sample in real]), "sqeuclidean")
    width = float(np.median(apart[apart > 0])) if apart.any() else 1.0
    samples, rng = [made, *real], np.random.default_rng(seed)
    weights = [_draws(sample, rng) for sample in samples]

    def mean_kernel(i: int, j: int) -> Array:
        kernel = np.exp(-cdist(samples[i].vectors, samples[j].vectors, "sqeuclidean") / width)
        # A vector is never paired with itself, however often it is drawn: that keeps the estimate unbiased.
        pairs = 1 - np.eye(len(kernel)) if i == j else np.ones_like(kernel)
        total, count = (((weights[i] @ part) * weights[j]).sum(1) for part in (kernel * pairs, pairs))
        return np.asarray(total / np.maximum(count, 1))

    within = [mean_kernel(i, i) for i in range(len(samples))]

    def mmd(i: int, j: int) -> Array:
        return np.asarray(np.sqrt(np.maximum(within[i] + within[j] - 2 * mean_kernel(i, j), 0)))

    to_real = mmd(0, 1)
    if len(real) < 2:
        return Distances(_estimate(to_real), None, None)
    scale = np.median([mmd(i, j) for i, j in combinations(range(1, len(samples)), 2)], axis=0)
    between = _estimate(scale)
    ratio = _estimate(to_real / np.maximum(scale, 1e-9)) if min(between) > 0 else None
    return Distances(_estimate(to_real), between, ratio)


def classifier_auc(first: Sample, second: Sample, seed: int = 0) -> float:
    """How well a linear classifier tells them apart, on groups that it was not fitted to. Chance is 0.5."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rng = np.random.default_rng(seed)
    vectors = np.concatenate([first.vectors, second.vectors])
    labels = np.repeat([0, 1], [len(first.vectors), len(second.vectors)])
    folds = np.concatenate([rng.permutation(s.groups.max() + 1)[s.groups] % FOLDS for s in (first, second)])
    scores = []
    for held in (folds == fold for fold in range(FOLDS)):
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(vectors[~held], labels[~held])
        scores.append(roc_auc_score(labels[held], model.decision_function(vectors[held])))
    return float(np.mean(scores))


def _draws(sample: Sample, rng: np.random.Generator) -> Array:
    """How often each vector is drawn: once in the first row, and then a row for each resample of the groups."""
    count = int(sample.groups.max()) + 1
    drawn = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return np.vstack([np.ones(count), drawn])[:, sample.groups]


def _estimate(values: Array) -> Estimate:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return Estimate(float(values[0]), float(low), float(high))
