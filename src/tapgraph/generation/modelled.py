"""One step that a model writes. The graph is not held while the model works, so that steps can run at once."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

from tapgraph.errors import InputError, ReplyError
from tapgraph.generation import prompts, rules, world_models
from tapgraph.generation.attempts import Chat, ask, twice
from tapgraph.generation.prediction import Compiled, Prediction
from tapgraph.generation.writer import WORLD_MODEL_MODES, Method, ModelWriter
from tapgraph.graph.store import Store
from tapgraph.models.client import Reply, Usage, message
from tapgraph.query.locate import Location, locate
from tapgraph.query.meaning import best, candidates, query_for
from tapgraph.query.retrieve import Reference
from tapgraph.query.verdicts import Check
from tapgraph.screen.edit_json import WrittenEdits, edits_schema
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Edit
from tapgraph.screen.screen import Screen

_DESCRIPTION_TOKENS = 600


@dataclass
class ModelStep:
    store: Store
    check: Check
    current: Compiled
    writer: ModelWriter
    method: Method
    base_of: Callable[[Reference], Screen]  # the screen to write from, for a reference

    def __post_init__(self) -> None:
        self._targets = self.check.targets if self.writer.retrieval else ()
        self._usage, self._description = Usage(), ""
        self._reference: Reference | None = None
        self._chat: Chat = []

    def prediction(self) -> Prediction:
        prediction = Prediction(self.check, writer=self.writer.client.model)
        try:
            self._prepare()
            written, edits, location = twice(self._write)
            prediction = replace(prediction, next=written, edits=edits, location=location)
        except ReplyError as error:
            prediction = replace(prediction, failure=str(error))
        return replace(prediction, reference=self._reference, description=self._description, usage=self._usage)

    def _prepare(self) -> None:
        """Leaves the chat at the question whose answer is the next screen."""
        screen, mode, instruction = self.current.screen, self.writer.mode, self.method.instruction
        screenshot = screen.image() or Image.open(io.BytesIO(self.current.png))
        if mode in WORLD_MODEL_MODES:
            self._chat = world_models.build_chat(self.writer, self.check, screenshot, instruction)
            return
        question = prompts.describing(self.check, instruction, [target.name for target in self._targets])
        self._chat = [
            message("system", prompts.EDITS_SYSTEM if mode == "edits" else prompts.PAGE_SYSTEM),
            message("user", prompts.reduced(screenshot), question),
        ]
        described = twice(self._describe)
        self._description = described.next_screen
        if self._targets:
            with self.store.reading() as view:
                among = candidates(view, self.check)
            query = query_for(self.check, instruction, self._description)
            self._reference = best(among, query, self.method.embedder)
        task = prompts.editing(self._base or screen) if mode == "edits" else prompts.filling(self._base, screen)
        self._chat += [message("assistant", described.model_dump_json()), message("user", task)]

    @property
    def _base(self) -> Screen | None:
        return self.base_of(self._reference) if self._reference else None

    def _ask(self, problem: str, schema: dict[str, Any] | None, max_tokens: int) -> Reply:
        reply = ask(self.writer.client, self._chat, problem, schema, max_tokens)
        self._usage = self._usage.plus(reply.usage)
        return reply

    def _describe(self, problem: str) -> prompts.Description:
        schema = prompts.Description.model_json_schema()
        return self._ask(problem, schema, _DESCRIPTION_TOKENS).parsed(prompts.Description)

    def _write(self, problem: str) -> tuple[Compiled, list[Edit], Location]:
        written, edits = self._edit(problem) if self.writer.mode == "edits" else (self._page(problem), [])
        location, allowed = self._locate(written.screen), {target.cluster for target in self._targets}
        if allowed and location.cluster not in allowed and written.page:
            # A page's markup is the model's own, so its picture may tell what its elements do not.
            seen = self._locate(Screen.load(written.png, app=written.screen.app))
            location = replace(seen, screen=written.screen) if seen.cluster in allowed else location
        if allowed and location.cluster not in allowed:
            shown = repr(location.name) if location.name else "no known page"
            names = " or ".join(repr(target.name) for target in self._targets)
            raise ReplyError(f"the model's screen shows {shown}, but the action leads to {names}")
        return written, edits, location

    def _edit(self, problem: str) -> tuple[Compiled, list[Edit]]:
        base = self._base or self.current.screen
        reply = self._ask(problem, edits_schema(base, self.writer.max_list_items), self.writer.token_limit)
        try:
            edits = reply.parsed(WrittenEdits).edits(base)
            screen = apply_edits(base, edits) if edits else base
        except InputError as error:
            raise ReplyError(f"the model's reply was malformed ({error})") from None
        if edits and _is_blank(screen):
            raise ReplyError("the model's screen is blank")
        return Compiled(rules.over(self.current.screen, screen), self.current.renderer), edits

    def _page(self, problem: str) -> Compiled:
        from tapgraph.generation.pages import read_page

        screen, base, mode = self.current.screen, self._base, self.writer.mode
        reply = world_models.strip_reasoning(mode, self._ask(problem, None, self.writer.token_limit).whole())
        app, size = (base or screen).app, (screen.width, screen.height)
        viewport = world_models.get_viewport(mode, size)
        return read_page(reply, size, self.current.renderer, app=app, canvas=viewport, like=base)

    def _locate(self, screen: Screen) -> Location:
        with self.store.reading() as view:
            return replace(locate(view, screen), screen=screen)


def _is_blank(screen: Screen) -> bool:
    return not any(e.text.strip() or e.role not in ("group", "list", "text") for e in screen.elements)
