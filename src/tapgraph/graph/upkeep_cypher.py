"""The Cypher that changes or removes what is stored, and that checks it. Each query runs unchanged on both engines."""

from tapgraph.graph.cypher import columns
from tapgraph.graph.schema import LeftoversNode, StepNode

_EACH = "UNWIND $ids AS key"

KNOWN_STEPS = f"""
    {_EACH} MATCH (s:Step {{id: key}})-[:BEFORE]->(b:Screen)
    RETURN s.id AS id, b.id AS before,
        s.command AS command, s.note AS note, s.settled AS settled, s.effect AS effect, s.sequence AS sequence"""
ENDS_OF_STEPS = f"{_EACH} MATCH (s:Step {{id: key}})-[:AFTER]->(a:Screen) RETURN s.id AS id, a.id AS after"
STEPS_FROM_PAGES = f"""
    {_EACH} MATCH (:Cluster {{id: key}})<-[:MEMBER_OF]-(b:Screen)<-[:BEFORE]-(s:Step)<-[:HAS_STEP]-(r:Run)
    RETURN r.id AS run, b.id AS before, {columns("s", StepNode)}"""
STEPS_IN_RUNS = f"""
    {_EACH} MATCH (r:Run {{id: key}})-[:HAS_STEP]->(s:Step)-[:BEFORE]->(b:Screen)
    RETURN r.id AS run, b.id AS before, {columns("s", StepNode)}"""
STEP_TEXTS = """
    MATCH (r:Run)-[:HAS_STEP]->(s:Step) WHERE s.text <> '' OR s.note <> ''
    RETURN DISTINCT r.id AS run, s.text AS text, s.note AS note"""
RUNS_OF_SCREENS = [
    f"{_EACH} MATCH (:Screen {{id: key}})<-[:{end}]-(:Step)<-[:HAS_STEP]-(r:Run) RETURN DISTINCT r.id AS id"
    for end in ("BEFORE", "AFTER")
]
STEPS_OF_RUNS = f"{_EACH} MATCH (:Run {{id: key}})-[:HAS_STEP]->(s:Step) RETURN s.id AS id"
PAGES_BEFORE_STEPS = f"""
    {_EACH} MATCH (:Step {{id: key}})-[:BEFORE]->(:Screen)-[:MEMBER_OF]->(c:Cluster) RETURN DISTINCT c.id AS id"""
PAGES_LEADING_TO = """
    MATCH (a:Cluster)-[t:TRANSITION]->(b:Cluster) WHERE b.id IN $ids OR t.settles IN $ids RETURN DISTINCT a.id AS id"""
MEMBERS = f"{_EACH} MATCH (c:Cluster {{id: key}})<-[:MEMBER_OF]-(s:Screen) RETURN s.id AS id, c.id AS cluster"
SCREENS_OF_APP = "MATCH (s:Screen) WHERE s.app = $app RETURN s.id AS id"
FIRST_SEEN = [
    f"{_EACH} MATCH (n:Screen {{id: key}})<-[:{end}]-(s:Step) RETURN n.id AS id, min(s.sequence) AS first"
    for end in ("BEFORE", "AFTER")
]
ELEMENTS = f"{_EACH} MATCH (s:Screen {{id: key}}) RETURN s.id AS id, s.elements AS elements"
SCREEN_APPS = "MATCH (s:Screen) RETURN s.id AS id, s.app AS app, s.screenshot AS screenshot"
NAMED_SCREENS = [f"MATCH (:Step)-[:{end}]->(s:Screen) RETURN DISTINCT s.id AS id" for end in ("BEFORE", "AFTER")]
RUNS_IN_APP = [
    f"MATCH (r:Run)-[:HAS_STEP]->(:Step)-[:{end}]->(s:Screen) WHERE s.app = $app RETURN DISTINCT r.id AS id"
    for end in ("BEFORE", "AFTER")
]
LEFTOVERS = f"MATCH (l:Leftovers) RETURN {columns('l', LeftoversNode)}"
KNOWN_LEFTOVERS = f"{_EACH} MATCH (l:Leftovers {{id: key}}) RETURN l.id AS id"
ALIASES_OF = "MATCH (a:Alias) WHERE a.cluster IN $ids RETURN a.id AS id, a.cluster AS cluster"
SCREENSHOTS = "MATCH (s:Screen) WHERE s.screenshot <> '' RETURN DISTINCT s.screenshot AS digest"
ALL_MEMBERS = "MATCH (s:Screen)-[:MEMBER_OF]->(c:Cluster) RETURN s.id AS id, c.id AS cluster"
ALL_EXEMPLARS = "MATCH (c:Cluster)-[:EXEMPLAR]->(s:Screen) RETURN s.id AS id, c.id AS cluster"
ALL_TRANSITIONS = """
    MATCH (a:Cluster)-[t:TRANSITION]->(b:Cluster) RETURN t.id AS id, a.id AS source, b.id AS target, t.count AS total"""
SETTLED = "MATCH (s:Step) WHERE s.settled <> '' RETURN s.id AS id, s.settled AS settled"
UNSWEPT = "MATCH (m:Meta) RETURN m.unswept AS unswept"

SET_FORMAT = "MATCH (m:Meta) SET m.format = $format"
SET_UNSWEPT = "MATCH (m:Meta) SET m.unswept = $unswept"
SET_EFFECT = f"{_EACH} MATCH (s:Step {{id: key}}) SET s.effect = $effect"
SET_PAGE = "MATCH (c:Cluster {id: $id}) SET c.name = $name, c.category = $category, c.screen = $screen"
DELETE_TRANSITIONS = f"{_EACH} MATCH (:Cluster {{id: key}})-[t:TRANSITION]->(:Cluster) DELETE t"
EMPTY_PAGES = [
    f"{_EACH} MATCH (:Cluster {{id: key}})<-[m:MEMBER_OF]-(:Screen) DELETE m",
    f"{_EACH} MATCH (:Cluster {{id: key}})-[e:EXEMPLAR]->(:Screen) DELETE e",
    f"{_EACH} MATCH (:Cluster {{id: key}})-[:HAS_CONTROL]->(c:Control) DETACH DELETE c",
]


def delete(label: str) -> str:
    return f"{_EACH} MATCH (n:{label} {{id: key}}) DETACH DELETE n"
