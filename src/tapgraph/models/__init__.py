"""Clients for the models that a user may bring."""
