"""The command line's commands. Each only mirrors the Python API."""
