"""Lines of text, found on a small copy of the screenshot and read at full size by RapidOCR."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from tapgraph.errors import SetupError
from tapgraph.screen.element import Box
from tapgraph.screen.pixels.cache import Line
from tapgraph.screen.pixels.canvas import Pixels

_PHONE_SIDE = 384  # a phone's text is large beside its screen, so it is found on a small copy
_DESKTOP_SIDE = 736
_LONGEST_SIDE = 2048
_LINE_HEIGHT = 48
_MAX_LINES = 600


def recognise_lines(rgb: Pixels, boxes: list[Box] | None = None) -> list[Line]:
    """A caller that knows where the lines are saves the search by giving their `boxes`."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    boxes = (_detect(bgr) if boxes is None else boxes)[:_MAX_LINES]
    if not boxes:
        return []
    engine = _engine()
    engine.update_params(return_word_box=True)
    read = engine.recognize_txt([_strip(bgr, box) for box in boxes])
    lines = []
    for box, text, score, words in zip(boxes, read.txts, read.scores, read.word_results, strict=True):
        if text.strip():
            step = box.width / words.line_txt_len
            middles = tuple(round(box.left + (column + 0.5) * step) for word in words.word_cols for column in word)
            lines.append(Line(box, text.strip(), round(float(score), 3), middles))
    return lines


def _detect(bgr: Pixels) -> list[Box]:
    height, width = bgr.shape[:2]
    side = _PHONE_SIDE if height > width else _DESKTOP_SIDE
    scale = min(side / min(width, height), _LONGEST_SIDE / max(width, height))
    size = [max(round(length * scale / 32), 1) * 32 for length in (width, height)]
    small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    found = _engine()(small, use_det=True, use_rec=False).boxes
    corners = [] if found is None else found * (width / size[0], height / size[1])
    boxes = (Box(*map(round, (*c.min(axis=0), *c.max(axis=0)))).within(Box(0, 0, width, height)) for c in corners)
    return [box for box in boxes if min(box.width, box.height) > 2]


def _strip(bgr: Pixels, box: Box) -> Pixels:
    width = min(max(round(box.width * _LINE_HEIGHT / box.height), 8), 60 * _LINE_HEIGHT)
    method = cv2.INTER_AREA if box.height > _LINE_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(bgr[box.top : box.bottom, box.left : box.right], (width, _LINE_HEIGHT), interpolation=method)


@cache
def _engine() -> Any:
    import rapidocr

    threads = os.environ.get("OMP_NUM_THREADS", "")
    params = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Det.limit_type": "max",
        "Det.limit_side_len": _LONGEST_SIDE,
        # One line at a time and a short minimum width: padding costs as much as text.
        "Rec.rec_batch_num": 1,
        "Rec.rec_img_shape": [3, _LINE_HEIGHT, 64],
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdecimal() else -1,
    }
    # RapidOCR downloads a model that it is not given a path to.
    for task in ("Det", "Rec"):
        models = sorted(Path(rapidocr.__file__).parent.glob(f"models/*_{task.lower()}_*.onnx"))
        if not models:
            raise SetupError("RapidOCR's models are missing; run: pip install --force-reinstall rapidocr")
        params[f"{task}.model_path"] = str(models[-1])
    return rapidocr.RapidOCR(params=params)
