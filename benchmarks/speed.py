"""Is each feature fast at full size? Each time stands beside its baseline or floor. Run it on a quiet machine.

    python benchmarks/speed.py [RECORDING] [--steps 100000] [--only PART]... [--engine embedded]

The inputs are made by seed: one app of 300 pages whose lists never show the same rows twice, and an app of 15 pages for
each 1,000 steps. A RECORDING with screenshots and hierarchies takes the place of the drawn screenshots.

  startup            --help, and what `stats` and `path` load
  pictures           ingest with screenshots, a bare screenshot, and predict with its picture
  ingest, add        the whole ingest, and one more run
  python, cli, http  a step, and the first answer of each other feature, through that interface
  plans              whether a query behind locate, check or predict scans the graph
  upkeep             doctor, backup, rename, recluster and forget

It exits with 1 if a goal is missed.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import corpus, growth, pictures, startup
from speed.measure import Bench

PARTS, ENGINES = ("startup", "pictures", *growth.PARTS), ("embedded", "neo4j")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path, nargs="?")
    parser.add_argument("--steps", type=int, default=100_000, help="a multiple of 10,000")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--engine", action="append", choices=ENGINES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu", action="store_true", help="CPU time on one worker, without that of any server")
    given = parser.parse_args()
    if given.steps <= 0 or given.steps % (20 * corpus.STEPS_A_FOLDER):
        parser.error("--steps must be a multiple of 10,000")
    parts = set(given.only or PARTS)
    with TemporaryDirectory(prefix="tapgraph-speed-") as scratch:
        os.environ.update(TAPGRAPH_CACHE=f"{scratch}/cache", TAPGRAPH_IMAGES=f"{scratch}/images")
        bench = Bench(Path(scratch), given.seed, given.cpu)
        if "startup" in parts:
            startup.measure(bench)
        if "pictures" in parts:
            pictures.measure(bench, given.recording)
        if parts.intersection(growth.PARTS):
            folders = corpus.write(bench.scratch / "recordings", given.steps, given.seed)
            for engine in dict.fromkeys(given.engine or ENGINES):
                growth.measure(bench, engine, folders, given.steps, parts)
    print(f"\nGoals missed: {bench.missed}")
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
