"""Pictures for image slots, from any text-to-image pipeline of diffusers."""

import inspect
import io
import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from tapgraph.errors import InputError, ModelError, needs_extra
from tapgraph.files import StrPath
from tapgraph.models.cache import DiskCache, identity, key_of
from tapgraph.models.loading import loading
from tapgraph.screen.screenshot import png_of

DEFAULT_PAINTER = "Qwen/Qwen-Image"
_MULTIPLE = 16  # pipelines round other sizes down, or refuse them
_WIDEST = 4.0  # a longer slot is cut from a picture of this shape
_LONGEST_DESCRIPTION = 1000
_ON_DISK = 2000


class Slot(NamedTuple):
    description: str
    width: int
    height: int


class Painter:
    """Paints in a slot's shape with about `size` squared pixels, and scales the picture to the slot.

    A description gets the same picture each time, which is kept on disk. The pipeline is loaded for the first new one,
    on the GPU if there is one. `steps` of None leaves the pipeline's own number. Threads may share it.
    """

    def __init__(
        self,
        name_or_folder: StrPath | None = None,
        *,
        seed: int = 0,
        steps: int | None = None,
        size: int = 1024,
        batch: int = 4,
    ) -> None:
        if size < _MULTIPLE or batch < 1 or (steps is not None and steps < 1):
            raise InputError(f"a painter's size must be at least {_MULTIPLE}, and its steps and batch at least 1")
        self.name = str(name_or_folder or DEFAULT_PAINTER)
        self._seed, self._steps, self._size, self._batch = seed, steps, size, batch
        self._disk = DiskCache("paintings", _ON_DISK)
        self._turn = threading.Lock()

    def paint(self, slots: Sequence[Slot]) -> list[bytes]:
        """A PNG of each slot's size."""
        canvases = [self._canvas(slot) for slot in slots]
        keys = {canvas: key_of(self._identity, self._seed, self._steps, canvas) for canvas in canvases}
        files: dict[bytes, bytes] = {}
        with self._turn:
            for size in dict.fromkeys(canvas[1:] for canvas in keys):  # a batch is of one size
                alike = {key: canvas for canvas, key in keys.items() if canvas[1:] == size}
                files |= self._disk.computed(alike, lambda batch: map(png_of, self._run(batch)), self._batch)
        pictures = (Image.open(io.BytesIO(files[keys[canvas]])) for canvas in canvases)
        return [png_of(ImageOps.fit(image, slot[1:])) for image, slot in zip(pictures, slots, strict=True)]

    def _canvas(self, slot: Slot) -> Slot:
        if min(slot.width, slot.height) < 1:
            raise InputError(f"cannot paint a slot of {slot.width}x{slot.height}; give it a width and a height")
        # Shapes are rounded, so that slots that are nearly alike go in one batch.
        stretch = 2 ** (round(4 * math.log2(min(max(slot.width / slot.height, 1 / _WIDEST), _WIDEST))) / 8)
        width, height = (max(round(self._size * k / _MULTIPLE), 1) * _MULTIPLE for k in (stretch, 1 / stretch))
        return Slot(slot.description[:_LONGEST_DESCRIPTION].encode(errors="replace").decode(), width, height)

    def _run(self, batch: list[Slot]) -> list[Image.Image]:
        pipeline = self._pipeline
        import torch

        # Each has its own seed, so a picture does not depend on the others of its batch.
        seeds = (int.from_bytes(key_of(self._seed, slot.description)[:7]) for slot in batch)
        settings: dict[str, Any] = {"generator": [torch.Generator().manual_seed(seed) for seed in seeds]}
        if self._steps:
            settings["num_inference_steps"] = self._steps
        if "Qwen" in type(pipeline).__name__:  # it follows the prompt closely only when it has a negative one
            settings["negative_prompt"] = [" "] * len(batch)
        try:
            prompts = [slot.description for slot in batch]
            return list(pipeline(prompt=prompts, width=batch[0].width, height=batch[0].height, **settings).images)
        except (RuntimeError, ValueError, TypeError, AttributeError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise ModelError(f"{self.name} failed to paint ({cause}); try a smaller size or another model") from None

    @cached_property
    def _identity(self) -> str:
        return identity(self.name)

    @cached_property
    def _pipeline(self) -> Any:
        with needs_extra("images", "painting"):
            import torch
            from diffusers import DiffusionPipeline

        device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        with needs_extra("images", "painting"), loading(self.name, "a text-to-image pipeline"):
            precision = torch.float32 if device == "cpu" else torch.bfloat16
            pipeline = DiffusionPipeline.from_pretrained(self.name, dtype=precision)
            if not {"prompt", "width", "height"} <= inspect.signature(pipeline.__call__).parameters.keys():
                raise ModelError(f"{self.name} does not paint from text; give a text-to-image pipeline")
            parts = (part for part in pipeline.components.values() if isinstance(part, torch.nn.Module))
            weight = sum(tensor.nbytes for part in parts for tensor in part.parameters())
            if device == "cuda" and weight > 0.8 * torch.cuda.mem_get_info()[0]:
                pipeline.enable_model_cpu_offload()
            else:
                pipeline.to(device)
        pipeline.set_progress_bar_config(disable=True)
        return pipeline
