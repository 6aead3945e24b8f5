"""What a viewer or a generator looks at: a screen's picture, a recorded step, and the reference for the next screen."""

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from tapgraph.actions import Action
from tapgraph.api.stepping import How, Stepping, Where
from tapgraph.errors import InputError
from tapgraph.graph import cypher
from tapgraph.query.verdicts import Check, Keys, Target
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

if TYPE_CHECKING:
    from tapgraph.generation.prediction import Compiled


@dataclass(frozen=True)
class Retrieval:
    """The verdict on an action and, unless it was refused, the recorded screen to write the next one from."""

    check: Check
    target: Target | None = None
    reference: Compiled | None = field(default=None, repr=False)

    @property
    def level1(self) -> str | None:
        return self.reference.level1 if self.reference else None

    @property
    def caption(self) -> dict[str, Any] | None:
        """What a model wrote of the reference at ingest: its state text, its `pictures` and its page as `html`."""
        return self.reference.described() if self.reference else None

    def to_dict(self) -> dict[str, Any]:
        return self.check.to_dict() | {
            "target": self.target.to_dict() if self.target else None,
            "reference": self.reference.screen.id if self.reference else None,
            "level1": self.level1,
            "caption": self.caption,
        }


class Pictures(Stepping):
    def retrieve(
        self,
        screen: Where,
        action: Action | str,
        *,
        app: str = "",
        keys: Keys = "control",
        build: str | None = None,
        **how: Unpack[How],
    ) -> Retrieval:
        """The verdict, and the reference with its Level-1 HTML, for a generator that writes the next screen itself.

        `rank` and `instruction` pick it as they do for the rules' `predict`. No writer is asked.
        """
        from tapgraph.generation.prediction import Compiled
        from tapgraph.generation.step import reference_for
        from tapgraph.query.captions import caption_of

        with self.store.reading() as view:
            check = self.check(screen, action, app=app, keys=keys, build=build)
            if check.refused:
                return Retrieval(check)
            reference = reference_for(view, check, self._method(how))
            caption = caption_of(view, reference.screen.id)
        return Retrieval(check, reference.target, Compiled(reference.screen, self.renderer, caption=caption))

    def thumbnail(self, screen: Screen | Compiled | str, width: int = 240, *, app: str = "") -> bytes:
        """A JPEG of the screenshot, at most `width` pixels across. A screen with none is drawn from its elements."""
        if width < 1:
            raise InputError("a thumbnail's width must be 1 or more")
        compiled = self.compile(screen, app=app) if isinstance(screen, Screen | str) else screen
        shown = compiled.screen
        image = (shown.screenshot or Screenshot.load(compiled.png)).decode(enough=width)
        # A screenshot may have padding below the display.
        image = image.crop((0, 0, image.width, max(1, round(image.width * shown.height / shown.width))))
        image.thumbnail((width, image.height))
        image.save(file := io.BytesIO(), "JPEG", quality=88, subsampling=0)
        return file.getvalue()

    def recorded_step(self, step_id: str) -> dict[str, Any]:
        """One of the steps that a verdict names as its evidence: its run, its action, and the screens on both sides."""
        with self.store.reading() as view:
            if not view.rows(cypher.STEP, id=step_id):
                raise InputError(f"the graph has no step {step_id!r}; give an id from the 'steps' of a verdict")
            step, before, after = view.step(step_id)
            run = next(run for run in view.runs() if run.id == step_id.rpartition(":")[0])
            screen = view.screen(before)
            return {
                "id": step.id,
                "run": run.id,
                "build": run.build,
                "origin": run.origin,
                "action": step.performed.to_dict(),
                "label": step.label,
                "effect": step.effect,
                "before": before,
                "after": after,
                "width": screen.width,
                "height": screen.height,
            }
