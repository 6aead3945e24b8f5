"""Errors that only a cluster or an identity provider raises, from a mock of the driver."""

from unittest.mock import MagicMock

import neo4j
import pytest
from neo4j.exceptions import Neo4jError, ServiceUnavailable, SessionExpired, WriteServiceUnavailable

from tapgraph.errors import GraphError
from tapgraph.graph.engines import neo4j_errors
from tapgraph.graph.engines.neo4j_server import Neo4jEngine
from tapgraph.graph.schema import FORMAT
from tapgraph.graph.user_query import run_user_query


def create_error(code):
    return Neo4jError._hydrate_neo4j(code=f"Neo.{code}", message="message")


NOT_A_LEADER = create_error("ClientError.Cluster.NotALeader")
READ_ONLY_DATABASE = create_error("ClientError.General.ForbiddenOnReadOnlyDatabase")
FORBIDDEN = create_error("ClientError.Security.Forbidden")
DEADLOCK = create_error("TransientError.Transaction.DeadlockDetected")
EXPIRED_LOGIN = create_error("ClientError.Security.AuthorizationExpired")
NO_WRITER = SessionExpired("no writer")
NO_WRITER.__cause__ = WriteServiceUnavailable()


class MockDriver:
    """Each transaction begins with the next of `errors`, or succeeds if that is None or there are no more."""

    def __init__(self):
        self.errors, self.access_modes = [], []

    def session(self, default_access_mode, **_):
        self.access_modes.append(default_access_mode)
        session = MagicMock()
        session.__enter__.return_value = session
        session.begin_transaction.side_effect = self.errors.pop(0) if self.errors else None
        result = session.begin_transaction.return_value.run.return_value
        result.keys.return_value = ["format", "token", "revision"]
        result.__iter__.return_value = [(FORMAT, "token", 7)]
        return session


@pytest.fixture
def engine(monkeypatch, tmp_path):
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path / "images"))
    monkeypatch.setattr(neo4j.GraphDatabase, "driver", lambda *_, **__: MockDriver())
    monkeypatch.setattr(neo4j_errors, "_RETRY_DELAYS_SECONDS", (0, 0, 0))
    return Neo4jEngine("bolt://mock.invalid")


@pytest.mark.parametrize("error", [NOT_A_LEADER, READ_ONLY_DATABASE, NO_WRITER, FORBIDDEN])
def test_a_read_falls_back_to_read_access(engine, error):
    engine.driver.errors = [error]
    for _ in range(2):
        with engine.reading() as revision:
            assert revision == ("token", 7)
    next_mode = neo4j.READ_ACCESS if error is FORBIDDEN else neo4j.WRITE_ACCESS
    assert engine.driver.access_modes == [neo4j.WRITE_ACCESS, neo4j.READ_ACCESS, next_mode]


@pytest.mark.parametrize("error", [DEADLOCK, EXPIRED_LOGIN])
def test_a_transient_error_is_retried(engine, error):
    engine.driver.errors = [error, error, None, error, error]  # `writing` reads first
    with engine.writing() as revision:
        assert (revision, engine.driver.errors) == (("token", 7), [])
    engine.driver.errors = [error]
    assert run_user_query(engine, "MATCH (m:Meta) RETURN *", {}, 1, 1)[0]["revision"] == 7


@pytest.mark.parametrize(
    ("error", "attempt_count", "advice"),
    [
        (NOT_A_LEADER, 4, "give a neo4j:// address"),
        (DEADLOCK, 4, "after a deadlock; run this again"),
        (EXPIRED_LOGIN, 4, "after an expired login; run this again"),
        (ServiceUnavailable("refused"), 2, "cannot reach"),
        (FORBIDDEN, 1, "does not let this user write"),
    ],
)
def test_a_persistent_error_ends_a_write_with_advice(engine, error, attempt_count, advice):
    engine.driver.errors = [None, *[error] * 9]
    with pytest.raises(GraphError, match=advice), engine.writing():
        pass
    assert len(engine.driver.access_modes) == 1 + attempt_count
