"""The main job: ingest recordings, then locate, check and predict."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from tapgraph.actions import Action, parse_action
from tapgraph.api.base import GraphBase
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.generation.writer import Method, ModelWriter
from tapgraph.progress import Progress
from tapgraph.query import targets
from tapgraph.query.locate import Location, locate
from tapgraph.query.names import find_screen, require_build
from tapgraph.query.verdicts import Check, Keys
from tapgraph.screen.redaction import redact_screen
from tapgraph.screen.screen import Screen

if TYPE_CHECKING:
    from tapgraph.generation.captions import CaptionReport
    from tapgraph.generation.prediction import Compiled, Prediction
    from tapgraph.generation.session import Session
    from tapgraph.ingest.report import IngestReport
    from tapgraph.models.embedder import Embedder
    from tapgraph.models.painter import Painter

# A screen, a stored screen's id, a page's name or id, or a screen that is located already.
Where = Screen | Location | str
RANKS = ("tfidf", "meaning")


class How(TypedDict, total=False):
    """How `predict` and `session` make the next screen. By default they use no model of any kind."""

    writer: ModelWriter | None  # writes it, in place of the rules
    painter: Painter | None  # paints its new pictures, in place of placeholders
    rank: Literal["tfidf", "meaning"] | Embedder  # picks the reference
    instruction: str  # the user's task
    explore: bool  # lets the writer try an `unexplored` action


class Stepping(GraphBase):
    def ingest(
        self,
        *paths: StrPath,
        app: str = "",
        build: str = "",
        format: str | None = None,
        strict: bool = False,
        workers: int | None = None,
        ray: str | None = None,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Stores what is new in these recordings. With `strict`, anything unreadable is an error and nothing is stored.

        `app` names the app under test, and the app of screens that name none.
        """
        from tapgraph.ingest.pipeline import ingest
        from tapgraph.ingest.spreading import Options

        options = Options(app, build, workers, ray)
        return ingest(self.store, paths, options, format=format, strict=strict, progress=progress)

    def screen(self, name: str, *, app: str = "") -> Screen:
        """The stored screen with this id, or the one that stands for the page with this name or id."""
        with self.store.reading() as view:
            return find_screen(view, name, app)

    def locate(self, screen: Where, *, app: str = "") -> Location:
        """The page that a screen shows, and why. Its `cluster` is None if the graph has not seen that page."""
        if isinstance(screen, Location):
            return screen
        with self.store.reading() as view:
            return locate(view, self._resolve_screen(screen, app), app)

    def check(
        self, screen: Where, action: Action | str, *, app: str = "", keys: Keys = "control", build: str | None = None
    ) -> Check:
        """The verdict on an action. `keys="grid"` answers as AppDeltaWorld does; `build` uses only its steps."""
        with self.store.reading() as view:
            require_build(view, build)
            return targets.check(view, self.locate(screen, app=app), parse_action(action), keys=keys, build=build)

    def predict(
        self,
        screen: Where,
        action: Action | str,
        *,
        app: str = "",
        keys: Keys = "control",
        build: str | None = None,
        **how: Unpack[How],
    ) -> Prediction:
        """The verdict and, unless the action is refused, the next screen. Chromium starts only for its picture."""
        from tapgraph.generation.step import predict

        checking = partial(self.check, screen, action, app=app, keys=keys, build=build)
        return predict(self.store, checking, self.renderer, self._method(how))

    def compile(self, screen: Screen | str, *, app: str = "", writer: ModelWriter | None = None) -> Compiled:
        """A screen's Level-1 and Level-2 HTML, and their picture. A `writer` makes them from the screenshot alone."""
        from tapgraph.generation.prediction import Compiled

        screen = self._resolve_screen(screen, app)
        if writer is None:
            return Compiled(screen, self.renderer)
        from tapgraph.generation.captions import compile_by_model

        return compile_by_model(screen, writer, self.renderer)

    def caption(
        self,
        *paths: StrPath,
        writer: ModelWriter,
        app: str = "",
        format: str | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> CaptionReport:
        """Has a model write the state text and the page of each screen of these ingested recordings that lacks them."""
        from tapgraph.generation.captions import caption_recordings
        from tapgraph.ingest.spreading import Options

        return caption_recordings(self.store, paths, Options(app, workers=workers), format, writer, progress)

    def session(
        self, start: Where, *, app: str = "", keys: Keys = "control", build: str | None = None, **how: Unpack[How]
    ) -> Session:
        """Steps on from a screen, with a back stack."""
        from tapgraph.generation.session import Session

        with self.store.reading() as view:
            require_build(view, build)
            location = self.locate(start, app=app)
        return Session(self.store, self.renderer, location, keys=keys, build=build, method=self._method(how))

    def _resolve_screen(self, screen: Screen | str, app: str) -> Screen:
        """A captured screen is redacted as an ingest would, so that no reply, picture or prompt shows its secrets."""
        if isinstance(screen, str):
            return self.screen(screen, app=app)
        return screen if screen.sources else redact_screen(screen, ())

    def _method(self, how: How) -> Method:
        settings: dict[str, Any] = dict(how)
        rank = settings.pop("rank", "tfidf")
        if isinstance(rank, str):
            if rank not in RANKS:
                raise InputError(f"unknown rank {rank!r}; use 'tfidf', 'meaning' or an Embedder")
            rank = self._default_embedder if rank == "meaning" else None
        return Method(embedder=rank, **settings)

    @cached_property
    def _default_embedder(self) -> Embedder:
        from tapgraph.models.embedder import Embedder

        return Embedder()
