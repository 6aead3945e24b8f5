"""Reads the rules that `assert` checks. Every value is read as text, so build 1.10 stays 1.10."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import yaml

from tapgraph.errors import InputError, did_you_mean
from tapgraph.query.routes import actions

MAX_RULES_BYTES = 2**20
_MAX_DEPTH = 10
_FIELDS = {
    "reach": ("name", "from", "within", "through"),
    "no_dead_ends": ("name", "except"),
    "nothing_lost_since": ("name", "except"),
}
_YES = ("", "true", "yes", "on")


@dataclass(frozen=True)
class Rule:
    kind: str  # a key of _FIELDS
    subject: str  # the page to reach, or the earlier build
    line: int
    name: str = ""
    source: str = ""
    within: int | None = None
    through: str = ""
    excepted: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        origin = self.source or "the start page"
        if self.name:
            return self.name
        if self.kind != "reach":
            return "no dead ends" if self.kind == "no_dead_ends" else f"nothing lost since build {self.subject}"
        if self.through:
            return f"every route from {origin} to {self.subject} passes {self.through}"
        if self.within is not None:
            return f"{self.subject} is within {actions(self.within)} of {origin}"
        return f"{self.subject} can be reached from {origin}"


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...]
    app: str = ""
    ignored_controls: tuple[str, ...] = ()


def parse_rules(text: str, file: str) -> RuleSet:
    text = text.replace("\u00a0", " ")  # as pasted from a web page
    try:
        _refuse_traps(text)
        documents = [node for node in yaml.compose_all(text, yaml.BaseLoader) if node and node.value]
        if len(documents) > 1:
            raise _fault(documents[1], "a second document starts here; put all rules in one list")
        if not documents:
            raise InputError("line 1: there are no rules; write 'rules:' and a list of them, as in docs/testers.md")
        return _rule_set(documents[0])
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        fix = "indent with spaces" if "'\\t'" in str(problem) else "check its indentation, colons and quotes"
        raise InputError(f"{file}, line {mark.line + 1 if mark else 1}: not valid YAML ({problem}); {fix}") from None
    except InputError as error:
        raise InputError(f"{file}, {error}") from None


def _refuse_traps(text: str) -> None:
    """Aliases let a small file stand for a huge one, and deep nesting exhausts the reader."""
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            raise _fault(event, "aliases and deep nesting are not read; write each rule out")


def _rule_set(root: yaml.Node) -> RuleSet:
    fields = (
        _fields(root, ("app", "rules", "ignore_controls")) if isinstance(root, yaml.MappingNode) else {"rules": root}
    )
    if not isinstance(listed := fields.get("rules"), yaml.SequenceNode) or not listed.value:
        raise _fault(listed or root, "there are no rules; write 'rules:', and start each rule with '- '")
    return RuleSet(tuple(map(_rule, listed.value)), _text(fields.get("app")), _texts(fields.get("ignore_controls")))


def _rule(node: yaml.Node) -> Rule:
    if isinstance(node, yaml.ScalarNode) and _key(node) == "no_dead_ends":
        return Rule("no_dead_ends", "", _line(node))
    every = {*_FIELDS, *(name for names in _FIELDS.values() for name in names)}
    kinds = [name for name in _fields(node, every) if name in _FIELDS] if isinstance(node, yaml.MappingNode) else []
    if len(kinds) != 1:
        raise _fault(node, f"a rule has exactly one of {', '.join(_FIELDS)}; start each rule with '- '")
    fields = _fields(node, (kind := kinds[0], *_FIELDS[kind]))
    texts = {name: _text(value) for name, value in fields.items() if name != "except"}
    if kind == "no_dead_ends" and texts[kind].lower() not in _YES:
        raise _fault(node, "no_dead_ends can only be true; remove the rule to turn it off")
    if blank := [name for name, text in texts.items() if not text and name not in ("no_dead_ends", "name")]:
        raise _fault(fields[blank[0]], f"{blank[0]!r} has no value; give it one, or remove it")
    count = re.fullmatch(r"(\d{1,6})(?:\.0+)?(?: (?:actions?|steps?|taps?))?", texts.get("within", "0"))
    if not count:
        raise _fault(fields["within"], "'within' is a whole number of actions, such as 4")
    return Rule(
        kind,
        "" if kind == "no_dead_ends" else texts[kind],
        _line(node),
        texts.get("name", ""),
        texts.get("from", ""),
        int(count[1]) if "within" in texts else None,
        texts.get("through", ""),
        _texts(fields.get("except")),
    )


def _fields(node: yaml.Node, known: Collection[str]) -> dict[str, yaml.Node]:
    fields: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if (name := _key(key)) not in known:
            hint = did_you_mean(name, known) or f"; use {', '.join(sorted(known))}"
            raise _fault(key, f"{name[:40]!r} is not known here{hint}")
        if name in fields:
            raise _fault(key, f"{name!r} is given twice; start each rule with '- '")
        fields[name] = value
    return fields


def _key(node: yaml.Node) -> str:
    return re.sub(r"[ -]", "_", _text(node).lower())


def _text(node: yaml.Node | None) -> str:
    if node is not None and not isinstance(node, yaml.ScalarNode):
        raise _fault(node, "one value belongs here; put it in quotes if it holds a colon or brackets")
    text = " ".join(node.value.split()) if node else ""
    return text[1:-1] if text[:1] + text[-1:] in ("“”", "‘’") else text


def _texts(node: yaml.Node | None) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, node.value if isinstance(node, yaml.SequenceNode) else [node])))


def _line(where: yaml.Node | yaml.Event) -> int:
    return int(where.start_mark.line) + 1 if where.start_mark else 1


def _fault(where: yaml.Node | yaml.Event, message: str) -> InputError:
    return InputError(f"line {_line(where)}: {message}")
