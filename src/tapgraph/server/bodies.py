"""The JSON that the routes take. Their descriptions are the OpenAPI page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tapgraph.actions import Action
from tapgraph.api.requests import in_pixels
from tapgraph.query.verdicts import Keys
from tapgraph.screen.screen import Screen

Name = Annotated[str, Field(max_length=500)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class OnScreen(Body):
    screen: Name = Field(description="A handle, a stored screen's id, or a page's name or id.", examples=["home"])
    app: Name = Field("", description="The app, if the screen does not tell.")


class WithEvidence(OnScreen):
    keys: Keys = Field("control", description="`grid` matches steps by grid cell alone, as AppDeltaWorld does.")
    build: Name | None = Field(None, description="Use only this build's steps.", examples=[None])


class Act(Body):
    action: str | dict[str, Any] = Field(
        description='Text such as `click 540 1200`, or an object such as `{"type": "click", "x": 540, "y": 1200}`.',
        examples=["click 540 1200"],
    )
    coordinates: Literal["pixels", "0-999"] = "pixels"

    def action_on(self, screen: Screen) -> Action:
        return in_pixels(self.action, screen, self.coordinates)


class ActOnScreen(Act, WithEvidence):
    pass


class Start(WithEvidence):
    instruction: str = Field("", max_length=4000, description="The user's task, for a model or a ranking by meaning.")


class Predict(Act, Start):
    pass
