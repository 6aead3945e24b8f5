"""Describes a bare screenshot with the hierarchy of a stored screen that looks like it."""
