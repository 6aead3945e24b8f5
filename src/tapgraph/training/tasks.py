"""Tasks made from the graph, with no model, in a wanted mix."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tapgraph.errors import InputError, did_you_mean
from tapgraph.training.goals import Goals
from tapgraph.training.launched import sightings
from tapgraph.training.planning import Planner
from tapgraph.training.task import Task
from tapgraph.training.ways import Way
from tapgraph.training.world import World

# Of all the actions in the solutions. These four gained most from AppDeltaWorld's rollouts.
DEFAULT_SHARES = {"type": 0.15, "swipe": 0.1, "wait": 0.05, "stop": 0.25}
USUAL_TASKS = 100
_FIRST_STARTS, _TASKS_A_START, _HASTE = 4, 8, 8
_TASKS_A_CUT_START = 40  # its search is the dearest, and leaves many tasks to choose from
_STARTS_SHUFFLED = 64
_KINDS = {"type": "type", "swipe": "scroll", "scroll": "scroll", "wait": "wait"}  # of task, by what it needs recorded
_DRAWS_A_KIND = 4
_VARIETY = 0.05  # how much an even spread of lengths, kinds and goal pages counts beside the shares


class _Start(NamedTuple):
    root: str  # a stored screen
    setup: Way  # from there to where the tasks begin
    within: set[str]  # the pages that they keep to


class _Offer(NamedTuple):
    tasks: list[Task]  # of one start
    is_cut: bool  # the app goes on beyond what its search saw


def make_tasks(
    world: World, count: int | None = None, *, seed: int = 0, shares: Mapping[str, float] | None = None
) -> Iterator[Task]:
    """Distinct tasks, until `count` or the graph runs out. A longer list for one seed begins with the shorter one.

    `shares` changes some of `DEFAULT_SHARES`. A share is met as far as the graph has the evidence for it.
    """
    return islice(_in_reads(world, _stream(Planner(world), random.Random(seed), _Mix(wanted_shares(shares)))), count)


def wanted_shares(shares: Mapping[str, float] | None) -> dict[str, float]:
    wanted = DEFAULT_SHARES | dict(shares or {})
    for name, share in wanted.items():
        if name not in DEFAULT_SHARES:
            hint = did_you_mean(name, DEFAULT_SHARES) or f"; use {', '.join(DEFAULT_SHARES)}"
            raise InputError(f"no share can be set for {name!r}{hint}")
        if not 0 <= share <= 1:
            raise InputError(f"the share of {name} must be from 0 to 1, such as 0.2")
    if sum((shares or {}).values()) > 1:
        raise InputError("the shares add up to more than 1; lower one")
    return wanted


def action_shares(tasks: Iterable[Task]) -> dict[str, float]:
    """The share of each of the four actions in these tasks' solutions."""
    counts = sum(map(_actions, tasks), Counter[str]())
    return {name: counts[name] / max(counts.total(), 1) for name in DEFAULT_SHARES}


_usual: WeakKeyDictionary[World, tuple[object, list[Task]]] = WeakKeyDictionary()


def usual_tasks(world: World) -> list[Task]:
    """An environment's tasks, where it is given none. They are made once for all that share the world."""
    if world not in _usual or _usual[world][0] != world.revision:
        _usual[world] = world.revision, list(make_tasks(world, USUAL_TASKS))
    return _usual[world][1]


def _in_reads(world: World, tasks: Iterator[Task]) -> Iterator[Task]:
    """A search looks at the graph thousands of times, and on a server each read of its own costs three round trips."""
    while True:
        with world.reading():
            task = next(tasks, None)
        if task is None:
            return
        yield task


def _stream(planner: Planner, chance: random.Random, mix: _Mix) -> Iterator[Task]:
    goals, known = Goals(planner, chance), set[Hashable]()

    def new_tasks(start: _Start) -> _Offer:
        ways, is_cut = planner.nearby(start.setup, start.within)
        found = goals.from_start(start.root, start.setup, ways)
        new = {key: task for key, task in found.items() if key not in known and mix.allows(task)}
        known.update(new)
        return _Offer(list(new.values()), is_cut)

    gestures = {move.gesture.partition(" ")[0] for move in planner.map.moves}
    recorded = {kind for gesture, kind in _KINDS.items() if gesture in gestures}
    for starts in (_after_a_launch(planner, chance), _later(planner, chance)):
        yield from _drawn(map(new_tasks, starts), recorded, chance, mix)
    if not known:
        raise InputError(f"no page of {planner.map.app} can be named as a goal; record more of it, or give seeds")


def _drawn(offers: Iterator[_Offer], recorded: set[str], chance: random.Random, mix: _Mix) -> Iterator[Task]:
    """All the tasks of these starts, in the order of the mix. `recorded` are the kinds that the graph should have."""
    pools: dict[str, list[Task]] = defaultdict(list)
    made = opened = not_before = 0

    def is_short() -> bool:
        """A start costs a search, so starts are opened as tasks are used up, and sooner if a kind has run out."""
        has_run_out = not all(pools.get(kind) for kind in recorded)
        pace = _TASKS_A_START / (_HASTE if has_run_out else 1)
        return (made >= not_before and opened < _FIRST_STARTS + made / pace) or not any(pools.values())

    while True:
        while is_short() and (offer := next(offers, None)):
            opened, not_before = opened + 1, made + _TASKS_A_CUT_START * offer.is_cut
            for task in offer.tasks:
                pools[task.kind].append(task)
        drawn = [task for pool in pools.values() for task in chance.sample(pool, min(len(pool), _DRAWS_A_KIND))]
        if not drawn:
            return
        task = mix.take(drawn)
        pools[task.kind].remove(task)
        made += 1
        yield task


def _after_a_launch(planner: Planner, chance: random.Random) -> Iterator[_Start]:
    """The launch screen comes first. Pages that are far off, or behind a sign-in, get roots of their own."""
    left = sorted(_pages(planner), key=lambda page: page != planner.map.start)
    while left:
        starts: list[_Start] = []
        while left and len(starts) < _STARTS_SHUFFLED:
            starts += (found := _starts_from(planner, planner.first_seen(left[0])[0], set(left)))
            reached = {start.setup.state.page for start in found}
            left = [page for page in left[1:] if page not in reached]
        later = starts[1:]
        chance.shuffle(later)
        # A page that leads nowhere sets few tasks, so those come last.
        yield from starts[:1] + sorted(later, key=lambda start: len(start.within) == 1)


def _later(planner: Planner, chance: random.Random) -> Iterator[_Start]:
    """Every recorded screen, and then all that lies beyond each. Less is sure of the app's state there."""
    pages, roots = _pages(planner), list[str]()
    with planner.world.reading() as view:
        seen = sightings(view, planner.map.app, planner.map.build)
    for screens in map(planner.first_seen, pages):
        roots += list(filter(seen.has_screenshot, screens)) or screens
    chance.shuffle(roots)
    beyond, shown = list[_Start](), set[str]()
    for root in roots:
        if (content := planner.world.at(root).content) not in shown:
            shown.add(content)
            first, *others = _starts_from(planner, root, set(pages), has_drifted=True)
            beyond += others
            yield first
    chance.shuffle(beyond)
    yield from beyond


def _starts_from(planner: Planner, root: str, within: set[str], *, has_drifted: bool = False) -> list[_Start]:
    ways, is_cut = planner.nearby(Way(planner.world.at(root), has_drifted=has_drifted), within)
    reached = within if is_cut else {way.state.page for way in ways if way.state.page}
    return [_Start(root, way, reached) for way in ways]


def _pages(planner: Planner) -> list[str]:
    return [page.id for page in planner.map.nearest_first() if not page.exit]


def _actions(task: Task) -> Counter[str]:
    return Counter("swipe" if action.type == "scroll" else action.type for action in task.solution)


class _Mix:
    """Of the tasks on offer, takes the one that brings the list so far closest to what is wanted."""

    def __init__(self, shares: dict[str, float]) -> None:
        self._shares, self._tasks = shares, 0
        self._actions, self._traits = Counter[str](), Counter[object]()

    def allows(self, task: Task) -> bool:
        return all(self._shares.get(name) != 0 or name == "stop" for name in _actions(task))

    def take(self, tasks: list[Task]) -> Task:
        on_offer = {name for task in tasks for name in _actions(task)}
        shares = {name: share for name, share in self._shares.items() if name in on_offer}

        def distance(task: Task) -> float:
            actions = self._actions + _actions(task)
            off = sum((actions[name] / actions.total() - share) ** 2 for name, share in shares.items())
            return off + _VARIETY * sum(self._traits[trait] for trait in _traits(task)) / (self._tasks + 1) ** 2

        task = min(tasks, key=distance)
        self._tasks += 1
        self._actions += _actions(task)
        self._traits.update(_traits(task))
        return task


def _traits(task: Task) -> tuple[object, ...]:
    return task.kind, len(task.solution), task.goal and task.goal.page
