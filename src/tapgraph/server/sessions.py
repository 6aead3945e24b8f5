"""Routes to step through the graph as through an emulator."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response

from tapgraph.generation.prediction import describe_elements
from tapgraph.generation.session import Session
from tapgraph.screen.redaction import mask_action, mask_input
from tapgraph.server.bodies import Act, Start
from tapgraph.server.replies import reply
from tapgraph.server.service import Served, Service

router = APIRouter(prefix="/sessions", tags=["Sessions"])


def _state(service: Service, name: str, session: Session) -> dict[str, Any]:
    screen = session.screen
    return {
        "session": name,
        "cluster": session.location.cluster,
        "name": session.location.name,
        "stack": [place.name for place in session.stack],
        "screen": service.hold_prediction(session.current),
        "width": screen.width,
        "height": screen.height,
        "elements": describe_elements(screen),
    }


def _seated(service: Service, session: Session) -> dict[str, Any]:
    return _state(service, service.sessions.add(session), session)


async def _on(service: Service, name: str, job: Callable[[Session], dict[str, Any]], status: int = 200) -> Response:
    def in_turn() -> dict[str, Any]:
        with service.sessions.using(name) as session:
            return job(session)

    return reply(await service.lanes.steps(in_turn), status)


@router.post("", status_code=201)
async def start(body: Start, service: Served) -> Response:
    """Start at a screen. The state has the `session` id, the page, the back `stack` and a handle to the `screen`."""

    def started() -> dict[str, Any]:
        location = service.locate(body.screen, body.app)
        how = service.how(body.instruction)
        return _seated(service, service.graph.session(location, keys=body.keys, build=body.build, **how))

    return reply(await service.lanes.usual(started), 201)


@router.get("/{session}")
async def state(session: str, service: Served) -> Response:
    """Where the session is now."""
    return await _on(service, session, lambda found: _state(service, session, found))


@router.post("/{session}/step")
async def step(session: str, body: Act, service: Served) -> Response:
    """Perform an action. Gives its verdict, the `action` with any secret masked, and the new `state`.

    A refused action changes nothing.
    """

    def stepped(found: Session) -> dict[str, Any]:
        screen, action = found.screen, body.action_on(found.screen)
        answer = found.step(action).to_dict()
        del answer["elements"]
        masked = mask_action(mask_input(action, screen), ())
        return answer | {"action": masked.to_dict(), "state": _state(service, session, found)}

    return await _on(service, session, stepped)


@router.post("/{session}/check")
async def peek(session: str, body: Act, service: Served) -> Response:
    """The verdict on an action, given the session's back stack, without performing it."""
    return await _on(service, session, lambda found: found.check(body.action_on(found.screen)).to_dict())


@router.post("/{session}/fork", status_code=201)
async def fork(session: str, service: Served) -> Response:
    """A new session that goes on from here by itself."""
    return await _on(service, session, lambda found: _seated(service, found.fork()), 201)


@router.delete("/{session}", status_code=204)
async def end(session: str, service: Served) -> Response:
    """End a session, to free its place."""
    service.sessions.end(session)
    return Response(status_code=204)
