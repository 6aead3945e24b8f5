"""Pictures as vectors whose dot product says how alike they look."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tapgraph.errors import needs_extra
from tapgraph.files import StrPath
from tapgraph.models.cache import DiskCache, identity, key_of
from tapgraph.models.loading import loading

DEFAULT_SIGLIP = "google/siglip-so400m-patch14-384"
DEFAULT_DINO = "facebook/dinov2-giant"
_AT_ONCE = 8
_ON_DISK = 100_000


class ImageEncoder:
    """A transformers image model, such as SigLIP or DINOv2, on the GPU if there is one.

    It sees the whole picture, squeezed to its input size. Each is encoded once, and kept on disk. Threads may share it.
    """

    def __init__(self, name_or_folder: StrPath) -> None:
        self.name = str(name_or_folder)
        self._disk = DiskCache("image-vectors", _ON_DISK)
        self._turn = threading.Lock()

    def load(self) -> None:
        """Fails now, and not after other work, if the model cannot be used."""
        with self._turn, loading(self.name, "an image encoder"):
            self._computed([Image.new("RGB", (32, 32))])

    def encode(self, pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
        """A row of length 1 for each picture."""
        if not pictures:
            return np.zeros((0, 0), np.float32)
        pictures = [picture.convert("RGB") for picture in pictures]
        keys = [key_of(self._identity, p.size, hashlib.sha256(p.tobytes()).hexdigest()) for p in pictures]
        with self._turn:
            known = self._disk.computed(dict(zip(keys, pictures, strict=True)), self._computed, _AT_ONCE)
        return np.stack([np.frombuffer(known[key], np.float32) for key in keys])

    def _computed(self, pictures: list[Image.Image]) -> list[bytes]:
        processor, model = self._parts
        import torch

        # A centre crop, which is DINOv2's default, would cut off half of a phone's screen.
        crops = getattr(processor, "do_center_crop", False)
        whole = {"do_center_crop": False, "size": dict(processor.crop_size)} if crops else {}
        inputs = processor(images=pictures, return_tensors="pt", **whole).to(model.device)
        with torch.inference_mode():
            output = getattr(model, "get_image_features", model)(**inputs)
            vectors = torch.nn.functional.normalize(getattr(output, "pooler_output", output).flatten(1).float())
        return [vector.tobytes() for vector in vectors.cpu().numpy()]

    @cached_property
    def _identity(self) -> str:
        return identity(self.name)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        with needs_extra("similarity", "comparing pictures"):
            import torch
            from transformers import AutoImageProcessor, AutoModel

            with loading(self.name, "an image encoder"):
                processor = AutoImageProcessor.from_pretrained(self.name)
                model = AutoModel.from_pretrained(self.name, dtype=torch.float32)
                return processor, model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
