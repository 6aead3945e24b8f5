"""A model gets two attempts at each answer."""

from collections.abc import Callable
from typing import Any

from tapgraph.errors import ReplyError
from tapgraph.models.client import Client, Reply

Chat = list[dict[str, Any]]


def twice[Result](attempt: Callable[[str], Result]) -> Result:
    """The first attempt is given nothing, and the second what was wrong with the first."""
    try:
        return attempt("")
    except ReplyError as error:
        return attempt(str(error))


def ask(client: Client, chat: Chat, problem: str, schema: dict[str, Any] | None, max_tokens: int) -> Reply:
    if not problem:
        return client.chat(chat, schema=schema, max_tokens=max_tokens)
    note, content = f"An earlier answer failed: {problem}. Answer again, and keep it short.", chat[-1]["content"]
    longer = f"{content}\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    # Some chance, or the model would mostly say the same again.
    chat = [*chat[:-1], chat[-1] | {"content": longer}]
    return client.chat(chat, schema=schema, max_tokens=max_tokens, temperature=0.5, seed=1)
