"""Whole pages that a model wrote: made safe, and read into elements."""
