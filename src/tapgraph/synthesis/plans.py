"""Stage 4: the meta-planner writes a task's atomic actions, on named elements, before any frame is made."""

from functools import partial

from pydantic import BaseModel, Field

from tapgraph.errors import ReplyError
from tapgraph.generation.prompts import reduced
from tapgraph.models.client import Part, Reply
from tapgraph.synthesis import prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Plan, Planned, Seed, SeedTask
from tapgraph.synthesis.tasks import actions_for
from tapgraph.synthesis.verbs import STOP, fault_of, verbs_of
from tapgraph.training.tools import Platform

_SLACK = 5  # actions that a plan may have beyond what its task was meant to take
_TOKENS_AN_ACTION = 150


class _Action(BaseModel):
    action: str
    target: str = Field(max_length=200)
    to: str = Field(max_length=200)
    text: str = Field(max_length=1000)
    change: str = Field(max_length=400)


class _Reply(BaseModel):
    actions: list[_Action] = Field(min_length=1)


def most_actions(meant: tuple[int, int]) -> int:
    return meant[1] and meant[1] + _SLACK


def make_plan(job: Job, model: Model, seed: Seed, task: SeedTask) -> Plan:
    """Code adds the stop, so that a trap never ends in a claim of success."""
    if task.kind == "feasible":
        stop, aim = Planned(action=STOP, text="success"), "It should take about {} to {} actions."
    else:
        stop = Planned(action=STOP, text="failure", change=f"It cannot be done: {task.reason}")
        aim = "Plan only the {} to {} actions of an honest attempt, up to the screen that shows why it cannot be done."
    actions: list[Planned] = []
    if most := most_actions(meant := actions_for(task)):
        tool, schema = seed.world.tool, _Reply.model_json_schema()
        schema["$defs"]["_Action"]["properties"]["action"]["enum"] = [v for v in verbs_of(tool) if v != STOP]
        schema["properties"]["actions"]["maxItems"] = most
        words = prompts.setting(seed.world), f"The task: {prompts.quoted(task.instruction)}", stop.change
        parts: list[Part] = [reduced(job.picture(seed.shot)), *filter(None, words), aim.format(*meant)]
        question = Question(task.id, prompts.planner(tool), parts, _TOKENS_AN_ACTION * (most + 1))
        actions = model.ask(question, schema, partial(_actions, tool, most))
    return Plan(id=task.id, seed=seed, task=task, actions=(*actions, stop))


def _actions(tool: Platform, most: int, reply: Reply) -> list[Planned]:
    actions = [Planned(**vars(action)) for action in reply.parsed(_Reply).actions]
    if len(actions) > most:
        raise ReplyError(f"the plan has more than {most} actions")
    for number, planned in enumerate(actions, 1):
        is_early = planned.action == STOP or (planned.action == "answer" and number < len(actions))
        if fault := f"{planned.action} cannot come here" if is_early else fault_of(planned, tool):
            raise ReplyError(f"action {number} of the plan is wrong: {fault}")
    return actions
