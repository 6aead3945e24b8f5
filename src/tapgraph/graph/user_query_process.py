"""The process in which one guarded query runs on an embedded graph. It reads a job and writes an answer, as JSON."""

import faulthandler
import json
import sys
from pathlib import Path
from typing import Any

import ladybug

from tapgraph.address_space import explain_allocation_failure
from tapgraph.errors import InputError
from tapgraph.graph.engines.ladybug_database import get_cache_bytes, open_database
from tapgraph.graph.user_query import entity, plain, rejected, within_limits

_MORE_MEMORY = 2 * 2**30


def answer(file: str, query: str, values: dict[str, Any], seconds: float, limit: int) -> dict[str, Any]:
    database = open_database(Path(file), read_only=True, cache_bytes=get_cache_bytes())
    connection = ladybug.Connection(database)
    _confine()
    faulthandler.dump_traceback_later(seconds, exit=True)  # its thread runs even while the engine holds the GIL
    try:
        result = connection.execute(query, values)
        assert isinstance(result, ladybug.QueryResult)
        return {"names": result.get_column_names(), "rows": within_limits(map(list, result), limit, _converted)}
    except (MemoryError, RuntimeError, ValueError, TypeError) as error:
        if message := explain_allocation_failure(error):
            raise InputError(message) from None
        starved = isinstance(error, MemoryError) or "bad_alloc" in str(error)
        raise rejected("it needs too much memory" if starved else str(error)) from None
    finally:
        faulthandler.cancel_dump_traceback_later()


def _confine() -> None:
    if sys.platform == "linux":
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        for kind, most in ((resource.RLIMIT_DATA, in_use + _MORE_MEMORY), (resource.RLIMIT_CORE, 0)):
            if (allowed := resource.getrlimit(kind)[0]) == resource.RLIM_INFINITY or most < allowed:
                resource.setrlimit(kind, (most, most))


def _converted(value: Any) -> Any:
    if isinstance(value, dict) and "_RELS" in value:
        nodes, relationships = _converted(value["_NODES"]), _converted(value["_RELS"])
        # The variable of a pattern such as -[r*1..3]-> holds only the nodes between its ends.
        return {"nodes": nodes, "relationships": relationships} if len(nodes) > len(relationships) else relationships
    if isinstance(value, dict) and "_LABEL" in value:
        properties = ((name, item) for name, item in value.items() if not name.startswith("_"))
        return entity("_type" if "_SRC" in value else "_label", value["_LABEL"], properties, _converted)
    return plain(value, _converted)


if __name__ == "__main__":
    try:
        reply = answer(**json.load(sys.stdin))
    except InputError as failure:
        reply = {"error": str(failure)}
    json.dump(reply, sys.stdout)
