import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapgraph.errors import InputError
from tapgraph.screen.written.sanitise import sanitise

SIZE = (360, 640)
OUTSIDE = "outside.invalid"
PIECES = [
    f'<script src="//{OUTSIDE}/a.js">alert(1)</script>',
    f'<img src="http://{OUTSIDE}/a.png" srcset="//{OUTSIDE}/b.png" onerror="alert(1)">',
    f'<a href="javascript:alert(1)" ping="//{OUTSIDE}" onclick="alert(1)">Link</a>',
    f'<iframe src="file://{OUTSIDE}/a" srcdoc="&lt;script>alert(1)"></iframe><embed src="//{OUTSIDE}">',
    f'<link rel="stylesheet" href="//{OUTSIDE}"><base href="//{OUTSIDE}">',
    f'<meta http-equiv="refresh" content="0;//{OUTSIDE}">',
    f'<form action="//{OUTSIDE}"><input type="image" src="//{OUTSIDE}" formaction="//{OUTSIDE}"></form>',
    f'<style>@import "//{OUTSIDE}"; @font-face{{src:url(//{OUTSIDE})}} p{{background:u\\72l(//{OUTSIDE})}}</style>',
    f'<style>@media all{{p{{background:image-set("//{OUTSIDE}" 1x)}}}}</style>',
    '<style>p{content:"\\3c/style>\\3cimg src=x>"}</style>',
    f"<p style=\"background:URL( '//{OUTSIDE}' );color:red\">Text</p>",
    f'<svg onload="alert(1)"><use href="//{OUTSIDE}"/><rect fill="url(//{OUTSIDE})"/><script>alert(1)</script></svg>',
    f'<video src="//{OUTSIDE}"></video><table background="//{OUTSIDE}"></table>',
    "<div>",
    "</div>",
    "<svg>",
    "</body>",
]


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.text(max_size=20))
def test_nothing_that_runs_or_loads_is_left(pieces, text):
    page = sanitise(f'<html><body onload="alert(1)" style="cursor:url(//{OUTSIDE})">{"".join(pieces)}{text}', SIZE)
    assert OUTSIDE not in page.html
    assert "alert" not in page.html
    document = lxml.html.document_fromstring(page.html)
    assert all(source.startswith("data:image/gif") for source in document.xpath("//@src"))
    assert "default-src 'none'" in document.xpath("//meta/@content")[0]


def test_what_a_page_looks_like_is_kept():
    html = sanitise(
        '<style>ul > li{height:50vh}</style><ul><li style="color:red">a &lt; b</li></ul><input type=password value=pw1>'
        '<svg viewBox="0 0 1 1"><linearGradient id="g"/><rect fill="url(#g)"/></svg>',
        SIZE,
    ).html
    kept = ("ul > li{height:320px}", 'style="color:red"', "a &lt; b", "viewBox", "<linearGradient", 'fill="url(#g)"')
    assert [part for part in kept if part not in html] == []
    assert "pw1" not in html


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("I cannot do that.", "no HTML"),
        ("<div>" * 150, "nested deeper"),
        ("<div>" + "<br>" * 6000, "5,000 nodes"),
        ("<div>" + "x" * 500_000, "longer than"),
        ("<style>p{width:" + "(" * 5000 + "}</style>", "CSS is nested"),
    ],
    ids=range(5),
)
def test_limits(reply, problem):
    with pytest.raises(InputError, match=problem):
        sanitise(reply, SIZE)
