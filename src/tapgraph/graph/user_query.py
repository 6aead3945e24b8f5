"""Runs a user's Cypher within limits, and gives the same JSON from both engines."""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

from tapgraph.errors import InputError
from tapgraph.graph.engines.base import Engine, Row
from tapgraph.graph.guard import Guarded, guarded
from tapgraph.graph.schema import NODES

if TYPE_CHECKING:
    from tapgraph.graph.engines.embedded import EmbeddedEngine
    from tapgraph.graph.engines.neo4j_server import Neo4jEngine

DEFAULT_SECONDS, MAX_SECONDS = 10.0, 3600.0
DEFAULT_ROWS = 10_000
MAX_ANSWER_BYTES = 256 * 2**20
_NEO4J_PREFIX = "Tapgraph"
_SECONDS_TO_START = 120


def run_user_query(engine: Engine, query: str, parameters: Mapping[str, Any], seconds: float, limit: int) -> list[Row]:
    if not 0 < seconds <= MAX_SECONDS or limit < 1:
        raise InputError(f"the time limit must be above 0 and at most {MAX_SECONDS:g} s, and the row limit at least 1")
    on_server = "://" in engine.name
    safe = guarded(query, label_prefix=_NEO4J_PREFIX if on_server else "")
    values = _values(safe, parameters)
    if on_server:
        names, rows = _on_neo4j(cast("Neo4jEngine", engine), safe.text, values, seconds, limit)
    else:
        names, rows = _in_own_process(cast("EmbeddedEngine", engine), safe.text, values, seconds, limit)
    names = safe.columns if len(safe.columns) == len(names) else names
    return [dict(zip(names, row, strict=True)) for row in rows]


def _values(safe: Guarded, parameters: Mapping[str, Any]) -> dict[str, Any]:
    if missing := sorted(safe.parameters - parameters.keys()):
        raise InputError(f"the query needs ${missing[0]}; give it as a parameter, as in --param {missing[0]}=VALUE")
    try:
        given = json.dumps({name: parameters[name] for name in safe.parameters}, allow_nan=False, ensure_ascii=False)
        values: dict[str, Any] = json.loads(given.encode(), parse_int=_int64)
    except TypeError, ValueError, RecursionError:
        raise InputError("a parameter must be text, a 64-bit number, true, false, null, or a list or map") from None
    return values | safe.strings


def _int64(digits: str) -> int:
    if abs(number := int(digits)) >= 2**63:
        raise ValueError(digits)
    return number


def within_limits(rows: Iterable[Sequence[Any]], limit: int, convert: Callable[[Any], Any]) -> list[list[Any]]:
    """An answer that was cut short would pass for the whole one, so too many rows are an error."""
    kept, size = list[list[Any]](), 0
    for row in rows:
        if len(kept) == limit:
            raise InputError(f"the query gives more than {limit:,} rows; add LIMIT to it, or raise the row limit")
        kept.append([convert(value) for value in row])
        if (size := size + len(json.dumps(kept[-1]))) > MAX_ANSWER_BYTES:
            raise InputError(f"the answer is larger than {MAX_ANSWER_BYTES // 2**20} MB; return fewer properties")
    return kept


def plain(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Whatever is not a node, a relationship or a path, as JSON can hold it."""
    if isinstance(value, list | tuple):
        return [convert(item) for item in value]
    if isinstance(value, dict):
        return {str(name): convert(item) for name, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def entity(kind: str, name: str, properties: Iterable[tuple[str, Any]], convert: Callable[[Any], Any]) -> Row:
    """A node, whose `kind` is `_label`, or a relationship, whose `kind` is `_type`."""
    return {kind: name} | {key: convert(value) for key, value in sorted(properties) if value is not None}


def rejected(message: str) -> InputError:
    return InputError(f"the query failed: {' '.join(message.split())[:300].rstrip('.')}; docs/schema.md has the schema")


def _too_slow(seconds: float) -> InputError:
    return InputError(f"the query ran past the time limit of {seconds:g} s; narrow it, or raise the limit")


def _in_own_process(
    engine: EmbeddedEngine, query: str, values: Row, seconds: float, limit: int
) -> tuple[list[str], list[list[Any]]]:
    """LadybugDB cannot be interrupted in all of its work, and a query that crashes it must not take a server along."""
    job = {"file": str(engine.file), "query": query, "values": values, "seconds": seconds, "limit": limit}
    try:
        ended = subprocess.run(
            [sys.executable, "-P", "-m", "tapgraph.graph.user_query_process"],
            input=json.dumps(job).encode(),
            capture_output=True,
            timeout=seconds + _SECONDS_TO_START,
        )
    except subprocess.TimeoutExpired:
        raise _too_slow(seconds) from None
    if ended.returncode:
        raise _too_slow(seconds) if b"Timeout (" in ended.stderr else rejected("the database stopped on it")
    answer = json.loads(ended.stdout)
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["names"], answer["rows"]


def _on_neo4j(
    engine: Neo4jEngine, query: str, values: Row, seconds: float, limit: int
) -> tuple[list[str], list[list[Any]]]:
    import neo4j
    from neo4j.exceptions import DriverError, Neo4jError

    from tapgraph.graph.engines.neo4j_errors import retry_transient_errors

    def run_query() -> tuple[list[str], list[list[Any]]]:
        with engine.driver.session(database=engine.database, default_access_mode=neo4j.READ_ACCESS) as session:
            transaction = session.begin_transaction(timeout=seconds)
            try:
                result = transaction.run(query, values)
                return list(result.keys()), within_limits(result, limit, _from_neo4j)
            finally:
                transaction.close()  # never commits

    try:
        return retry_transient_errors(run_query)
    except Neo4jError as error:
        if "TransactionTimedOut" in (error.code or ""):
            raise _too_slow(seconds) from None
        if ".Statement." in (error.code or "") or "Memory" in (error.code or ""):
            raise rejected((error.message or "").partition("\n")[0].replace(_NEO4J_PREFIX, "")) from None
        raise engine.explain(error) from None
    except DriverError as error:
        raise engine.explain(error) from None


def _from_neo4j(value: Any) -> Any:
    from neo4j.graph import Node, Path, Relationship

    if isinstance(value, Node):
        ours = [label for label in NODES if _NEO4J_PREFIX + label in value.labels]
        return entity("_label", ":".join(ours or sorted(value.labels)), value.items(), _from_neo4j)
    if isinstance(value, Relationship):
        return entity("_type", value.type, value.items(), _from_neo4j)
    if isinstance(value, Path):
        return plain({"nodes": value.nodes, "relationships": value.relationships}, _from_neo4j)
    return plain(value, _from_neo4j)
