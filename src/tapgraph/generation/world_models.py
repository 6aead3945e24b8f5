"""The prompt formats and viewports of the released world models Code2World and gWorld.

The formats are those of the models; the wording is ours. A user can replace either prompt with the model's exact one.
"""

import json
import re

from PIL import Image

from tapgraph.actions import Key, Open, Type
from tapgraph.generation.attempts import Chat
from tapgraph.generation.prompts import marked
from tapgraph.generation.writer import Mode, ModelWriter
from tapgraph.models.client import message
from tapgraph.query.meaning import shown_action
from tapgraph.query.verdicts import Check
from tapgraph.screen.listing import quoted

_CODE2WORLD_VIEWPORT = (1080, 2400)
_CODE2WORLD_SYSTEM_PROMPT = (
    "You simulate an app: given a screenshot and an action, you write the screen that follows as HTML.\n"
    "The action is drawn on the screenshot. A red circle is a tap or a long press, and a red arrow is the path of a "
    "swiping finger. Neither belongs in your page.\n"
    "Reply with the document alone, from <!DOCTYPE html> to </html>, with no Markdown and no commentary.\n"
    'Put everything visible inside <div id="render-target">, at the top left corner of the page. Give it the '
    "background and `width: 1080px; height: 2400px; position: relative; overflow: hidden;`. Give the body "
    "`margin: 0; padding: 0; background: transparent;`.\n"
    "Load no files. Write a picture as a <div> that contains [IMG: description], and an icon as inline SVG or Unicode."
)
_CODE2WORLD_USER_PROMPT = (
    "User intent: {instruction}\nAction: {action}\nWrite the HTML of the screen after this action."
)
_DEFAULT_INSTRUCTION = "Use the app."
_GWORLD_HTML_HEADING = "# HTML:"
_GWORLD_USER_PROMPT = (
    "You are a world model of mobile apps. From this screenshot and an action, whose coordinates run from 0 to 1000, "
    "predict the next screen. Reason about it first, and then write it as one complete, responsive HTML5 document for "
    "a mobile viewport with the screenshot's proportions. Style it with inline CSS, or with the utility classes of "
    "Bootstrap or Tailwind CSS. Draw each picture as an inline SVG placeholder with a width, a height and a similar "
    "color. Use no Markdown fences.\n\n"
    "Action:\n{action}\n\n"
    f"Output format:\n# Next State Reasoning: <reasoning>\n{_GWORLD_HTML_HEADING} <document>"
)
_PLACEHOLDER = re.compile(r"\{(action|instruction)\}")
_MAX_TABLET_ASPECT_RATIO = 1.62  # tablets are 16:10 or squarer, and phones 5:3 or longer
# The viewport's short side in CSS pixels. A tablet's is half of its device pixels, but at least this.
_PORTRAIT_PHONE_SIDE, _LANDSCAPE_PHONE_SIDE, _MIN_TABLET_SIDE = 360, 540, 800


def build_chat(writer: ModelWriter, check: Check, screenshot: Image.Image, instruction: str) -> Chat:
    """Return the request for a `writer` whose mode is `code2world` or `gworld`."""
    if writer.mode == "code2world":
        system_prompt, user_prompt = _CODE2WORLD_SYSTEM_PROMPT, _CODE2WORLD_USER_PROMPT
        screenshot, action = marked(screenshot, shown_action(check)), _format_action_sentence(check)
    else:
        system_prompt, user_prompt, action = "", _GWORLD_USER_PROMPT, _format_action_json(check)
    values = {"action": action, "instruction": instruction or _DEFAULT_INSTRUCTION}
    user_prompt = _PLACEHOLDER.sub(lambda match: values[match[1]], writer.user_prompt or user_prompt)
    system_prompt = writer.system_prompt or system_prompt
    return [*([message("system", system_prompt)] if system_prompt else []), message("user", screenshot, user_prompt)]


def get_viewport(mode: Mode, screen_size: tuple[int, int]) -> tuple[int, int]:
    """Return the size, in CSS pixels, that a page of this `mode` is laid out at."""
    if mode != "gworld":
        return _CODE2WORLD_VIEWPORT if mode == "code2world" else screen_size
    (width, height), (short_side, long_side) = screen_size, sorted(screen_size)
    if long_side / short_side <= _MAX_TABLET_ASPECT_RATIO:
        scale = max(_MIN_TABLET_SIDE / short_side, 1 / 2)
    else:
        scale = (_PORTRAIT_PHONE_SIDE if height > width else _LANDSCAPE_PHONE_SIDE) / short_side
    return round(width * scale), round(height * scale)


def strip_reasoning(mode: Mode, reply: str) -> str:
    """Remove gWorld's reasoning, which may mention HTML tags, from before its page."""
    return reply.split(_GWORLD_HTML_HEADING, 1)[-1] if mode == "gworld" else reply


def _format_action_sentence(check: Check) -> str:
    action = shown_action(check)
    verb = action.gesture.replace("_", " ")
    argument = f" {quoted(_get_text_argument(action))}" if isinstance(action, Type | Open) else ""
    return verb + argument + (f" on {quoted(check.control.label)}" if check.control else "")


def _format_action_json(check: Check) -> str:
    screen, action = check.location.screen, shown_action(check)
    points = [[1000 * x // screen.width, 1000 * y // screen.height] for x, y in action.points]
    action_type = action.key if isinstance(action, Key) else {"click": "tap"}.get(action.type, action.type)
    names = ("coordinates",) if len(points) == 1 else ("start_coordinate", "end_coordinate")
    fields: dict[str, object] = {"action_type": action_type.upper(), **dict(zip(names, points, strict=False))}
    if isinstance(action, Type | Open):
        fields["text"] = _get_text_argument(action)
    return json.dumps(fields, ensure_ascii=False)


def _get_text_argument(action: Type | Open) -> str:
    return action.text if isinstance(action, Type) else action.app
