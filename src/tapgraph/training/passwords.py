"""Keeps passwords out of what leaves the graph for a trainer: out of the words, and out of the pixels."""

from PIL import ImageDraw

from tapgraph.actions import Type
from tapgraph.graph.view import View
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.redaction import classify_typing, is_stated_secret, mask_action, mask_prose, mask_text
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of
from tapgraph.training.trajectory import Step, Trajectory

_COVER = (128, 128, 128)


def covered(picture: bytes, screen: Screen) -> bytes:
    """Paints each masked box. In a graph that was stored in format 1, the screenshot may still show the secret."""
    boxes = [e.box for e in screen.elements if PASSWORD_MASK in e.text or PASSWORD_MASK in e.description]
    if not boxes:
        return picture
    draw = ImageDraw.Draw(image := Screenshot.load(picture).decode())
    for box in boxes:
        draw.rectangle(box, _COVER)
    return png_of(image)


def without_passwords(trajectory: Trajectory, view: View | None) -> Trajectory:
    """A policy may type a password that its task gave it.

    The trajectory is cut there unless the field hides its text, since the frames after it were drawn with the password.
    """
    typings = [
        (index, step, step.action, view.screen(step.frame.screen) if view and step.frame.screen else None)
        for index, step in enumerate(trajectory.steps)
        if isinstance(step.action, Type) and step.action.text.strip() not in ("", PASSWORD_MASK)
    ]
    secrets, end, is_cut = set[str](), len(trajectory.steps), False
    for index, step, typed, screen in typings:
        previous = trajectory.steps[index - 1].action if index else None
        prose = f"{trajectory.instruction}\n{step.description}"
        is_in_secret_field = screen and classify_typing(typed, screen, previous)
        if names_secret(step.control) or is_in_secret_field or is_stated_secret(typed.text, prose):
            secrets.add(typed.text)
    for index, _, typed, screen in typings:
        field = controls_of(screen).taking(typed) if screen else None
        if mask_action(typed, secrets) != typed and not (field and field.element.password):
            end, is_cut = min(end, index + 1), True
    steps = tuple(_scrubbed(step, secrets) for step in trajectory.steps[:end])
    instruction = mask_prose(trajectory.instruction, secrets)
    task = trajectory.task and trajectory.task.model_copy(
        update={
            "instruction": instruction,
            "solution": tuple(mask_action(a, secrets) for a in trajectory.task.solution),
        }
    )
    reasons = tuple(each.model_copy(update={"detail": mask_text(each.detail, secrets)}) for each in trajectory.reasons)
    last = None if is_cut else trajectory.last
    return trajectory.model_copy(
        update={"instruction": instruction, "steps": steps, "last": last, "task": task, "reasons": reasons}
    )


def _scrubbed(step: Step, secrets: set[str]) -> Step:
    return step.model_copy(
        update={
            "action": step.action and mask_action(step.action, secrets),
            "description": mask_prose(step.description, secrets),
            "control": mask_text(step.control, secrets),
            "error": mask_text(step.error, secrets),
        }
    )
