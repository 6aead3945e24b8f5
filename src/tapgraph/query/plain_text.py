"""Text from recordings stays text: in a terminal, in XML, and in CSV that a spreadsheet opens."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_JOINERS = "\u200c\u200d"  # Persian words and many emoji are spelled with them


def csv_text(rows: Sequence[Mapping[str, Any]], columns: Iterable[str] = ()) -> str:
    """`columns` gives a header even if there are no rows."""
    text, names = io.StringIO(), list(columns or (rows[0] if rows else ()))
    lines: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)] if names else []
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def printable(value: object) -> str:
    """On one line, and without the control characters with which an app's text could drive a terminal."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() or c in _JOINERS else " " for c in text)


def flat(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(flat, value))
    return "" if value is None else json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


def _cell(value: object) -> object:
    cell = value if isinstance(value, int | float) else flat(value).replace("\r", " ")
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
