"""Does a step's description say what its action does?"""

import re

from tapgraph import actions as a
from tapgraph.actions import Action
from tapgraph.screen.controls import Control, controls_of, wording
from tapgraph.screen.screen import Screen
from tapgraph.training.trajectory import Step

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」|(?<!\w)\'([^\']+)\'(?!\w)')
_PURPOSE = re.compile(r"\b(?:to|so|in order|next to|near|beside|under|below|above|from|of|for)\b.*")
_POINTING = a.Click, a.LongPress, a.DoubleClick, a.TripleClick, a.RightClick, a.MiddleClick
_VERBS: dict[str, tuple[type[Action], ...]] = {
    r"long.?(press|click|tap)|(press|touch|tap) and hold": (a.LongPress,),
    r"tap|click": (*_POINTING, a.Type, a.Key),
    r"swipe|scroll": (a.Swipe, a.Scroll, a.Drag),
    r"type": (a.Type,),
    r"wait": (a.Wait,),
    r"stop:|terminate": (a.Stop,),
}


def mismatch(step: Step, action: Action, screen: Screen | None) -> str:
    """How the description and the action disagree. A description that names nothing contradicts nothing."""
    said = _plain(step.description)
    for verbs, kinds in _VERBS.items():
        if verb := re.match(rf"(?:{verbs})(?!\w)", said):
            if not isinstance(action, kinds):
                return f"it says {verb[0]!r}, but the action is {action.type}"
            break
    # People say "scroll down" of a finger that moves up, so only a swipe's direction is plain.
    swiped = re.match(r"swipe (up|down|left|right)\b", said)
    if swiped and isinstance(action, a.Swipe) and swiped[1] != action.direction:
        return f"it says {swiped[0]!r}, but the finger moves {action.direction}"
    quoted = [next(filter(None, found)).strip() for found in _QUOTED.findall(said)]
    says_typing = isinstance(action, a.Type) and said.startswith(("type", "enter", "input"))
    if says_typing and quoted and not _mentions(said, _plain(vars(action)["text"])):
        return "it quotes another text than the one that is typed"
    if isinstance(action, _POINTING) or (isinstance(action, a.Type) and action.points):
        if isinstance(action, a.Type):
            said = said.replace(f'"{_plain(action.text)}"', " ", 1)
            quoted = [words for words in quoted if words != _plain(action.text)]
        return _other_target(said, quoted, step, action, screen)
    return ""


def _other_target(said: str, quoted: list[str], step: Step, action: Action, screen: Screen | None) -> str:
    landed = controls_of(screen).taking(action) if screen else None
    own = {_plain(step.control)} | (_words_of(screen, landed) if screen and landed else set())
    if screen and not landed:
        own |= {_plain(e.text or e.description) for e in screen.elements if e.box.holds(*action.points[0])}
    own.discard("")
    subject = _PURPOSE.sub("", said) if not quoted else said
    if any(_mentions(subject, words) or any(part in words for part in quoted) for words in own):
        return ""
    lands_on = f"lands on {step.control!r}" if step.control else "lands on no control"
    is_typed_in = isinstance(action, a.Type) and landed is not None
    if screen is None:
        return f"it names {quoted[0]!r}, but {lands_on}" if quoted and step.control else ""
    # "The search field" does not name a Search button.
    for control in (each for each in controls_of(screen).all if each.element.editable or not is_typed_in):
        words = _plain(wording(screen, control.element))
        if len(words) > 1 and (words in quoted if quoted else _mentions(subject, words)):
            # A row and the switch in it are one thing to a person.
            if not (landed and landed.element in screen.subtree(control.element) and not control.element.scrollable):
                return f"it names {control.label!r}, but {lands_on}"
            return ""
    is_worded = landed is not None and bool(wording(screen, landed.element))
    return f"it names {quoted[0]!r}, but {lands_on}" if quoted and is_worded else ""


def _words_of(screen: Screen, control: Control) -> set[str]:
    return {_plain(words) for e in screen.subtree(control.element) for words in (e.text, e.description)}


def _mentions(sentence: str, words: str) -> bool:
    """As whole words, in scripts that have spaces."""
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])", sentence))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
