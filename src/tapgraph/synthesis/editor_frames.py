"""Frames that an image model makes, each from the one before, as in the paper."""

import base64
import binascii
import gc
import inspect
import math
import os
import re
import threading
from collections.abc import Callable
from typing import Any, Protocol

from PIL import Image

from tapgraph.errors import InputError, ModelError, ReplyError
from tapgraph.files import StrPath
from tapgraph.models.cache import key_of
from tapgraph.models.client import KEY_VARIABLE, Client
from tapgraph.models.painter import Painter
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of
from tapgraph.synthesis import prompts
from tapgraph.synthesis.calls import Ledger
from tapgraph.synthesis.frames import Made, Move, Shown
from tapgraph.synthesis.records import Way, World

DEFAULT_EDITOR = "Qwen/Qwen-Image-Edit"
IMAGE_KEY_VARIABLE = "TAPGRAPH_IMAGE_API_KEY"
_MULTIPLE = 16  # image models round other sizes down, or refuse them
_QWEN_EDIT = re.compile(r"qwen.*edit", re.IGNORECASE)
Size = tuple[int, int]


class ImageModel(Protocol):
    """Each method gives an image file of about that size."""

    @property
    def name(self) -> str: ...

    def create(self, prompt: str, size: Size) -> bytes: ...

    def edit(self, png: bytes, prompt: str, size: Size) -> bytes: ...


class EditorFrames:
    way: Way = "editor"

    def __init__(self, model: ImageModel, ledger: Ledger) -> None:
        self._model, self._ledger = model, ledger

    def first(self, world: World, description: str) -> Shown:
        prompt = prompts.first_picture(world, description)
        return self._made(world.id, prompt, world.size, lambda: self._model.create(prompt, world.size))

    def adopt(self, screen: Screen) -> Shown:
        if (image := screen.image()) is None:
            raise ReplyError("the screen has no screenshot for an image model to edit")
        return Shown(png_of(image))

    def following(self, current: Shown, move: Move) -> Made:
        prompt = prompts.next_picture(move.prompt, move.planned.text if move.planned.action == "type" else "")
        size = move.world.size
        return Made(self._made(move.about, prompt, size, lambda: self._model.edit(current.image, prompt, size)))

    def _made(self, about: str, prompt: str, size: Size, call: Callable[[], bytes]) -> Shown:
        file = self._ledger.paid_once((self._model.name, about, prompt), call)
        try:
            return Shown(png_of(Screenshot.load(file).decode().resize(size, Image.Resampling.LANCZOS)))
        except InputError:
            raise ReplyError("the image model's reply is no image") from None


class Pipelines:
    """A diffusers edit pipeline, and a text-to-image one for first frames. Threads may share it.

    They work at about `size` squared pixels, or by default at the frame's own size. A Qwen edit pipeline always works
    at one megapixel.
    """

    def __init__(
        self,
        editor: StrPath | None = None,
        painter: StrPath | None = None,
        *,
        steps: int | None = None,
        size: int | None = None,
    ) -> None:
        self._editor, self._painter = _Pipeline(editor or DEFAULT_EDITOR, steps=steps), _Pipeline(painter, steps=steps)
        self.name, self._side = f"{self._editor.name} after {self._painter.name}", size
        self._turn = threading.Lock()

    def create(self, prompt: str, size: Size) -> bytes:
        with self._turn:
            return self._painter.draw(self._working(size), prompt=prompt)

    def edit(self, png: bytes, prompt: str, size: Size) -> bytes:
        with self._turn:
            self._painter.unload()  # a GPU has room for one of the two
            return self._editor.draw(self._working(size), prompt=prompt, image=Screenshot.load(png).decode())

    def _working(self, size: Size) -> Size:
        return _rounded(size, self._side / math.sqrt(size[0] * size[1]) if self._side else 1)


class _Pipeline(Painter):
    """Loaded as a painter's is. But a painter crops its picture to the slot, which would cut off a screen's bars."""

    def draw(self, size: Size, **inputs: Any) -> bytes:
        pipeline = self._pipeline
        import torch

        if not inputs.keys() <= inspect.signature(pipeline.__call__).parameters.keys():
            raise ModelError(f"{self.name} does not edit images; give an edit pipeline, such as {DEFAULT_EDITOR}")
        inputs |= {"num_inference_steps": self._steps} if self._steps else {}
        if "Qwen" in type(pipeline).__name__:  # it follows the prompt closely only when it has a negative one
            inputs["negative_prompt"] = " "
        if "image" in inputs and _QWEN_EDIT.search(type(pipeline).__name__):
            size = _get_qwen_edit_size(inputs["image"].size)
        generator = torch.Generator().manual_seed(int.from_bytes(key_of(inputs["prompt"])[:7]))
        try:
            return png_of(pipeline(width=size[0], height=size[1], generator=generator, **inputs).images[0])
        except (RuntimeError, ValueError, TypeError, AttributeError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise ModelError(f"{self.name} failed to draw ({cause}); try a smaller --paint-size") from None

    def unload(self) -> None:
        if vars(self).pop("_pipeline", None) is not None:
            import torch

            gc.collect()
            torch.cuda.empty_cache()


class ImageEndpoint(Client):
    """An OpenAI-compatible server's `/images/generations` and `/images/edits`.

    It has a key and a model's name of its own, so that the chat server's are never sent to it.
    """

    def __init__(self, endpoint: str, model: str | None = None, **settings: Any) -> None:
        if not endpoint.strip():
            raise InputError("give the image model's server with --image-endpoint URL")
        super().__init__(endpoint.strip().removesuffix("/images/edits"), **settings)
        self._model, self._key = model or "", os.environ.get(IMAGE_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{IMAGE_KEY_VARIABLE} holds a character that no key has; set it again")

    @property
    def name(self) -> str:
        try:
            return self.model
        except ModelError as error:
            raise _in_own_words(error) from None

    def create(self, prompt: str, size: Size) -> bytes:
        return self._image(self._openai.images.generate, _rounded(size), prompt=prompt)

    def edit(self, png: bytes, prompt: str, size: Size) -> bytes:
        size = _get_qwen_edit_size(size) if _QWEN_EDIT.search(self.name) else _rounded(size)
        return self._image(self._openai.images.edit, size, prompt=prompt, image=("screen.png", png, "image/png"))

    def _image(self, send: Callable[..., Any], size: Size, **request: Any) -> bytes:
        try:
            with self._slots, self._explained():
                encoded = send(model=self.model, size="{}x{}".format(*size), **request).data[0].b64_json
        except ModelError as error:
            raise _in_own_words(error) from None
        try:  # a link in its place is not followed: it could lead anywhere
            return base64.b64decode(encoded)
        except binascii.Error, TypeError, ValueError:
            raise ModelError(f"{self.endpoint} sent no image as b64_json; set the server to send that") from None


def _in_own_words(error: ModelError) -> ModelError:
    words = str(error).replace("--endpoint", "--image-endpoint").replace("--model", "--image-model")
    return type(error)(words.replace(" or TAPGRAPH_MODEL", "").replace(KEY_VARIABLE, IMAGE_KEY_VARIABLE))


def _get_qwen_edit_size(input_size: Size) -> Size:
    """Qwen-Image-Edit resizes its input to this size. Any other output size zooms or crops the frame."""
    return _rounded(input_size, 1024 / math.sqrt(input_size[0] * input_size[1]), multiple=32)


def _rounded(size: Size, scale: float = 1, multiple: int = _MULTIPLE) -> Size:
    width, height = (max(round(side * scale / multiple), 1) * multiple for side in size)
    return width, height
