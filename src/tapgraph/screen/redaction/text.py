"""Masks secrets in text: those that are known, and those that have the form of one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from tapgraph.actions import Action, Answer, Open, Type
from tapgraph.limits import MAX_TYPED_CHARACTERS
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.hierarchy.secret_words import CODE_WORDS, PASSWORD_WORDS, names_code, names_secret

MIN_LENGTH_IN_TEXT = 4  # a shorter secret is also a count or a house number, so it must be a field's whole text
_MIN_DISTINCTIVE_LENGTH = 6
_MIN_PASSPHRASE_LENGTH = 16
_MAX_UNINDEXED_SECRETS = 32
_GRAM_LENGTH = 4
_SEPARATOR = r"[ \u00a0\u2009\u202f-]"
_LOOKALIKES = str.maketrans("oil|zs", "011125", " \u00a0\u2009\u202f-")

_CARD_CANDIDATE = re.compile(
    rf"(?<![0-9])(?=(?P<number>[2-6][0-9]{{3}}(?P<gap>{_SEPARATOR}?)"
    r"(?:(?:[0-9]{4}(?P=gap)){2}[0-9]{4}|[0-9]{6}(?P=gap)[0-9]{4,5}(?![0-9])))"
    r"(?P<extension>(?P=gap)[0-9]{1,3})?(?![0-9]))"
)
# The lengths and leading digits of Visa, Mastercard, Mir, JCB, Discover, UnionPay, American Express and Diners Club.
_CARD_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[045])\d{14}|62\d{14,17}|3[47]\d{13}|3[068]\d{12}")
_URL_PARAMETER = re.compile(r"[?&#;](?P<name>[\w.\[\]-]{1,60})=(?P<value>[^\s&#;\"'<>()，。]*[^\s&#;\"'<>()，。.,])")
_SECRET_PARAMETER = re.compile(r"token|secret|passw(or)?d|signature|credential|api[_-]?key|sess(ion)?_?id|jwt|otp")
_AMBIGUOUS_PARAMETER = re.compile(r".*(?:code|key)|(?:.*[_.-])?(?:sig|sid|session|auth|ticket|pwd|pin|hmac)")
_GENERATED_VALUE = re.compile(r"[0-9]{6,8}|(?=.*[0-9]).{10,}|.{16,}")
_RANDOM_VALUE = re.compile(r"(?=(?:.*?[0-9]){2})(?=(?:.*?[a-z][A-Z0-9]){3})[\w-]{20,}", re.ASCII)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:(?P<value>[^\s/]{1,200})@")
_URL_PATH_TOKEN = re.compile(
    r"/(?:[a-z]{1,20}[_-])?(?:reset|verify|confirm|activate|invite|magic|token|unsubscribe)[a-z_-]{0,20}"
    r"(?:/[\w-]{1,12})?/(?P<value>(?![a-z-]*+\d{0,4}(?![\w-]))[\w-]{16,})",
    re.ASCII,
)
_JSON_WEB_TOKEN = re.compile(r"(?<![\w-])(?P<value>eyJ[\w-]{6,}+\.[\w-]{6,}+\.[\w-]*)", re.ASCII)
_API_KEY = re.compile(
    r"(?<![\w-])(?P<value>(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|hf_|npm_|AIza|AKIA)"
    r"(?=[\w-]{0,40}[0-9])[\w-]{16,})",
    re.ASCII,
)

_STATED = re.compile(
    rf"(?P<word>{PASSWORD_WORDS}|{CODE_WORDS})(?P<link>\s?(?:[:=：是为]|is\b)[:：]?\s?|\s|(?=[“‘0-9]))"
    r"(?:[\"'“‘](?P<quoted>[^\"'”’\n]{1,100})[\"'”’]|(?P<bare>[!#-&(-+\--:<-~]{0,100}[!#-&(-+/-9<-~]))",
    re.IGNORECASE,
)
_STATEMENT_LINK = re.compile(r"(?:[:=：是为]|\bis)\s?[\"'“‘]?[!-~]{0,40}?[0-9]| is your ")
_CODE_FIRST = re.compile(r"(?<![0-9])(?P<value>[0-9]{4,8}) is your [\w -]{0,40}?(?:code|OTP|PIN)\b")
_SIX_DIGITS = re.compile(r"(?<![0-9*•+#.,/])(?<![0-9][ -])(?P<value>[0-9]{3}[ -]?[0-9]{3})(?![ .,/-]?[0-9])")
_CODE_PURPOSE = re.compile(r"(?i)\bto (?:sign|log) ?in\b|\bto verify\b|\bis your .{0,40}code|\byour code\b")
_LENGTH_RANGE = re.compile(r"\d{1,2}[-~]\d{1,3}")  # as in "Password: 8-20 characters"

Span = tuple[int, int]


def is_distinctive(secret: str) -> bool:
    """Whether `secret` is unlikely to occur by chance: it is long, or it mixes letters with digits or symbols."""
    is_plain = secret.isdigit() or secret.replace(" ", "").isalpha()
    return len(secret) >= (_MIN_PASSPHRASE_LENGTH if is_plain else _MIN_DISTINCTIVE_LENGTH)


def mask_text(text: str, secrets: Collection[str]) -> str:
    """Masks each of `secrets` in `text`, and each card number, URL token and API key.

    >>> mask_text("Open https://example.com/?token=abc&page=2", [])
    'Open https://example.com/?token=••••••••&page=2'
    """
    spans = [*_find_card_numbers(text), *_find_tokens(text)]
    if secrets and text:
        spans += (match.span() for match in _compile_secrets(select_secrets(text, secrets)).finditer(text))
    return _mask_spans(text, spans)


def mask_input_text(text: str, secrets: Collection[str]) -> str:
    """Like `mask_text`, for what was typed or what a field holds. A very short secret must be the whole text."""
    if text.strip() and (text in secrets or text.strip() in secrets):
        return PASSWORD_MASK
    return mask_text(text, _drop_short(frozenset(secrets)))


def mask_displayed_text(text: str, secrets: Collection[str]) -> str:
    """Like `mask_text`, for an app's own text. It also masks a stated secret, as in `Your code is 482913`."""
    secrets = _drop_short(frozenset(secrets))
    if secrets and text.strip() not in secrets and not ("code" in text.lower() or names_secret(text)):
        secrets = _drop_short_numbers(secrets)  # the PIN 2024 is also a year
    text = mask_text(text, secrets)
    if _SIX_DIGITS.search(text) and (names_code(text) or _CODE_PURPOSE.search(text)):
        text = _mask_spans(text, list(_find_values(_SIX_DIGITS, text)))
    if not _STATEMENT_LINK.search(text):
        return text
    stated = (match for match in _STATED.finditer(text) if match["link"].strip() and _has_code_value(match))
    return _mask_spans(text, [*map(_get_value_span, stated), *_find_values(_CODE_FIRST, text)])


def mask_prose(text: str, secrets: Collection[str]) -> str:
    """Like `mask_text`, for a note or an instruction. It also masks each secret that the text states as one.

    >>> mask_prose("Sign in as ada, password: hunter2.", [])
    'Sign in as ada, password: ••••••••.'
    """
    text = mask_text(text, secrets)[:MAX_TYPED_CHARACTERS]
    return _mask_spans(text, list(_find_stated_spans(text)))


def mask_action(action: Action, secrets: Collection[str]) -> Action:
    """Masks the text that `action` types or answers, or the URL that it opens."""
    if isinstance(action, Open) and (app := mask_text(action.app, ())) != action.app:
        return Open(app[:MAX_TYPED_CHARACTERS])
    if not isinstance(action, Type | Answer):
        return action
    text = (mask_input_text if isinstance(action, Type) else mask_text)(action.text, secrets)
    # A mask can be longer than what it hides, and an action's text has a limit.
    return action if text == action.text else replace(action, text=text[:MAX_TYPED_CHARACTERS])


def is_stated_secret(text: str, prose: str) -> bool:
    """Whether `prose` gives `text` as a password or a code."""
    return any(prose[start:end] == text.strip() for start, end in _find_stated_spans(prose))


def find_masked_values(masked: str, clear: str) -> list[str] | None:
    """Returns the parts of `clear` that the masks in `masked` stand for, or None if the texts differ otherwise."""
    first, *rest = masked.split(PASSWORD_MASK)
    if not rest:
        return [] if masked == clear else None
    if not clear.startswith(first) or not clear.endswith(rest[-1]):
        return None
    values, start, end = [], len(first), len(clear) - len(rest[-1])
    for literal in rest[:-1]:
        if (index := clear.find(literal, start + 1, end)) < 0:
            return None
        values.append(clear[start:index])
        start = index + len(literal)
    return [*values, clear[start:end]] if start < end else None


def fold_lookalikes(text: str) -> str:
    """Removes the differences that OCR and number formatting introduce: case, spacing, and `O` against `0`."""
    return text.lower().translate(_LOOKALIKES)


def select_secrets(text: str, secrets: Collection[str]) -> frozenset[str]:
    """Returns those of `secrets` that may occur in `text`, in a time that does not grow with their number."""
    if len(secrets) <= _MAX_UNINDEXED_SECRETS:
        return frozenset(secrets)
    index, folded = _index_secrets(frozenset(secrets)), fold_lookalikes(text)
    grams = {"", *(folded[start : start + _GRAM_LENGTH] for start in range(len(folded)))}
    return frozenset(secret for gram in grams & index.keys() for secret in index[gram])


@lru_cache(maxsize=16)
def _index_secrets(secrets: frozenset[str]) -> dict[str, list[str]]:
    """Indexes each secret by its first and its last characters. A shorter one is under the empty key."""
    index = defaultdict(list)
    for secret in secrets:
        folded = fold_lookalikes(secret.strip())
        for gram in {folded[:_GRAM_LENGTH], folded[-_GRAM_LENGTH:]} if len(folded) >= _GRAM_LENGTH else {""}:
            index[gram].append(secret)
    return dict(index)


@lru_cache(maxsize=16)
def _drop_short(secrets: frozenset[str]) -> frozenset[str]:
    return frozenset(secret for secret in secrets if len(secret) >= MIN_LENGTH_IN_TEXT)


@lru_cache(maxsize=16)
def _drop_short_numbers(secrets: frozenset[str]) -> frozenset[str]:
    return frozenset(secret for secret in secrets if len(secret) >= _MIN_DISTINCTIVE_LENGTH or not secret.isdigit())


@lru_cache(maxsize=256)
def _compile_secrets(secrets: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted({secret.strip() for secret in secrets} - {""}, key=lambda secret: (-len(secret), secret))
    return re.compile("|".join(map(_build_secret_pattern, longest_first)) or "(?!)", re.ASCII)


def _build_secret_pattern(secret: str) -> str:
    if (digits := re.sub(_SEPARATOR, "", secret)).isdecimal():  # apps regroup the digits of a code or a card number
        gap = f"{_SEPARATOR}?" if len(digits) >= _MIN_DISTINCTIVE_LENGTH or digits != secret else ""
        return rf"(?<!\d){gap.join(digits)}(?!\d)"
    return re.escape(secret) if is_distinctive(secret) else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"


def _mask_spans(text: str, spans: list[Span]) -> str:
    parts, end = list[str](), 0
    for start, stop in sorted(spans):
        if start >= end:
            parts += (text[end:start], PASSWORD_MASK)
        end = max(end, stop)
    return "".join([*parts, text[end:]]) if parts else text


def _find_card_numbers(text: str) -> Iterator[Span]:
    end = 0
    for match in _CARD_CANDIDATE.finditer(text):
        number, extension = match["number"], match["extension"] or ""
        # Digits after a gap may be a part of the number, or the next value, such as an expiry date.
        for candidate in (number + extension, *([number] if match["gap"] else [])):
            if match.start() >= end and _is_card_number(re.sub(r"\D", "", candidate)):
                yield match.start(), (end := match.start() + len(candidate))


def _is_card_number(digits: str) -> bool:
    """Whether `digits` have an issuer's prefix and length, and pass the Luhn check."""
    products = (int(digit) * (1 + index % 2) for index, digit in enumerate(reversed(digits)))
    return bool(_CARD_ISSUER.fullmatch(digits)) and sum(sum(divmod(product, 10)) for product in products) % 10 == 0


def _find_tokens(text: str) -> Iterator[Span]:
    if "=" in text:
        start = 0
        while match := _URL_PARAMETER.search(text, start):
            if _is_secret_parameter(match["name"].lower(), match["value"]):
                yield match.span("value")
            start = match.end()
    if "/" in text:
        yield from _find_values(_URL_PASSWORD, text)
        yield from _find_values(_URL_PATH_TOKEN, text)
    if len(text) > _MIN_PASSPHRASE_LENGTH:
        yield from _find_values(_API_KEY, text)
    if "eyJ" in text:
        yield from _find_values(_JSON_WEB_TOKEN, text)


def _is_secret_parameter(name: str, value: str) -> bool:
    """`?code=US` and `?key=price` are no tokens, so an ambiguous name needs a value that looks generated."""
    is_nested = _SECRET_PARAMETER.search(value.lower()) and re.search(r"=|%3[dD]", value)  # as in ?next=URL
    is_generated = _AMBIGUOUS_PARAMETER.fullmatch(name) and _GENERATED_VALUE.fullmatch(value)
    return bool(_SECRET_PARAMETER.search(name) or is_nested or is_generated or _RANDOM_VALUE.fullmatch(value[:100]))


def _find_values(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    return (match.span("value") for match in pattern.finditer(text))


def _find_stated_spans(prose: str) -> Iterator[Span]:
    """Only a digit marks a secret in "the password is x" and in "pin 'x'"."""
    for match in _STATED.finditer(prose, endpos=MAX_TYPED_CHARACTERS):
        is_announced = match["link"].strip() in (":", "=", "：") or (match["quoted"] and match["word"] != "pin")
        if is_announced or _has_code_value(match):
            yield _get_value_span(match)


def _get_value_span(match: re.Match[str]) -> Span:
    return match.span("quoted" if match["quoted"] else "bare")


def _has_code_value(match: re.Match[str]) -> bool:
    value = match["quoted"] or match["bare"]
    is_long_enough = len(value) >= MIN_LENGTH_IN_TEXT or (len(value) == 3 and value.isdigit())
    is_part_of_word = not match["link"] and match["word"].isascii() and not match["quoted"]  # as in "password123"
    return (
        is_long_enough and any(map(str.isdigit, value)) and not _LENGTH_RANGE.fullmatch(value) and not is_part_of_word
    )
