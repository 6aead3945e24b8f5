"""Exploring a live app, in a browser or on a phone, to record it."""
