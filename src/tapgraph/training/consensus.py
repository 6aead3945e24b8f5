"""Which of several tried actions come to the same thing."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.training.episode import Episode
from tapgraph.training.launched import identity
from tapgraph.training.recent import Recent
from tapgraph.training.situations import Tried

if TYPE_CHECKING:
    from tapgraph.models.embedder import Embedder
    from tapgraph.models.image_encoder import ImageEncoder

# AppDeltaWorld's.
VISUAL_WEIGHT, TEXT_WEIGHT, THRESHOLD = 0.60, 0.40, 0.82
_THUMBNAIL = (32, 64)
_REMEMBERED_PICTURES = 2000
Vectors = NDArray[np.float32]


def winners(labels: Sequence[Hashable | None]) -> list[bool]:
    """Who is in the one largest group, if there is one of at least two. None is in no group."""
    sizes = [*Counter(label for label in labels if label is not None).most_common(2), (None, 0), (None, 0)]
    (largest, size), (_, second) = sizes[:2]
    return [size > max(second, 1) and label == largest for label in labels]


def by_cluster(before: Episode, tried: Sequence[Tried]) -> list[Hashable]:
    """Actions agree if they lead to one page. Those that stay on this one must do the same to one control."""
    return [
        each.after.state.page
        if each.after.state.page != before.state.page
        else (each.action.gesture, each.stepped.control and each.stepped.control.key, getattr(each.action, "text", ""))
        for each in tried
    ]


@dataclass
class BySimilarity:
    """Actions agree if a chain of like next screens joins them.

    With no `encoder`, pictures are compared by the correlation of their thumbnails. With no `embedder`, texts are
    compared by the cosine of their counts of three letters in a row.
    """

    encoder: ImageEncoder | None = None
    embedder: Embedder | None = None
    _looks: Recent[Vectors] = field(default_factory=lambda: Recent(_REMEMBERED_PICTURES, lambda _: 1), repr=False)

    def __call__(self, before: Episode, tried: Sequence[Tried]) -> list[Hashable]:
        from scipy.sparse.csgraph import connected_components

        return list(connected_components(self.similarities([each.after for each in tried]) >= THRESHOLD)[1].tolist())

    def similarities(self, episodes: Sequence[Episode]) -> Vectors:
        pictures = np.stack([self._look(episode) for episode in episodes])
        texts = self._said([_text_of(episode.screen) for episode in episodes])
        visual, textual = (np.clip(vectors @ vectors.T, 0, 1) for vectors in (pictures, texts))
        return np.asarray(VISUAL_WEIGHT * visual + TEXT_WEIGHT * textual)

    def _look(self, episode: Episode) -> Vectors:
        if (known := self._looks.get(key := identity(episode.screen))) is not None:
            return known
        image = Screenshot("", episode.picture()).decode(enough=512)
        if self.encoder:
            return self._looks.put(key, self.encoder.encode([image])[0])
        pixels = np.asarray(image.resize(_THUMBNAIL, Image.Resampling.BOX), np.float32).ravel()
        centred = np.append(pixels - pixels.mean(), np.float32(1))  # the 1 makes two blank screens alike
        return self._looks.put(key, centred / np.linalg.norm(centred))

    def _said(self, texts: list[str]) -> Vectors:
        if self.embedder:
            return self.embedder.embed(texts)
        from sklearn.feature_extraction.text import TfidfVectorizer

        counter = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), use_idf=False, dtype=np.float32)
        return np.asarray(counter.fit_transform(texts).toarray())


def _text_of(screen: Screen) -> str:
    return " ".join(words for e in screen.elements if (words := (e.text or e.description).strip())) or "(no text)"
