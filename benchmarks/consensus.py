"""How often the consensus reward has no winner, grouped by similarity and by cluster, on the very same rollouts.

    python benchmarks/consensus.py GRAPH... [--groups 60] [--encoder NAME] [--endpoint URL]

A group is eight actions at one step of a task. With --endpoint a model chooses them. Otherwise stand-ins do: each takes
the solution's action with some chance, anywhere on its control, and else a random action.
"""

import argparse
import random
from itertools import chain, compress, islice
from pathlib import Path
from statistics import fmean

from tapgraph.actions import Click
from tapgraph.commands.output import print_rows
from tapgraph.models.image_encoder import ImageEncoder
from tapgraph.training.consensus import BySimilarity
from tapgraph.training.playing import play
from tapgraph.training.policies import ModelPolicy, planner, random_action
from tapgraph.training.rewards import consensus, graph_progress
from tapgraph.training.situations import Situation
from tapgraph.training.tasks import make_tasks
from tapgraph.training.tools import write_calls
from tapgraph.training.world import World

GROUP = 8
SKILLS = (0.0, 0.25, 0.5)


def stand_in(skill):
    def choose(turn):
        if turn.chance.random() >= skill:
            action = random_action(turn.screen, turn.chance)
        elif isinstance(action := planner(turn), Click) and (control := turn.episode.state.controls.taking(action)):
            box = control.element.box.within(turn.screen.box)
            action = Click(turn.chance.randrange(box.left, box.right), turn.chance.randrange(box.top, box.bottom))
        return write_calls(action, (turn.screen.width, turn.screen.height), turn.platform)

    return choose


def rollouts(world, policy, seed):
    """Each group's situation and replies, along the planner's way through each task."""
    for number, task in enumerate(make_tasks(world, seed=seed)):
        groups = []

        def sampling(turn, task=task, groups=groups):
            situation = Situation(task=task, platform=turn.platform, past=tuple(step.action for step in turn.past))
            groups.append((situation.model_dump_json(), [policy(turn) for _ in range(GROUP)]))
            return planner(turn)

        play(world, task, sampling, seed=seed, number=number, render=isinstance(policy, ModelPolicy))
        yield random.Random(number).choice(groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--groups", type=int, default=60, help="for each graph and policy")
    parser.add_argument("--encoder", help="an image encoder, such as SigLIP, in place of thumbnails")
    parser.add_argument("--endpoint")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    policies = {f"right {skill:.0%}": stand_in(skill) for skill in SKILLS}
    if given.endpoint:
        policies = {"model": ModelPolicy(given.endpoint, temperature=1.0)}
    rows = []
    for graph in given.graphs:
        with World.open(graph) as world:
            similar = BySimilarity(ImageEncoder(given.encoder) if given.encoder else None)
            rewards = {"similarity": consensus(world, similar), "cluster": consensus(world)}
            # Without telling apart the actions that stay on the page.
            rewards["page alone"] = consensus(world, lambda _, tried: [each.after.state.page for each in tried])
            progress = graph_progress(world)
            for name, policy in policies.items():
                groups = [
                    (replies, [s] * GROUP) for s, replies in islice(rollouts(world, policy, given.seed), given.groups)
                ]
                right = [[paid == 1 for paid in progress(*group)] for group in groups]
                for grouping, reward in rewards.items():
                    paid = [reward(*group) for group in groups]
                    won = list(compress(chain(*right), chain(*paid)))
                    row = {"graph": Path(graph).name, "policy": name, "grouping": grouping, "groups": len(paid)}
                    row["no winner"] = round(fmean(not any(each) for each in paid), 3)
                    row["mean reward"] = round(fmean(map(fmean, paid)), 3)
                    row["paid actions that make progress"] = round(fmean(won), 3) if won else None
                    rows.append(row)
    print_rows(rows)
    for grouping in dict.fromkeys(row["grouping"] for row in rows):
        own = [row for row in rows if row["grouping"] == grouping]
        count = sum(row["groups"] for row in own)
        share = sum(row["no winner"] * row["groups"] for row in own) / count
        print(f"By {grouping}, {share:.1%} of {count} groups have no winner.")


if __name__ == "__main__":
    main()
