"""The layers below word their fixes for the command line. A client has fields in place of options."""

import re

_FIELDS = {
    r"with --app\b": "with 'app'",
    r"as a parameter, as in --param \S+": "in 'parameters'",
    r"start it or correct --graph, and run this again": "ask again once it is up",
    r"check --graph, or make one": "make one",
    r"run the command again": "ask again",
}


def for_clients(message: str, lists_pages: str) -> str:
    """`lists_pages` is what this client has in place of `tapgraph pages`."""
    for option, field in (_FIELDS | {"'tapgraph pages'": lists_pages}).items():
        message = re.sub(option, field, message)
    return message
