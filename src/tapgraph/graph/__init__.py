"""The stored graph: its schema, its Cypher, the two engines and the image folder."""
