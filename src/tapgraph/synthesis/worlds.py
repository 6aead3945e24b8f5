"""Stage 1: a platform, an app, an appearance and an initial state, sampled with no model."""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tapgraph.errors import InputError, did_you_mean
from tapgraph.files import StrPath, read_text
from tapgraph.synthesis.records import SYSTEMS, Side, System, World, id_of

MOST_WORLDS = 1_000_000
_MOST_BYTES = 2**20
_TRIES = 200


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _size(value: Any) -> Any:
    return re.split(r"\s*[xX×]\s*", value.strip()) if isinstance(value, str) else value


_System = Annotated[System, BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)]
_Systems = Annotated[list[_System], Field(min_length=1), BeforeValidator(_listed)]
_Word = Annotated[str, Field(min_length=1, max_length=200)]
_Words = Annotated[list[_Word], Field(min_length=1), BeforeValidator(_listed)]
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True)


class _Axis(BaseModel):
    model_config = _CONFIG

    values: _Words
    platforms: _Systems = list(SYSTEMS)


_Axes = dict[_Word, Annotated[_Axis, BeforeValidator(lambda v: v if isinstance(v, dict) else {"values": v})]]


class Axes(BaseModel):
    model_config = _CONFIG

    sizes: dict[_System, Annotated[tuple[Side, Side], BeforeValidator(_size)]] = {}
    apps: dict[_Word, _Systems] = {}
    appearance: _Axes = {}
    state: _Axes = {}
    never: list[Annotated[dict[_Word, _Words], Field(min_length=1)]] = []

    def forbids(self, chosen: Mapping[str, str]) -> bool:
        return any(all(chosen.get(name) in values for name, values in rule.items()) for rule in self.never)


def load_axes(file: StrPath | None = None) -> Axes:
    """The built-in axes, with a user's file added. An app or an axis of the same name is replaced."""
    axes = _parsed(files(__package__).joinpath("axes.toml").read_text("utf-8"), "axes.toml")
    if file is None:
        return axes
    added = _parsed(read_text(file, _MOST_BYTES), str(file))
    axes = Axes.model_construct(
        sizes=axes.sizes | added.sizes,
        apps=axes.apps | added.apps,
        appearance=axes.appearance | added.appearance,
        state=axes.state | added.state,
        never=axes.never + added.never,
    )
    known = {"platform": list[str](SYSTEMS), "app": list(axes.apps)}
    for name, axis in (*axes.appearance.items(), *axes.state.items()):
        if known.setdefault(name, axis.values) is not axis.values:
            raise InputError(f"{file}: the name {name!r} is taken; give that axis another")
    # A misspelt rule would forbid nothing.
    for name, values in (part for rule in added.never for part in rule.items()):
        if name not in known:
            raise InputError(f"{file}: `never` names {name!r}, which is no axis{did_you_mean(name, known)}")
        for value in (value for value in values if value not in known[name]):
            raise InputError(f"{file}: `never` names {value!r}, which is no {name}{did_you_mean(value, known[name])}")
    return axes


def _parsed(text: str, file: str) -> Axes:
    try:
        return Axes.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML ({error}); write it as in docs/synthesis.md") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:80]
        unknown = first["type"] == "extra_forbidden"
        hint = did_you_mean(str(first["loc"][-1]), [*Axes.model_fields, *_Axis.model_fields]) * unknown
        problem = f"unknown key{hint}" if unknown else first["msg"]
        raise InputError(f"{file}: {where}: {problem}; write it as in docs/synthesis.md") from None


def sample_worlds(
    count: int, seed: int = 0, *, axes: Axes | None = None, platforms: Sequence[System] = (), apps: Sequence[str] = ()
) -> Iterator[World]:
    """A larger count gives the same worlds first. `platforms` and `apps` keep to those."""
    axes = axes or load_axes()
    by_name = {name.casefold(): name for name in axes.apps}
    for app in (app for app in apps if app.strip().casefold() not in by_name):
        raise InputError(f"unknown app {app!r}{did_you_mean(app, axes.apps)}; add it in a file, with --axes")
    wanted = [by_name[app.strip().casefold()] for app in apps] or list(axes.apps)
    running = {system: [app for app in wanted if system in axes.apps[app]] for system in platforms or SYSTEMS}
    if not (running := {system: names for system, names in running.items() if names}):
        raise InputError(f"{', '.join(wanted)} does not run on {' or '.join(platforms)}; choose another platform")
    for number in range(count):
        rng = random.Random(f"{seed}/{number}")
        if not (world := next(filter(None, (_world(axes, running, rng) for _ in range(_TRIES))), None)):
            raise InputError("the `never` rules leave no possible world; remove some")
        yield world


def _world(axes: Axes, running: dict[System, list[str]], rng: random.Random) -> World | None:
    system = rng.choice(list(running))
    chosen = {"platform": system, "app": rng.choice(running[system])}
    for name, axis in (axes.appearance | axes.state).items():
        if system in axis.platforms:
            if not (possible := [value for value in axis.values if not axes.forbids(chosen | {name: value})]):
                return None
            chosen[name] = rng.choice(possible)
    width, height = axes.sizes[system]
    return World(
        id=id_of("w", chosen, width, height, rng.random()),
        platform=system,
        app=chosen["app"],
        width=width,
        height=height,
        appearance={name: value for name, value in chosen.items() if name in axes.appearance},
        state={name: value for name, value in chosen.items() if name in axes.state},
    )
