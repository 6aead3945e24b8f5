"""From recordings to the graph."""
