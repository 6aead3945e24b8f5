"""A screen as HTML. Level 1 is its structure with empty slots; Level 2 is the page as it looks."""

from tapgraph.screen.html.level1 import level1_html
from tapgraph.screen.html.level2 import level2_html

__all__ = ["level1_html", "level2_html"]
