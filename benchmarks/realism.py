"""Checks the comparison of image sets on real crawls, and applies it to screens that tapgraph draws.

    python benchmarks/realism.py CRAWLS --scratch DIR [--images 100] [--dino facebook/dinov2-small]

CRAWLS holds a folder for each crawl, named APP or APP-N. The last two apps are real sets that give the scale. The
others' screens are pooled and cut into two halves at random. The first half is compared with the second: as it is,
blurred, drawn as Level 2, and drawn from its hierarchies alone, as plainly as the elements that a model adds.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path

from PIL import ImageFilter

from tapgraph.evaluation.image_sets import ImageSet, Picture
from tapgraph.evaluation.realism import realism
from tapgraph.generation.prediction import Compiled
from tapgraph.ingest.readers import read_recordings
from tapgraph.models.image_encoder import ImageEncoder
from tapgraph.render.renderer import Renderer
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

BLUR = 1 / 270  # of the width: 4 pixels in 1080


def hierarchies_of(folders, scratch):
    """The hierarchy of each screenshot that has one."""
    recordings = [recording for folder in folders for recording in read_recordings(folder, scratch)]
    captures = [step.before for recording in recordings for run in recording.runs for step in run.steps]
    captures += [capture for recording in recordings for capture in recording.loose]
    return {capture.screenshot: capture.hierarchy for capture in captures if capture.screenshot and capture.hierarchy}


def sampled(name, files, most):
    return ImageSet(name, [Picture(file) for file in sorted(files)]).sampled(most)


def derived(name, source, make, scratch):
    """A picture made from each of a set's. They are kept, so that a second run is quick."""
    (folder := scratch / name).mkdir(parents=True, exist_ok=True)
    pictures = [Picture(folder / f"{Screenshot.load(each.file).digest}.png") for each in source.pictures]
    for original, picture in zip(source.pictures, pictures, strict=True):
        if not picture.file.exists():
            make(original.file).save(picture.file, compress_level=1)
    return ImageSet(name, pictures)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crawls", type=Path)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--covered", type=int, default=20)
    parser.add_argument("--dino", default="facebook/dinov2-small")
    given = parser.parse_args()
    crawls = sorted(folder for folder in given.crawls.iterdir() if folder.is_dir())
    apps = sorted({folder.name.split("-")[0] for folder in crawls})
    pool, *rest = (
        hierarchies_of([folder for folder in crawls if folder.name.split("-")[0] in part], given.scratch)
        for part in (apps[:-2], apps[-2:-1], apps[-1:])
    )
    pictures = sampled("pool", pool, 2 * given.images).pictures
    random.Random(0).shuffle(pictures)
    first, second = ImageSet("first half", pictures[::2]), ImageSet("second half", pictures[1::2])
    real = [first, *(sampled(f"other app {n}", files, given.images // 2) for n, files in enumerate(rest, 1))]
    encoder = ImageEncoder(given.dino)

    def report(made, covered=0):
        found = realism(made, real, encoder, images=given.images, covered=covered, workers=1)
        print(json.dumps({"made": made.name} | found.to_dict()), flush=True)

    def blurred(file):
        image = Screen.load(file, pool[file]).image()
        return image.filter(ImageFilter.GaussianBlur(BLUR * image.width))

    with Renderer() as renderer:

        def rendered(file):
            return Screenshot.load(Compiled(Screen.load(file, pool[file]), renderer).png).decode()

        def plain(file):
            bare = replace(Screen.load(file, pool[file]), screenshot=None)
            return Screenshot.load(Compiled(bare, renderer).png).decode()

        report(second)
        report(derived("blurred", second, blurred, given.scratch))
        report(derived("plain", second, plain, given.scratch))
        report(derived("rendered", second, rendered, given.scratch), given.covered)


if __name__ == "__main__":
    main()
