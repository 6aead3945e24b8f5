import re
from pathlib import Path

import pytest
from engines import ON_NEO4J, run_on_neo4j
from hypothesis import given
from hypothesis import strategies as st
from live_apps import serve
from shop_app import TOUR, ingest

import tapgraph
from tapgraph.errors import InputError
from tapgraph.graph.guard import FUNCTIONS, guarded
from tapgraph.graph.schema import EDGES, NODES

SCHEMA_PAGE = (Path(__file__).parents[2] / "docs/schema.md").read_text("utf-8")
DOCUMENTED = re.findall(r"```cypher\n(.*?)```", SCHEMA_PAGE, re.DOTALL)
SHAPES = [
    "MATCH (c:Cluster {name: 'cart'}) RETURN c, c.name, count( * ), {page: c} AS inside",
    "MATCH (s:Step {position: 0}) RETURN s ORDER BY s.id",
    "MATCH p = (:Cluster {name: 'home'})-[t:TRANSITION {build: '41'}]->(:Cluster {name: 'cart'}) RETURN p, t",
    "MATCH (:Cluster {name: 'login'})-[t:TRANSITION*2..2]->(:Cluster {name: 'orders'}) RETURN t",
    "MATCH (n) WHERE n.id = 'org.web' RETURN n.id AS set, sum(2) AS total, 1.5 AS part",
    "// CREATE\nRETURN 'it\\'s; \"DELETE\" // \\\\u0027 \\u00e9' AS text /* ; */, $list AS list;",
]


def filled(graph, tmp_path):
    ingest(graph, tmp_path, TOUR, build="41")
    return ingest(graph, tmp_path, "home, Cart, cart, Checkout, cart, Help, login", build="42")


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """The recordings, and what the embedded engine answers on them."""
    folder = tmp_path_factory.mktemp("cypher")
    with tapgraph.open(folder / "graph") as graph:
        filled(graph, folder)
        yield folder, [graph.cypher(query, {"list": [1, 2]}) for query in (*DOCUMENTED, *SHAPES)]


def test_the_documented_queries_find_something(answers):
    assert len(DOCUMENTED) == 10 and all(answers[1])


def test_nodes_relationships_and_paths_are_plain_json(answers):
    (page,), _, (path,), (hops,), (named,), (text,) = answers[1][-len(SHAPES) :]
    assert list(page) == ["c", "c.name", "count( * )", "inside"]
    assert (page["c"]["_label"], page["inside"]) == ("Cluster", {"page": page["c"]})
    assert [node["name"] for node in path["p"]["nodes"]] == ["home", "cart"]
    assert path["p"]["relationships"] == [path["t"]] and path["t"]["_type"] == "TRANSITION"
    assert [hop["label"] for hop in hops["t"]] == ["Sign in", "Orders"]
    assert named == {"set": "org.web", "total": 2, "part": 1.5}
    assert text == {"text": 'it\'s; "DELETE" // \\u0027 é', "list": [1, 2]}


@ON_NEO4J
def test_neo4j_gives_the_same_answers_and_none_of_other_peoples_nodes(answers, neo4j_location):
    folder, expected = answers
    run_on_neo4j(neo4j_location, "CREATE (:Cluster {name: 'cart', stranger: true})")
    try:
        with tapgraph.open(neo4j_location) as graph:
            for run, build in zip(sorted(folder.glob("run-*")), ("41", "42"), strict=True):
                graph.ingest(run, build=build)
            assert [graph.cypher(query, {"list": [1, 2]}) for query in (*DOCUMENTED, *SHAPES)] == expected
    finally:
        run_on_neo4j(neo4j_location, "MATCH (n:Cluster {stranger: true}) DELETE n")


def test_no_query_writes_or_touches_a_file_or_url(graph, tmp_path):
    ingest(graph, tmp_path, "home, Cart, cart")
    (file := tmp_path / "in.csv").write_text("a\n1\n")
    before, out = graph.stats(), tmp_path / "out.csv"
    with serve({"/a.csv": "a"}) as site:
        for query in (
            "CREATE (:App {id: 'x'})",
            "MATCH (n:Step) detach delete n",
            "MATCH (n:App) SET n.weights = '' RETURN n",
            "MATCH (n:App)/**/SET/**/n.weights = ''",
            "MATCH (n:App) // note\rSET n.weights = ''",
            "MATCH (n:App) \\u0053ET n.weights = ''",
            "MATCH (n:App) ſET n.weights = ''",
            "MATCH (n:App) WHERE 1=1SET n.weights = ''",
            "MATCH (n:App) WHERE n.id <> '\\\\' SET n.weights = '' //'",
            "MATCH (`a\\u0060) SET a.weights = '' //`) RETURN 1",
            "RETURN 1; CREATE (:App {id: 'x'})",
            "RETURN 1; CHECKPOINT",
            "RETURN 1 /* never closed",
            f"COPY (MATCH (n:App) RETURN n.id) TO '{out}'",
            f"EXPORT DATABASE '{out}'",
            f"LOAD FROM '{file}' RETURN *",
            f"WITH 1 AS a LOAD FROM '{file}' RETURN *",
            f"WITH 1 AS a LOAD CSV FROM '{site.url}/a.csv' AS line RETURN line",
            f"UNWIND [1] AS a CALL read_csv_serial('{file}') RETURN *",
            f"RETURN COUNT {{ LOAD CSV FROM '{site.url}/a.csv' AS line RETURN line }}",
            "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
            "RETURN `apoc.version` /**/ ()",
            "RETURN nextval('a')",
            "SHOW SETTINGS",
            "RETURN " + "(" * 50 + "1" + ")" * 50,
        ):
            with pytest.raises(InputError) as refusal:
                graph.cypher(query)
            assert "the query failed" not in str(refusal.value), query  # it never reached the engine
    assert (graph.stats(), site.asked, out.exists()) == (before, [], False)
    hidden = "MATCH (n:App) WHERE n.id <> '\\u0027 SET n.weights = 1 //' RETURN count(n) AS n"
    assert graph.cypher(hidden) == [{"n": 1}]


def test_limits_and_faults_are_one_line_errors(graph, tmp_path):
    ingest(graph, tmp_path, TOUR)
    slow = "MATCH (a:Step), (b:Step), (c:Step), (d:Step), (e:Step), (f:Step), (g:Step), (h:Step) "
    slow += "WHERE a.id + b.id + c.id + d.id + e.id + f.id + g.id = h.id + 'x' RETURN count(*)"
    for query, settings, message in (
        (slow, {"timeout": 0.3}, "time limit of 0.3 s"),
        ("UNWIND range(1, 4) AS n RETURN n", {"limit": 3}, "more than 3 rows"),
        ("MATCH (n RETURN n", {}, "the query failed"),
        ("RETURN $page", {}, r"needs \$page"),
        ("RETURN $n", {"parameters": {"n": 2**70}}, "64-bit"),
    ):
        with pytest.raises(InputError, match=message):
            graph.cypher(query, **settings)
    assert len(graph.cypher("UNWIND range(1, 3) AS n RETURN n", limit=3)) == 3


def test_the_command_takes_parameters_and_prints_a_list_of_objects(cli, answers):
    query = "MATCH (c:Cluster) WHERE c.name = $page RETURN c.name AS name, $n + 1 AS n"
    ran = cli("cypher", query, "-p", "page=cart", "-p", "n:=4", "--json", "--graph", answers[0] / "graph")
    assert ran.json == [{"name": "cart", "n": 5}]


@given(
    st.lists(st.sampled_from([*"'\"`\\;\n\r (.:1", "//", "/*", "*/", "u0027", "SET", "load", "a", "AS "]), max_size=14)
)
def test_what_the_engine_gets_can_be_read_in_only_one_way(parts):
    try:
        text = guarded("RETURN " + "".join(parts)).text
    except InputError:
        return
    assert "\\" not in text
    code = re.sub(r"'[^'\"`]*'|`[^`]*`", " ", text)
    assert not re.search(r"""['"`;]|//|/\*|\b(SET|load)\b""", code)


def test_the_schema_page_names_every_label_property_and_function():
    records = {**NODES, **{kind: record for kind, (*_, record) in EDGES.items()}}
    for name, record in records.items():
        (line,) = (line for line in SCHEMA_PAGE.splitlines() if re.match(rf"\| `(\(:\w+\)-\[:)?{name}\b", line))
        assert [field for field in (record.__struct_fields__ if record else ()) if f"`{field}`" not in line] == []
    assert set(re.findall(r"\w+", SCHEMA_PAGE.lower())) >= FUNCTIONS
