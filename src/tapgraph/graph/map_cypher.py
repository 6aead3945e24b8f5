"""The Cypher behind the map, its listings and its reports. Each query runs unchanged on both engines."""

from tapgraph.graph.cypher import columns
from tapgraph.graph.schema import TransitionEdge

_OF_APP = "MATCH (:App {id: $app})<-[:OF_APP]-(c:Cluster)"
_TRANSITION = f"""
    RETURN a.id AS source, b.id AS target, {columns("t", TransitionEdge)} ORDER BY t.first"""

TRANSITIONS_FROM_APP = f"MATCH (:App {{id: $app}})<-[:OF_APP]-(a:Cluster)-[t:TRANSITION]->(b:Cluster) {_TRANSITION}"
TRANSITIONS_INTO_APP = f"""
    MATCH (:App {{id: $app}})<-[:OF_APP]-(b:Cluster)<-[t:TRANSITION]-(a:Cluster) WHERE a.app <> $app {_TRANSITION}"""
KILLS = """
    MATCH (r:Run)-[:HAS_STEP]->(s:Step) WHERE r.app = $app AND s.action = 'close'
    RETURN r.id AS run, r.build AS build, s.position AS position, s.command AS command"""
STEP_STARTS = """
    UNWIND $ids AS key MATCH (s:Step {id: key})-[:BEFORE]->(b:Screen)
    RETURN s.id AS id, s.action AS action, s.settled AS settled, b.id AS before"""
STEPS_IN_APP = f"""
    {_OF_APP}<-[:MEMBER_OF]-(b:Screen)<-[:BEFORE]-(s:Step)<-[:HAS_STEP]-(r:Run)
    RETURN r.id AS run, r.build AS build, s.position AS position, c.id AS page, b.id AS screen"""
# A step may end on its own screen, and Neo4j uses an edge only once in a MATCH, so there are two.
# With a WITH between them, LadybugDB would scan every step.
ATTEMPTS_FROM_PAGE = """
    MATCH (:Cluster {id: $id})<-[:MEMBER_OF]-(b:Screen)<-[:BEFORE]-(s:Step)-[:AFTER]->(a:Screen)
    MATCH (a)-[:MEMBER_OF]->(c:Cluster), (s)<-[:HAS_STEP]-(r:Run)
    RETURN r.id AS run, r.build AS build, r.origin AS origin, b.id AS screen, c.id AS target, s.gesture AS gesture,
        s.control AS control, s.grid_key AS grid_key, s.effect AS effect, s.marked AS marked, s.settled AS settled,
        min(s.position) AS position"""
PAGE_FACTS = f"""
    {_OF_APP}<-[:MEMBER_OF]-(s:Screen)
    RETURN c.id AS page, count(s) AS screens, max(CASE WHEN s.id = c.screen THEN s.page_type ELSE '' END) AS type"""

APP_SIZES = """
    MATCH (s:Screen)-[:MEMBER_OF]->(c:Cluster)
    RETURN c.app AS app, count(DISTINCT c.id) AS pages, count(s) AS screens"""
RUN_SIZES = "MATCH (r:Run)-[:HAS_STEP]->(s:Step) RETURN r.id AS run, count(s) AS steps"
SCREENS_OF_PAGE = "MATCH (:Cluster {id: $id})<-[:MEMBER_OF]-(s:Screen) RETURN s.id AS id ORDER BY id"
SCREENS_OF_STEPS = """
    MATCH (:Cluster {id: $id})<-[:MEMBER_OF]-(s:Screen)<-[:BEFORE|AFTER]-(:Step)<-[:HAS_STEP]-(r:Run)
    WHERE r.build = $build AND r.origin = 'recorded' RETURN DISTINCT s.id AS id ORDER BY id"""
PAGE_TEXTS = f"{_OF_APP}<-[:MEMBER_OF]-(s:Screen) RETURN c.id AS page, s.elements AS elements ORDER BY s.id"
