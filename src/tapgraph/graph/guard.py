"""Lets through only Cypher that reads the graph. A read-only engine would still read and write files and URLs.

The engine never sees the user's own text, but one that is rebuilt from its tokens: with no comments, no escapes and
no quotes inside quotes. So no difference between our reading and the engine's can hide a clause.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tapgraph.errors import InputError, did_you_mean
from tapgraph.graph.schema import NODES

MAX_QUERY_CHARACTERS = 100_000
_MAX_NESTING = 40

_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>//[^\r\n]* | /\*.*?\*/)
      | (?P<string>'(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*") | (?P<quoted>`[^`\\\x00-\x1f]+`)
      | (?P<parameter>\$[^\W\d]\w*) | (?P<number>\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)) | (?P<word>[^\W\d]\w*)
      | (?P<sign>\.\. | (?!/\*)[-+*/%^=<>~!&|.,:;()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"'}
_OPENERS = frozenset(("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN"))
_REFUSED = frozenset((
    "CREATE", "INSERT", "MERGE", "SET", "DELETE", "DETACH", "NODETACH", "REMOVE", "FOREACH", "DROP", "ALTER", "LOAD",
    "COPY", "CALL", "USE", "SHOW", "TERMINATE", "EXPORT", "IMPORT", "INSTALL", "ATTACH",
))  # fmt: skip
_BEFORE_A_BRACKET = _OPENERS | frozenset((
    "WHERE", "AND", "OR", "XOR", "NOT", "IN", "BY", "DISTINCT", "CASE", "WHEN", "THEN", "ELSE", "CONTAINS", "SKIP",
    "LIMIT", "SHORTEST",
))  # fmt: skip
# Plug-ins add functions that read files and URLs, or run more Cypher, so only these plain ones are called.
FUNCTIONS = frozenset((
    "count", "sum", "avg", "min", "max", "collect", "stdev", "percentilecont", "percentiledisc",
    "size", "length", "nodes", "relationships", "rels", "label", "labels", "type", "keys", "properties", "id",
    "elementid", "startnode", "endnode", "shortestpath", "allshortestpaths",
    "coalesce", "nullif", "head", "last", "tail", "range", "reverse", "reduce", "isempty", "exists",
    "all", "any", "none", "single", "cast", "tostring", "tointeger", "tofloat", "toboolean",
    "tolower", "toupper", "lower", "upper", "trim", "ltrim", "rtrim", "left", "right", "substring", "replace", "split",
    "concat", "contains", "starts_with", "ends_with", "regexp_matches", "list_contains", "list_sort", "list_distinct",
    "abs", "ceil", "floor", "round", "sign", "sqrt", "exp", "log", "log10", "rand",
))  # fmt: skip


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def keyword(self) -> str:
        return unicodedata.normalize("NFKC", self.text).upper() if self.kind == "word" else ""


class Guarded(NamedTuple):
    text: str
    strings: dict[str, str]  # more parameters, which stand in for the strings that held quotes or escapes
    parameters: frozenset[str]  # those that the user must give
    columns: list[str]  # the engines name a column with no AS differently, so we name it; empty for RETURN *


_NOTHING = _Token("", "", 0, 0)


def guarded(query: str, *, label_prefix: str = "") -> Guarded:
    """Raises InputError unless this is one statement that only reads."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters; pass data as parameters")
    tokens = list(_tokens(query := query.removeprefix("\ufeff")))
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    if not tokens or tokens[0].keyword not in _OPENERS:
        raise InputError("a query can only read the graph; start it with MATCH, WITH, UNWIND or RETURN")
    parts, strings, depth = [], dict[str, str](), 0
    for before, token, after in zip([_NOTHING, *tokens], tokens, [*tokens[1:], _NOTHING], strict=False):
        text = token.text
        depth += _nesting(token) + (token.keyword == "CASE") - (token.keyword == "END" and before.text != ".")
        if depth > _MAX_NESTING:
            raise InputError(f"the query is nested more than {_MAX_NESTING} deep; split it with WITH")
        if text == ";":
            raise InputError("only one statement can be run at a time; remove the ';' and what follows it")
        if token.kind == "string":
            text = _string(text, strings)
        elif token.keyword in _REFUSED:
            if before.text not in (".", ":") and before.keyword != "AS" and after.text != ":":
                raise InputError(
                    f"{token.keyword} is not allowed, as a query can only read the graph; "
                    f"if it is a name, write it as `{text}`"
                )
            text = f"`{text}`"
        if token.kind in ("word", "quoted") and after.text == "(":
            _require_plain_function(before, token)
        if before.text in (":", "|", "&", "!") and token.kind != "string" and token.text.strip("`") in NODES:
            text = f"`{label_prefix}{token.text.strip('`')}`"
        parts += [" " * (before.end < token.start), text]
    given = frozenset(token.text[1:] for token in tokens if token.kind == "parameter")
    return Guarded("".join(parts).strip(), strings, given, _columns(query, tokens))


def _tokens(query: str) -> Iterator[_Token]:
    at = 0
    while at < len(query):
        if not (found := _TOKEN.match(query, at)):
            fix = "close the quote or comment" if query[at] in "'\"`/" else "use plain quotes around text"
            raise InputError(f"the query cannot be read from {query[at : at + 20]!r} on; {fix}")
        if found.lastgroup not in ("space", "comment"):
            yield _Token(found.lastgroup or "", found[0], *found.span())
        at = found.end()


def _nesting(token: _Token) -> int:
    return (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))


def _string(literal: str, strings: dict[str, str]) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[0])

    try:  # joins the halves of a surrogate pair
        value = _ESCAPE.sub(unescaped, literal[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise InputError("a string in the query is not valid Unicode; correct its \\u escapes") from None
    if value.isprintable() and not set(value) & set("'\"`\\"):
        return f"'{value}'"
    strings[name := f"tapgraph_string_{len(strings)}"] = value
    return f" ${name} "


def _require_plain_function(before: _Token, token: _Token) -> None:
    name = token.text.lower()
    if before.text == ".":
        raise InputError(f"{token.text}() is a plug-in's function, which could reach outside the graph; remove it")
    if name not in FUNCTIONS and token.keyword not in _BEFORE_A_BRACKET:
        hint = did_you_mean(name, FUNCTIONS) or "; docs/schema.md lists those that are"
        raise InputError(f"the function {token.text}() is not allowed{hint}")


def _columns(query: str, tokens: list[_Token]) -> list[str]:
    items: list[list[_Token]] = []
    depth = 0
    for before, token in zip([_NOTHING, *tokens], tokens, strict=False):
        keyword = token.keyword if depth == 0 and before.text != "." and before.keyword != "AS" else ""
        if not items:
            items = [[]] if keyword == "RETURN" else []
        elif keyword in ("ORDER", "SKIP", "OFFSET", "LIMIT", "UNION"):
            break
        elif depth == 0 and token.text == ",":
            items.append([])
        elif keyword != "DISTINCT" or items[-1]:
            items[-1].append(token)
        depth += _nesting(token)
    if not all(items) or any(item[-1].text == "*" for item in items):
        return []
    return [
        item[-1].text.strip("`") if len(item) == 1 or item[-2].keyword == "AS" else query[item[0].start : item[-1].end]
        for item in items
    ]
