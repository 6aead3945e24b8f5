"""What a model wrote of the stored screens."""

from tapgraph.graph.cypher import columns
from tapgraph.graph.schema import CaptionNode
from tapgraph.graph.view import View, per_revision

_CAPTION = f"MATCH (c:Caption {{id: $id}}) RETURN {columns('c', CaptionNode)}"
_CAPTIONED = "UNWIND $ids AS key MATCH (c:Caption {id: key}) RETURN c.id AS id"


@per_revision
def caption_of(view: View, screen_id: str) -> CaptionNode | None:
    """Its `html` is a sanitised page, and its `pictures` a JSON list of the descriptions of that page's pictures."""
    return next((CaptionNode(**row) for row in view.rows(_CAPTION, id=screen_id)), None)


def captioned(view: View, screen_ids: list[str]) -> set[str]:
    return {row["id"] for row in view.rows(_CAPTIONED, ids=screen_ids)} if screen_ids else set()
