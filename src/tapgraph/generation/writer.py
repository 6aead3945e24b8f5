"""A model as the writer of next screens, and the other choices of how a step is made."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from tapgraph.errors import InputError

if TYPE_CHECKING:
    from tapgraph.models.client import Client
    from tapgraph.models.embedder import Embedder
    from tapgraph.models.painter import Painter

Mode = Literal["edits", "page", "code2world", "gworld"]
MODES: tuple[Mode, ...] = get_args(Mode)
WORLD_MODEL_MODES: tuple[Mode, ...] = ("code2world", "gworld")
PAGE_TOKENS = 16_384
_MAX_TOKENS: dict[Mode, int] = {"edits": 4096, "page": PAGE_TOKENS, "code2world": 8192, "gworld": 15_000}


@dataclass(frozen=True)
class ModelWriter:
    """`mode` says what the model writes: edits to the reference, the whole page from the reference's Level 1, or the
    whole page as Code2World or gWorld was trained to.

    Without `retrieval` the model gets no reference and no targets, and its screen is not held to them.

    `system_prompt` and `user_prompt` replace the built-in prompts of the modes `code2world` and `gworld`. In
    `user_prompt`, `{action}` and `{instruction}` are substituted, and all other braces are kept.
    """

    client: Client
    mode: Mode = "edits"
    retrieval: bool = True
    max_tokens: int | None = None  # of one screen; by default, enough for the mode
    max_list_items: int | None = None  # per list of edits, for a small model that does not terminate its lists
    system_prompt: str | None = None
    user_prompt: str | None = None

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise InputError(f"unknown mode {self.mode!r}; use one of {', '.join(MODES)}")
        if (self.system_prompt, self.user_prompt) != (None, None) and self.mode not in WORLD_MODEL_MODES:
            raise InputError(f"the mode {self.mode!r} takes no custom prompt; use {' or '.join(WORLD_MODEL_MODES)}")
        if self.user_prompt is not None and "{action}" not in self.user_prompt:
            raise InputError("the user prompt has no {action} placeholder; add it where the action belongs")

    @property
    def token_limit(self) -> int:
        return self.max_tokens or _MAX_TOKENS[self.mode]


@dataclass(frozen=True)
class Method:
    """No writer means the rules, no embedder TF-IDF, and no painter placeholders."""

    writer: ModelWriter | None = None
    painter: Painter | None = None
    embedder: Embedder | None = None
    instruction: str = field(default="", repr=False)
    explore: bool = False

    def __post_init__(self) -> None:
        if self.explore and not self.writer:
            raise InputError("only a model can explore; name its server with --endpoint, or give a writer")
