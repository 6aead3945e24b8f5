"""Picks the reference whose state text best answers a query in words, as AppDeltaWorld does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from tapgraph.actions import Action, Type
from tapgraph.graph.view import View
from tapgraph.query.captions import caption_of
from tapgraph.query.retrieve import Reference, members, retrieve
from tapgraph.query.verdicts import Check
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.screen import Screen
from tapgraph.screen.state_text import state_text

if TYPE_CHECKING:
    from tapgraph.models.embedder import Embedder

_HEAD_START = 0.05  # in cosine, of the reference that the recorded steps point to over others of its page
_CONFIDENCE = 0.5  # in cosine, of a sure target over an unlikely one


class Candidate(NamedTuple):
    reference: Reference
    text: str
    head_start: float


def candidates(view: View, check: Check) -> list[Candidate]:
    """The screens of the action's targets, and no others. The likeliest by the recorded steps comes first."""
    own = [retrieve(view, replace(check, targets=(target,))) for target in check.targets]
    likeliest = retrieve(view, check).target.cluster
    own.sort(key=lambda reference: reference.target.cluster != likeliest)
    found = [Candidate(reference, _text_of(view, reference.screen), _HEAD_START) for reference in own]
    for reference in own:
        if reference.target.cluster != check.cluster:  # a change within a page is made to the screen at hand
            others = (s for s in members(view, reference.target.cluster) if s.id != reference.screen.id)
            found += (Candidate(Reference(screen, reference.target), _text_of(view, screen), 0) for screen in others)
    return found


def query_for(check: Check, instruction: str, description: str = "") -> str:
    """Without a description of the next screen, the control's label stands in for it."""
    action = shown_action(check)
    done = f"type {action.text}" if isinstance(action, Type) else action.gesture
    subject = description or (check.control.label if check.control else "")
    # The description comes first, because an embedder drops the end of a long text.
    return ". ".join(filter(None, (subject, done, instruction, check.location.app)))


def shown_action(check: Check) -> Action:
    """The action as a model may see it: without a password."""
    action, control = check.action, check.control
    fields = [control.element] if control else check.location.screen.elements
    is_secret = isinstance(action, Type) and any(field.password for field in fields)
    return replace(action, text=PASSWORD_MASK) if is_secret and isinstance(action, Type) else action


def best(among: Sequence[Candidate], query: str, embedder: Embedder | None) -> Reference:
    """By meaning with an embedder, and else by TF-IDF. It reads no graph, so it need hold none up."""
    texts = [query, *(candidate.text for candidate in among)]
    if embedder:
        vectors = embedder.embed(texts)
    elif len(among) == 1:
        return among[0].reference
    else:
        from sklearn.feature_extraction.text import TfidfVectorizer

        # Pieces of words, since Chinese has no spaces.
        vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)).fit_transform(texts).toarray()
    scores = (vectors[1:] @ vectors[0]).round(4)
    return max(zip(among, scores, strict=True), key=lambda pair: pair[1] + _prior(pair[0]))[0].reference


def _prior(candidate: Candidate) -> float:
    return candidate.head_start + _CONFIDENCE * candidate.reference.target.confidence


def _text_of(view: View, screen: Screen) -> str:
    state = caption_of(view, screen.id) or state_text(screen)
    return ". ".join(filter(None, (state.description, state.template, state.page_type, state.layout, state.slots)))
