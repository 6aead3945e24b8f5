"""Is a set of made screens like real ones? The measures are AutoGUIWorld's."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from tapgraph.errors import InputError
from tapgraph.evaluation.image_sets import ImageSet
from tapgraph.evaluation.two_samples import FOLDS, Distances, Sample, classifier_auc, distances
from tapgraph.models.image_encoder import ImageEncoder
from tapgraph.progress import Progress
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, display_height
from tapgraph.workers import ordered_map

DEFAULT_IMAGES, MOST_IMAGES, FEWEST_IMAGES = 500, 5000, 2 * FOLDS
DEFAULT_COVERED = 50
_AT_ONCE = 16


class Profile(NamedTuple):
    name: str
    images: int
    coverage: float | None  # the mean share of a screen that its texts, pictures and controls cover
    runs: int
    mean_length: float | None
    p90_length: float | None
    action_entropy: float | None  # of the types of action, in bits


@dataclass(frozen=True)
class Realism:
    encoder: str
    distances: Distances
    auc: float
    sets: list[Profile]  # the made one first

    def to_dict(self) -> dict[str, Any]:
        estimates = {name: value and value._asdict() for name, value in self.distances._asdict().items()}
        return {"encoder": self.encoder, **estimates, "auc": self.auc, "sets": [each._asdict() for each in self.sets]}


def realism(
    made: ImageSet,
    real: Sequence[ImageSet],
    encoder: ImageEncoder,
    *,
    images: int = DEFAULT_IMAGES,
    covered: int = DEFAULT_COVERED,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> Realism:
    """Compares `made` with the first real set. Further real sets give the scale: how far real sets lie apart.

    Coverage is measured on `covered` images of each set.
    """
    if not real or not FEWEST_IMAGES <= images <= MOST_IMAGES:
        raise InputError(f"give at least one real set, and ask for {FEWEST_IMAGES} to {MOST_IMAGES:,} images of each")
    sets = [each.sampled(images, seed) for each in (made, *real)]
    for each in sets:
        if len(each.pictures) < FEWEST_IMAGES:
            raise InputError(f"{each.name} has {len(each.pictures)} different images; give at least {FEWEST_IMAGES}")
    total, done, samples = sum(len(each.pictures) for each in sets), 0, []
    for each in sets:
        vectors = []
        for start in range(0, len(each.pictures), _AT_ONCE):
            vectors.append(encoder.encode([_shown(picture.file) for picture in each.pictures[start:][:_AT_ONCE]]))
            progress(done := done + len(vectors[-1]), total)
        samples.append(Sample.of(np.concatenate(vectors), [picture.run for picture in each.pictures]))
    profiles = [_profile(each, covered, workers) for each in sets]
    apart = distances(samples[0], samples[1:], seed)
    return Realism(encoder.name, apart, classifier_auc(samples[0], samples[1], seed), profiles)


def coverage(file: Path) -> float:
    """Elements are read from the pixels for every set alike, even where there is a hierarchy."""
    screen = Screen.load(file)
    covered = np.zeros((screen.height, screen.width), bool)
    for element in screen.elements[1:]:
        if element.role not in ("group", "list"):
            left, top, right, bottom = element.box.within(screen.box)
            covered[top:bottom, left:right] = True
    return float(covered.mean())


def entropy(types: Counter[str]) -> float:
    return sum(count / types.total() * math.log2(types.total() / count) for count in types.values())


def _shown(file: Path) -> Image.Image:
    image = Screenshot.load(file).decode()
    return image.crop((0, 0, image.width, display_height(image)))


def _profile(images: ImageSet, covered: int, workers: int | None) -> Profile:
    files = [picture.file for picture in images.pictures[:covered]]
    share = float(np.mean(list(ordered_map(coverage, files, workers)))) if files else None
    if not (lengths := [len(run) for run in images.runs]):
        return Profile(images.name, len(images.pictures), share, 0, None, None, None)
    mean, p90 = float(np.mean(lengths)), float(np.percentile(lengths, 90))
    bits = entropy(Counter(kind for run in images.runs for kind in run))
    return Profile(images.name, len(images.pictures), share, len(lengths), mean, p90, bits)
