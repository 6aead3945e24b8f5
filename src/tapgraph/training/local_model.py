"""A vision-language model in this process: to train, to act as a policy, and to mark its own actions."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from tapgraph.errors import ModelError, needs_extra
from tapgraph.files import StrPath, read_text
from tapgraph.models.loading import loading
from tapgraph.screen.screenshot import Screenshot
from tapgraph.training.examples import Picture, Said, blocks
from tapgraph.training.messages import IMAGE_STEPS
from tapgraph.training.policies import Decision, Turn
from tapgraph.training.tools import parse_reply

DEFAULT_MODEL = "Qwen/Qwen3-VL-8B-Instruct"
DEFAULT_IMAGE_SIDE = 1280
REPORT = "training.json"
_A_PICTURE = Picture("", "recorded")


class LocalModel:
    """`name` is a model's name or folder, or what `tapgraph train` wrote. It uses the GPU if there is one.

    Pictures are scaled down to `image_side`, which is by default the size that it was trained at.
    """

    def __init__(self, name: StrPath, image_side: int | None = None) -> None:
        self.name = os.path.abspath(name) if Path(name).is_dir() else str(name)  # noqa: PTH100 - links stay as named
        with needs_extra("train", "a model in this process"):
            import peft
            import torch
            import transformers

            has_gpu = torch.cuda.is_available()
            self.is_adapted = Path(name, "adapter_config.json").is_file()
            with loading(str(name), "a vision-language model"):
                base = peft.PeftConfig.from_pretrained(self.name).base_model_name_or_path if self.is_adapted else None
                dtype = torch.bfloat16 if has_gpu and torch.cuda.is_bf16_supported() else torch.float32
                model = transformers.AutoModelForImageTextToText.from_pretrained(base or self.name, dtype=dtype)
                if base:
                    model = peft.PeftModel.from_pretrained(model, self.name, is_trainable=True, torch_device="cpu")
                self.model: Any = model.to(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if has_gpu else "cpu")
                self.processor: Any = transformers.AutoProcessor.from_pretrained(self.name)
                report = json.loads(read_text(path)) if (path := Path(name, REPORT)).is_file() else {}
        if not getattr(self.processor, "chat_template", None):
            raise ModelError(f"{name} has no chat template; give a model that is tuned to follow instructions")
        self.image_side: int = image_side or report.get("image_side", DEFAULT_IMAGE_SIDE)
        self.image_steps: int = report.get("image_steps") or IMAGE_STEPS
        self._fit_tiles()

    def _fit_tiles(self) -> None:
        """SmolVLM and its kin scale every picture up and cut it into tiles, so a small one would save nothing."""
        images, config = self.processor.image_processor, self.model.config
        if hasattr(images, "max_image_size") and hasattr(config, "scale_factor"):
            unit, tile = config.vision_config.patch_size * config.scale_factor, config.vision_config.image_size
            side = max(unit, self.image_side // unit * unit)
            images.size, images.max_image_size = {"longest_edge": side}, {"longest_edge": min(side, tile)}
            images.do_image_splitting = side > tile
            self.processor.image_seq_len = (min(side, tile) // unit) ** 2

    def reply(self, chat: Sequence[Said], pictures: Sequence[bytes], max_tokens: int = 512) -> str:
        """The likeliest reply."""
        inputs = self._inputs(chat, pictures)
        written = self.model.eval().generate(**inputs, max_new_tokens=max_tokens, do_sample=False, use_cache=True)
        return str(self.processor.decode(written[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))

    def mark(self, *parts: str | bytes) -> float:
        """Its answer to a question that asks for a digit, from 0 to 1: the digits weighed by their odds."""
        import torch

        question = Said("user", tuple(part if isinstance(part, str) else _A_PICTURE for part in parts))
        inputs = self._inputs([question], [part for part in parts if isinstance(part, bytes)])
        digits = [self.processor.tokenizer.encode(str(digit), add_special_tokens=False)[-1] for digit in range(10)]
        was_training = self.model.training
        with torch.no_grad():
            odds = self.model.eval()(**inputs, logits_to_keep=1).logits[0, -1, digits].float().softmax(0)
        self.model.train(was_training)
        return float(sum(digit * chance for digit, chance in enumerate(odds.tolist())) / 9)

    def _inputs(self, chat: Sequence[Said], pictures: Sequence[bytes]) -> Any:
        text = self.processor.apply_chat_template(blocks(chat), add_generation_prompt=True, tokenize=False)
        images = [[fitted(picture, self.image_side) for picture in pictures]]
        inputs = self.processor(text=[text], images=images, add_special_tokens=False, return_tensors="pt")
        return inputs.to(self.model.device)


class LocalPolicy:
    """A `LocalModel` as a policy, asked as the exports teach it to answer."""

    def __init__(self, model: LocalModel, max_tokens: int = 512, image_steps: int | None = None) -> None:
        self.model, self.max_tokens, self.__name__ = model, max_tokens, model.name
        self.image_steps = image_steps or model.image_steps

    def __call__(self, turn: Turn) -> Decision:
        asked = turn.messages(self.image_steps)
        chat = [Said(role, tuple(p if isinstance(p, str) else _A_PICTURE for p in parts)) for role, parts in asked]
        pictures = [turn.pictures[part.file] for _, parts in asked for part in parts if not isinstance(part, str)]
        reply = self.model.reply(chat, pictures, self.max_tokens)
        return Decision(*parse_reply(reply, (turn.frame.width, turn.frame.height), turn.platform))


def fitted(picture: bytes, longest_side: int) -> Image.Image:
    (image := Screenshot("", picture).decode()).thumbnail((longest_side, longest_side))
    return image
