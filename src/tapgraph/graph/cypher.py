"""The Cypher behind ingest, locate, check and predict. Each query runs unchanged on both engines."""

from msgspec import Struct

from tapgraph.graph.schema import ClusterNode, RunNode, ScreenNode, StepNode, TransitionEdge


def columns(variable: str, record: type[Struct]) -> str:
    return ", ".join(f"{variable}.`{name}` AS `{name}`" for name in record.__struct_fields__)


_TRANSITION = f"RETURN a.id AS source, b.id AS target, {columns('t', TransitionEdge)} ORDER BY t.sequence DESC"

COUNTS = {
    "apps": "MATCH (n:App) RETURN count(n) AS n",
    "runs": "MATCH (n:Run) RETURN count(n) AS n",
    "screens": "MATCH (n:Screen) RETURN count(n) AS n",
    "clusters": "MATCH (n:Cluster) RETURN count(n) AS n",
    "steps": "MATCH (n:Step) RETURN count(n) AS n",
    "transitions": "MATCH (:Cluster)-[t:TRANSITION]->(:Cluster) RETURN count(t) AS n",
}
APPS = "MATCH (a:App) RETURN a.id AS id ORDER BY id"
APP_WEIGHTS = "MATCH (a:App {id: $app}) RETURN a.weights AS weights"
RUNS = f"MATCH (r:Run) RETURN {columns('r', RunNode)} ORDER BY r.sequence, r.id"
CLUSTER = f"MATCH (c:Cluster {{id: $id}}) RETURN {columns('c', ClusterNode)}"
CLUSTERS_OF_APP = f"MATCH (:App {{id: $app}})<-[:OF_APP]-(c:Cluster) RETURN {columns('c', ClusterNode)} ORDER BY c.id"
CLUSTER_OF_SCREEN = "MATCH (:Screen {id: $id})-[:MEMBER_OF]->(c:Cluster) RETURN c.id AS id"
SCREEN = f"MATCH (s:Screen {{id: $id}}) RETURN {columns('s', ScreenNode)}"
EXEMPLARS = """
    MATCH (:App {id: $app})<-[:OF_APP]-(c:Cluster)-[e:EXEMPLAR]->(s:Screen)
    RETURN c.id AS cluster, s.id AS screen, e.fingerprint AS fingerprint ORDER BY screen"""
_GLANCES = "WHERE s.glance <> '' AND NOT s.from_pixels RETURN s.id AS id, s.glance AS glance ORDER BY id"
GLANCES_OF_APP = f"MATCH (:App {{id: $app}})<-[:OF_APP]-(:Cluster)<-[:MEMBER_OF]-(s:Screen) {_GLANCES}"
GLANCES = f"MATCH (s:Screen) {_GLANCES}"
STEP = f"""
    MATCH (s:Step {{id: $id}})-[:BEFORE]->(b:Screen) RETURN b.id AS before, {columns("s", StepNode)}"""
STEP_AFTER = "MATCH (:Step {id: $id})-[:AFTER]->(a:Screen) RETURN a.id AS id"
STEPS_INTO_SCREEN = """
    MATCH (:Screen {id: $id})<-[:AFTER]-(s:Step) RETURN s.id AS id ORDER BY s.sequence DESC LIMIT 8"""

TRANSITIONS_FROM = f"MATCH (a:Cluster {{id: $id}})-[t:TRANSITION]->(b:Cluster) {_TRANSITION}"
TRANSITIONS_INTO = f"MATCH (b:Cluster {{id: $id}})<-[t:TRANSITION]-(a:Cluster) {_TRANSITION}"
TRANSITIONS_OF_FAMILY = f"""
    MATCH (:App {{id: $app}})<-[:OF_APP]-(a:Cluster)-[t:TRANSITION]->(b:Cluster)
    WHERE t.family = $family {_TRANSITION}"""
LAUNCHES_INTO_APP = f"""
    MATCH (:App {{id: $app}})<-[:OF_APP]-(b:Cluster)<-[t:TRANSITION]-(a:Cluster)
    WHERE t.gesture = $gesture {_TRANSITION}"""
LAUNCHES = f"MATCH (a:Cluster)-[t:TRANSITION]->(b:Cluster) WHERE t.gesture = $gesture {_TRANSITION}"

SEQUENCE = "MATCH (m:Meta) RETURN m.sequence AS sequence"
SET_SEQUENCE = "MATCH (m:Meta) SET m.sequence = $sequence"
SET_APP_WEIGHTS = "MATCH (a:App {id: $app}) SET a.weights = $weights"
KNOWN_RUNS = f"UNWIND $ids AS key MATCH (r:Run {{id: key}}) RETURN {columns('r', RunNode)}"
RUNS_BY_START_KEY = f"UNWIND $ids AS key MATCH (r:Run {{start_key: key}}) RETURN {columns('r', RunNode)}"
BUILD_NUMBERS = "MATCH (r:Run) RETURN r.app AS app, r.build AS build, max(r.ingest_number) AS number"
UPDATE_RUNS = """
    UNWIND $rows AS row WITH row, row.id AS key MATCH (r:Run {id: key})
    SET r.split = row.split, r.instruction = row.instruction, r.ingest_number = row.number"""
KNOWN_STEPS = "UNWIND $ids AS key MATCH (s:Step {id: key}) RETURN s.id AS id"
KNOWN_CONTROLS = "UNWIND $ids AS key MATCH (c:Control {id: key}) RETURN c.id AS id"
KNOWN_SCREENS = """
    UNWIND $ids AS key MATCH (s:Screen {id: key})-[:MEMBER_OF]->(c:Cluster) RETURN s.id AS id, c.id AS cluster"""
TRANSITION_TOTALS = """
    UNWIND $ids AS key MATCH (:Cluster)-[t:TRANSITION]->(:Cluster) WHERE t.id = key
    RETURN t.id AS id, t.count AS total, t.steps AS steps"""
# Without the WITH, LadybugDB pairs every row with every transition.
UPDATE_TRANSITIONS = """
    UNWIND $rows AS row WITH row, row.id AS key MATCH (:Cluster)-[t:TRANSITION]->(:Cluster) WHERE t.id = key
    SET t.count = row.total, t.steps = row.steps, t.command = row.command, t.sequence = row.newest"""
