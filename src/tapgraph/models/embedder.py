"""Texts as vectors whose dot product says how alike their meanings are."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tapgraph.errors import needs_extra
from tapgraph.files import StrPath
from tapgraph.models.cache import DiskCache, identity, key_of
from tapgraph.models.loading import loading

DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LONGEST_TEXT = 20_000  # characters; models read far fewer
_AT_ONCE = 4096
_IN_MEMORY = 50_000
_ON_DISK = 200_000


class Embedder:
    """A sentence-transformers model: by default `TAPGRAPH_EMBEDDER`, or else a multilingual one.

    Each text is embedded once, and kept on disk. Torch is loaded only when a text is new. Threads may share it.
    """

    def __init__(self, name_or_folder: StrPath | None = None) -> None:
        self.name = str(name_or_folder or os.environ.get("TAPGRAPH_EMBEDDER") or DEFAULT_EMBEDDER)
        self._known: dict[bytes, bytes] = {}
        self._disk = DiskCache("embeddings", _ON_DISK)
        self._turn = threading.Lock()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        with self._turn:
            if len(self._known) > _IN_MEMORY:
                self._known.clear()
            keys = [key_of(self._identity, text) for text in texts]
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
            self._known |= self._disk.computed(new, self._computed, _AT_ONCE)
            return np.stack([np.frombuffer(self._known[key], np.float32) for key in keys])

    def _computed(self, texts: list[str]) -> list[bytes]:
        # The tokenizer refuses half of a surrogate pair, which a clipped emoji leaves.
        readable = [text[:_LONGEST_TEXT].encode(errors="replace").decode() for text in texts]
        vectors = self._model.encode(readable, normalize_embeddings=True, show_progress_bar=False)
        return [vector.astype(np.float32).tobytes() for vector in vectors]

    @cached_property
    def _identity(self) -> str:
        return identity(self.name)

    @cached_property
    def _model(self) -> Any:
        with needs_extra("semantic", "ranking by meaning"):
            from sentence_transformers import SentenceTransformer

        with loading(self.name, "a sentence-transformers model"):
            return SentenceTransformer(self.name)
