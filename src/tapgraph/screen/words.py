"""The words of a text that can tell one page from another."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

_MAX_TEXT = 200
_QUOTED = re.compile(r"""["“„«「‘][^"“”«»「」‘’]*["”“»」’]|(?<!\w)'[^']*'(?!\w)""")
_LETTERS = r"(?:[^\W\d_]|[\u0900-\u0963\u0980-\u0e4e])+"  # with the vowel signs of Indic scripts and Thai
_WORD = re.compile(rf"{_LETTERS}(?:\d{_LETTERS})?")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")  # Thai, kana and Chinese
_DIGITS_AND_SPACE = re.compile(r"[\d\s]+")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLERS = word_set(
    "a an the to of in on at for from with by and or is are be it its this that these those you your do does will "
    "would can please sure want really like"
)
_DATES = word_set(
    "am pm mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday jan feb mar apr may "
    "jun jul aug sep oct nov dec january february march april june july august september october november "
    "december"
)
# What the buttons of any dialog or toolbar say in English.
STOCK = word_set("ok cancel yes no close done back up navigate more options open search settings menu save delete add")


def first_distinct[Item](items: Iterable[Item], count: int) -> list[Item]:
    """Empty ones do not count."""
    return list(islice(filter(None, dict.fromkeys(items)), count))


@lru_cache(maxsize=8192)
def plain_words(text: str) -> tuple[str, ...]:
    """In order and in lower case, without numbers, dates and quoted names, which change from visit to visit."""
    words = _WORD.findall(_QUOTED.sub(" ", text[:_MAX_TEXT]).lower())
    return tuple(word for word in words if word not in _DATES)


@lru_cache(maxsize=8192)
def key_words(text: str) -> tuple[str, ...]:
    """The plain words that carry meaning. A script without spaces gives its pairs of letters."""
    found = []
    for word in plain_words(text):
        if _UNSPACED.match(word):
            found += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word not in FILLERS:
            found.append(word)
    return tuple(found)


@lru_cache(maxsize=8192)
def phrase(text: str) -> str:
    """A label as one token. A number leaves only its punctuation, so that "50%" is unlike "1.5"."""
    if _WORD.search(text, 0, _MAX_TEXT):
        return "".join(plain_words(text))[:24]
    return _DIGITS_AND_SPACE.sub("", text[:_MAX_TEXT])[:1].strip(":")
