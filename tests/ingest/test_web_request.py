"""How a request is classified, without a browser."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tapgraph.ingest.recorders.graphql import list_operations
from tapgraph.ingest.recorders.removal_link import may_remove_item
from tapgraph.ingest.recorders.sign_in import Form, FormField, SignInMatcher
from tapgraph.ingest.recorders.web_request import WEBSOCKET, WebRequest, redact_urls

ORIGIN = "http://127.0.0.1"
QUERY_AND_MUTATION = "query A { a } mutation B { b }"


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ({"query": "{ notes { id } }"}, True),
        ({"query": 'query Q($a: In = {b: "} mutation {"}) @live { a ...F } fragment F on T { mutation }'}, True),
        ({"query": '# mutation\nquery { a(text: """ \\""" } mutation { """, empty: "") }'}, True),
        ({"query": QUERY_AND_MUTATION, "operationName": "A"}, True),
        ({"query": QUERY_AND_MUTATION, "operationName": "B"}, False),
        ({"query": QUERY_AND_MUTATION}, False),
        ({"query": "# query\r,mutation{a}"}, False),
        ([{"query": "{ a }"}, {"query": "mutation { b }"}], False),
        ([], False),
        ({"id": "17", "variables": {}}, False),
        ({"query": "DROP TABLE notes"}, False),
        ({"query": '{"match": "all"}', "save": True}, False),
        ({"query": "{ a"}, False),
    ],
)
def test_only_graphql_queries_are_reads(payload, expected):
    assert WebRequest("POST", f"{ORIGIN}/graphql", json.dumps(payload)).is_read == expected


@settings(derandomize=True)
@given(st.text(), st.text())
def test_no_string_or_comment_hides_a_mutation(string, comment):
    comment = comment.replace("\n", "").replace("\r", "")
    document = f"query A {{ a(text: {json.dumps(string)}) }} #{comment}\nmutation B {{ b }}"
    assert list_operations(document) == [("query", "A"), ("mutation", "B")]


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*'{}()[]"#\\\n ', '"""', "query", "mutation", "fragment"]) | st.text(max_size=3)))
def test_any_body_is_classified(parts):
    text = "".join(parts)
    for method, body in [("POST", text), (WEBSOCKET, text), ("POST", json.dumps({"query": text}))]:
        request = WebRequest(method, ORIGIN, body)
        assert {request.is_read, request.is_destructive, request.contains_text("a")} <= {True, False}


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (WebRequest("GET", f"{ORIGIN}/?query=mutation%7Ba%7D"), False),
        (WebRequest("GET", f"{ORIGIN}/?query=mutation"), True),
        (WebRequest("GET", ORIGIN, headers={"x-http-method-override": "patch"}), False),
        (WebRequest("POST", ORIGIN, "_method=GET"), False),
        (WebRequest("POST", f"{ORIGIN}/?_method=PUT", '{"query": "{ a }"}'), False),
        (WebRequest("POST", ORIGIN, "{ a }", {"content-type": "application/graphql"}), True),
        (WebRequest("POST", ORIGIN, None), False),
        (WebRequest(WEBSOCKET, ORIGIN, '{"type": "ping"}'), True),
        (WebRequest(WEBSOCKET, ORIGIN, '{"type": "subscribe", "payload": {"query": "{ a }"}}'), True),
        (WebRequest(WEBSOCKET, ORIGIN, '{"type": "subscribe", "payload": {"query": "mutation { a }"}}'), False),
        (WebRequest(WEBSOCKET, ORIGIN, '42["star"]'), False),
    ],
)
def test_overrides_and_messages(request_, expected):
    assert request_.is_read == expected


DESTRUCTIVE_PATHS = ["/logout", "/notes/7/delete/", "/deleteNote.php", "/?action=trash", "/?remove=7", "/jobs/7/cancel"]
DESTRUCTIVE_PATHS += ["/approve/5", "/archive?id=3", "/delete-all-my-old-notes"]
HARMLESS_PATHS = ["/post/7", "/archive/2020", "/how-to-delete-a-note", "/?q=delete", "/icons/delete.svg", "/deleted"]
DESTRUCTIVE_PATHS += [
    "/item.php?del=3",
    "/?page=2&delId=2020",
    "/?archive=true",
    "/cart?add=3",
    "/?DEL[]=a1b2c3d4-e5f6",
]
HARMLESS_PATHS += ["/?del=0", "/?archive=false", "/?archive=2020", "/?block_id=3", "/?showArchive=1", "/?DELTA=3"]
HARMLESS_PATHS += ["/?address=3", "/?like=shoes", "/?page=3"]


@pytest.mark.parametrize("path", DESTRUCTIVE_PATHS + HARMLESS_PATHS)
def test_destructive_urls(path):
    assert WebRequest("GET", ORIGIN + path).is_destructive == (path in DESTRUCTIVE_PATHS)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/item.php?d=3", True),
        ("/items/7/x", True),
        ("/i/0b7e4c1a-55aa-4bcd-8def-0123456789ab", True),
        ("/items/7", False),
        ("/items/7/edit?tag=5", False),
        ("/list?group=4&page=2", False),
        ("/other/page/2?per_page=20", False),
        ("/v2/home", False),
    ],
)
def test_removal_links(path, expected):
    history_urls = [f"{ORIGIN}/list?group=4", f"{ORIGIN}/items/7/edit?tag=5&size=9"]
    assert may_remove_item(ORIGIN + path, history_urls) == expected


def test_urls_are_redacted():
    text = 'to "http://ada:p@ss@127.0.0.1:80/reset/a1b2c3d4e5/7;sid=x/edit?token=t#key" failed'
    assert redact_urls(text) == 'to "http://127.0.0.1:80/reset/*/*/edit" failed'


USER, PASSWORD = FormField("ada", False, False), FormField("s3cret", True, False)


@pytest.mark.parametrize(
    ("label", "title", "fields", "path", "body", "expected"),
    [
        ("Sign in", "", (USER, PASSWORD), "/", "user=ada&hash=9f", True),
        ("Sign in", "", (USER, PASSWORD), "/oauth/token", "", True),
        ("Sign in", "", (USER, PASSWORD), "/newsletter", "user=ada", False),
        ("Sign in", "", (USER, FormField("sample", True, False)), "/login", "user=ada", False),
        ("Next", "Sign in", (USER,), "/", "user=ada", True),
        ("Next", "Talks", (USER,), "/sessions", "speaker=ada", False),
        ("Sign up", "Sign in", (USER, PASSWORD), "/", "pw=s3cret", False),
        ("Go", "", (USER, PASSWORD), "/auth/register", "pw=s3cret", False),
        ("Go", "", (USER, FormField("s3cret", True, True)), "/", "pw=s3cret", False),
        ("Go", "", (PASSWORD, PASSWORD), "/", "old=s3cret&new=s3cret", False),
        ("Go", "Delete account", (PASSWORD,), "/", "pw=s3cret", False),
        ("Go", "", (USER, PASSWORD), "/graphql", '{"query": "mutation { logIn(pw: \\"s3cret\\") }"}', True),
        ("Go", "", (USER, PASSWORD), "/graphql", '{"query": "mutation { signUp(pw: \\"s3cret\\") }"}', False),
    ],
)
def test_sign_in_requests(label, title, fields, path, body, expected):
    request, form = WebRequest("POST", ORIGIN + path, body), Form(label, title, fields)
    assert SignInMatcher().match_request(request, form, {"ada", "s3cret"}) == expected
