"""Seeded damage to a file, for the tests of parsers."""

import re

_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*"|-?[\d.]+|\w+|\[[^\[\]]*\]|\{[^{}]*\}')
_WORD = re.compile(rb"-?[\d.]+|\w+")
_VALUES = [
    b"null", b"true", b"[]", b"{}", b'""', b"0", b"-1", b"1e308", b"1e999", b"nan", b"NaN", b"2147483647", b"9" * 30,
    b"9" * 5000, b'"\\ud800"', b'"\\u0000"', b'"../x"', b"[[]]", b"[null]", b'["a"]', b"[1,2,3]", b"[" * 3000, b"\xff",
    b'"' + b"a" * 30000 + b'"', b"&#0;", b"&#xD83D;", b"&x;", b"<a:b/>", b"<!--x-->", "²٣".encode(), b"\n", b"\\",
    b"[[0,0],[2147483647,2147483647]]", b"[[-9,-9],[-1,-1]]", b'"[-9,-9][0,0]"', b'"[0,0][999999999,1]"',
]  # fmt: skip


def damaged(data, random):
    for _ in range(random.choice((1, 1, 2, 4))):
        at, kind = random.randrange(len(data) + 1), random.random()
        token = random.choice((_TOKEN, _WORD)).search(data, at)
        if kind < 0.7 and token:
            other = _TOKEN.search(data, random.randrange(len(data)))
            value = other[0] if other and kind < 0.15 else random.choice(_VALUES)
            data = data[: token.start()] + value + data[token.end() :]
        elif kind < 0.95:
            data = data[:at] + random.randbytes(random.randrange(3)) + data[at + random.randrange(3) :]
        else:
            data = data[:at]
    return data
