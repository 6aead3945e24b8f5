"""Blends datasets, such as real and synthetic ones, by ratio or by count."""

import math
import random
from collections.abc import Sequence
from fractions import Fraction

from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.progress import Progress
from tapgraph.training.dataset_folder import Contents, DatasetFolder, fingerprint, writing_dataset
from tapgraph.training.examples import Example, Format


def mix(
    folders: Sequence[StrPath],
    out: StrPath,
    *,
    ratio: Sequence[float] | None = None,
    total: int | None = None,
    counts: Sequence[int | None] | None = None,
    format: Format = "trl",
    seed: int = 0,
    progress: Progress | None = None,
) -> Contents:
    """Shuffles a sample of each folder's training rows into one dataset. No row is repeated.

    A `ratio` gives the largest mix that keeps to it, or one of `total` rows. A count of None takes all. Every held-out
    row is kept apart, and no folder gives training rows of a task that another holds out.
    """
    sources = [DatasetFolder(folder) for folder in folders]
    held = [(source, example) for source in sources for example in source.examples("held_out")]
    held_groups, seen = {example.group for _, example in held}, {fingerprint(example) for _, example in held}
    chance = random.Random(seed)
    with writing_dataset(out, format) as dataset:
        pools: list[list[Example]] = [[] for _ in sources]
        for source, pool in zip(sources, pools, strict=True):
            for example in source.examples("train"):
                if example.group in held_groups:
                    dataset.leave_out("a task that another dataset holds out")
                elif (key := fingerprint(example)) in seen:
                    dataset.leave_out("a repeat")
                else:
                    seen.add(key)
                    pool.append(example)
        if len({example.kind == "policy" for pool in pools for example in pool}) > 1:
            raise InputError("some rows are for a policy and some for the writer; mix each kind by itself")
        wanted = wanted_counts([len(pool) for pool in pools], ratio, total, counts)
        taken = []
        for source, pool, count in zip(sources, pools, wanted, strict=True):
            if count > len(pool):
                raise InputError(f"{source.folder} has {len(pool):,} rows to give, not {count:,}; ask for fewer")
            taken += [(source, example) for example in chance.sample(pool, count)]
        chance.shuffle(taken)
        copied = set[str]()
        for done, (source, example) in enumerate(rows := taken + held, 1):
            for picture in (picture for picture in example.pictures if picture.file not in copied):
                if dataset.picture(source.image(picture), picture.origin) != picture:
                    raise InputError(f"{source.folder / picture.file} has been changed; export the dataset again")
                copied.add(picture.file)
            dataset.add(example, "train" if done <= len(taken) else "held_out")
            if progress:
                progress(done, len(rows))
    return dataset.contents


def wanted_counts(
    sizes: Sequence[int], ratio: Sequence[float] | None, total: int | None, counts: Sequence[int | None] | None
) -> list[int]:
    if counts is not None and (ratio is not None or total is not None):
        raise InputError("give --counts, or --ratio and --total, but not both")
    numbers = counts if counts is not None else ratio if ratio is not None else sizes
    if len(numbers) != len(sizes):
        raise InputError(f"there are {len(sizes)} datasets and {len(numbers)} numbers; give one number for each")
    if not all(number is None or 0 <= number < math.inf for number in (*numbers, total)):
        raise InputError("a ratio, a count and a total must be 0 or more")
    if counts is not None:
        return [size if count is None else count for size, count in zip(sizes, counts, strict=True)]
    weights = [Fraction(str(number)) for number in numbers]
    if not any(weights):
        raise InputError("the mix would be empty; give a ratio above 0, of datasets that have rows")
    shares = [weight / sum(weights) for weight in weights]
    if total is None:
        total = min(math.floor(size / share) for size, share in zip(sizes, shares, strict=True) if share)
    wanted = [math.floor(total * share) for share in shares]
    for index in sorted(range(len(sizes)), key=lambda i: wanted[i] - total * shares[i])[: total - sum(wanted)]:
        wanted[index] += 1  # the largest remainders
    return wanted
