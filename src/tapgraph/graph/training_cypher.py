"""The Cypher behind the environment and its tasks. Each query runs unchanged on both engines."""

SIGHTINGS = {
    end: f"""
    MATCH (r:Run)-[:HAS_STEP]->(s:Step)-[:{end}]->(n:Screen)-[:MEMBER_OF]->(c:Cluster)
    WHERE c.app = $app AND r.origin = 'recorded'
    RETURN n.id AS screen, c.id AS page, n.screenshot AS screenshot, r.build AS build, min(s.position) AS position"""
    for end in ("BEFORE", "AFTER")
}
ENDED_STEPS_OF_RUN = """
    MATCH (:Run {id: $id})-[:HAS_STEP]->(s:Step)-[:BEFORE]->(b:Screen)
    MATCH (s)-[:AFTER]->(a:Screen) WHERE NOT s.marked
    RETURN s.id AS id, s.position AS position, s.command AS command, b.id AS before, a.id AS after ORDER BY position"""
STEPS_OF_RUN = """
    MATCH (:Run {id: $id})-[:HAS_STEP]->(s:Step)-[:BEFORE]->(b:Screen)
    RETURN s.position AS position, s.command AS command, s.marked AS marked, b.id AS before ORDER BY position"""
