"""Classifies the Neo4j driver's errors: which to retry, and what to tell the user."""

import time
from collections.abc import Callable

from neo4j.exceptions import (
    AuthError,
    DriverError,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
    WriteServiceUnavailable,
)

from tapgraph.errors import GraphError

_RETRY_DELAYS_SECONDS = (0.0, 0.1, 0.3, 1.0, 3.0)
_READ_ONLY_SERVER_CODES = ("ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase", "NotALeader", ".ReadOnly")


def is_read_only_user(error: Neo4jError | DriverError) -> bool:
    return _get_code(error).endswith("Security.Forbidden")


def is_read_only_server(error: Neo4jError | DriverError) -> bool:
    """Whether the server is a follower or the database read-only, or a routing table lists no writer."""
    return _get_code(error).endswith(_READ_ONLY_SERVER_CODES) or isinstance(error.__cause__, WriteServiceUnavailable)


def retry_transient_errors[Result](operation: Callable[[], Result]) -> Result:
    """Call `operation` again after a deadlock, an expired login, a leader switch or another transient error.

    A connection error is retried only once: that replaces a pooled connection from before a restart, and still reports
    a stopped server promptly.
    """
    has_reconnected = False
    for delay in _RETRY_DELAYS_SECONDS:
        try:
            return operation()
        except (Neo4jError, DriverError) as error:
            is_connection_error = isinstance(error, DriverError) and not is_read_only_server(error)
            is_out_of_memory = "Memory" in _get_code(error)  # classified as transient, but the same query fails again
            if not error.is_retryable() or is_out_of_memory or (is_connection_error and has_reconnected):
                raise
            has_reconnected |= is_connection_error
        time.sleep(delay)
    return operation()


def explain_error(error: Neo4jError | DriverError, server: str, database: str | None) -> GraphError:
    code = _get_code(error)
    if is_read_only_user(error):
        return GraphError(f"Neo4j at {server} does not let this user write; check NEO4J_USERNAME and its roles")
    if is_read_only_server(error):
        return GraphError(
            f"Neo4j at {server} is a follower or its database is read-only; "
            "give a neo4j:// address, which routes writes to the leader, or make the database writable"
        )
    if isinstance(error, ServiceUnavailable | SessionExpired) or code.endswith("DatabaseUnavailable"):
        return GraphError(f"cannot reach Neo4j at {server}; start it or correct --graph, and run this again")
    if code.endswith(("DeadlockDetected", "AuthorizationExpired")):
        cause = "a deadlock" if code.endswith("DeadlockDetected") else "an expired login"
        return GraphError(f"Neo4j at {server} rolled back the transaction after {cause}; run this again")
    if isinstance(error, AuthError) or ".Security." in code:
        return GraphError(f"Neo4j at {server} refused the login; check NEO4J_USERNAME and NEO4J_PASSWORD")
    if code.endswith("DatabaseNotFound"):
        return GraphError(f"Neo4j at {server} has no database {database!r}; correct NEO4J_DATABASE")
    cause = " ".join((getattr(error, "message", None) or str(error)).split())[:300]
    return GraphError(f"Neo4j at {server} failed: {cause}")


def _get_code(error: Neo4jError | DriverError) -> str:
    return getattr(error, "code", None) or ""
