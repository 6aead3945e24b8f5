"""Routes for one step: locate, targets, check, retrieve and predict."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response

from tapgraph.server.bodies import ActOnScreen, OnScreen, Predict, WithEvidence
from tapgraph.server.replies import reply
from tapgraph.server.service import Served, Service

router = APIRouter(tags=["One step"])


def _ask[Answer](method: Callable[..., Answer], body: ActOnScreen | Predict, service: Service, **how: Any) -> Answer:
    location = service.locate(body.screen, body.app)
    return method(location, body.action_on(location.screen), keys=body.keys, build=body.build, **how)


@router.post("/check")
async def check(body: ActOnScreen, service: Served) -> Response:
    """Whether an action leads anywhere. Gives its `verdict`, `reason`, `targets` and `steps`; a refusal is a 200."""
    return reply(await service.lanes.quick(lambda: _ask(service.graph.check, body, service).to_dict()))


@router.post("/locate")
async def locate(body: OnScreen, service: Served) -> Response:
    """The page that a screen shows, and why. `cluster` is null if the graph has not seen that page."""
    return reply(await service.lanes.quick(lambda: service.locate(body.screen, body.app).to_dict()))


@router.post("/targets")
async def targets(body: WithEvidence, service: Served) -> Response:
    """Every control of a screen. Each has its `label`, its `box`, an `action`, and that action's `verdict`."""

    def controls() -> list[dict[str, Any]]:
        return service.graph.targets(service.locate(body.screen, body.app), keys=body.keys, build=body.build)

    return reply(await service.lanes.usual(controls))


@router.post("/retrieve")
async def retrieve(body: Predict, service: Served) -> Response:
    """The recorded screen to write the next one from. Gives the verdict, the `reference` and its `level1` HTML."""

    def retrieved() -> dict[str, Any]:
        return _ask(service.graph.retrieve, body, service, **service.how(body.instruction)).to_dict()

    return reply(await service.lanes.steps(retrieved))


@router.post("/predict")
async def predict(body: Predict, service: Served) -> Response:
    """The next screen. Gives the verdict and, unless it is a refusal, a handle in `next`, the size and `elements`."""

    def predicted() -> dict[str, Any]:
        prediction = _ask(service.graph.predict, body, service, **service.how(body.instruction))
        handle, screen = prediction.next and service.hold_prediction(prediction.next), prediction.screen
        size = {"width": screen and screen.width, "height": screen and screen.height}
        return prediction.to_dict() | size | {"next": handle}

    return reply(await service.lanes.steps(predicted))
