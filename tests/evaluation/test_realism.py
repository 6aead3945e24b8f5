"""The comparison of image sets."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tapgraph.evaluation.realism import coverage, entropy
from tapgraph.evaluation.two_samples import Sample, classifier_auc, distances


def cloud(seed, shift=0.0, count=120):
    return Sample.of(np.random.default_rng(seed).normal(shift, 1, (count, 12)))


def test_samples_of_one_distribution_are_not_told_apart():
    assert classifier_auc(cloud(1), cloud(2)) == pytest.approx(0.5, abs=0.1)
    assert distances(cloud(1), [cloud(2)]).mmd.value < 0.06
    assert classifier_auc(cloud(1, 1), cloud(2)) > 0.95


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0, 0.3), (-0.7, 0.75, 1.3), (2, 1.5, 4)])
def test_the_ratio_is_in_units_of_how_far_real_sets_lie_apart(shift, low, high):
    ratio = distances(cloud(1, shift), [cloud(2), cloud(3, 0.7)]).ratio
    assert low <= ratio.value <= high
    assert ratio.low <= ratio.value <= ratio.high


def test_real_sets_that_are_alike_give_no_ratio():
    assert distances(cloud(1, 1), [cloud(2), cloud(3)]).ratio is None


def test_frames_of_one_run_do_not_pass_for_independent_ones():
    runs = [str(number // 8) for number in range(160)]
    first, second = (np.repeat(np.random.default_rng(seed).normal(size=(20, 64)), 8, axis=0) for seed in (1, 2))
    assert classifier_auc(Sample.of(first), Sample.of(second)) > 0.95
    assert classifier_auc(Sample.of(first, runs), Sample.of(second, runs)) < 0.75


def test_entropy():
    assert entropy(Counter(click=7)) == 0
    assert entropy(Counter(click=2, type=2, swipe=2)) == pytest.approx(math.log2(3))


def test_a_fuller_screen_is_more_covered(tmp_path):
    for rows in (1, 8):
        draw = ImageDraw.Draw(image := Image.new("RGB", (300, 500), "white"))
        for row in range(rows):
            draw.text((20, 40 + 55 * row), "Water the plants", "black", font_size=28)
        image.save(tmp_path / f"{rows}.png")
    assert 0 < 4 * coverage(tmp_path / "1.png") < coverage(tmp_path / "8.png") < 1


class MeanColour:
    def __init__(self, name):
        self.name = name

    def encode(self, pictures):
        return np.array([np.asarray(picture).mean((0, 1)) for picture in pictures])


def test_the_command_reads_recordings_and_folders_of_images(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tapgraph.commands.compare.ImageEncoder", MeanColour)
    for name, red in (("made", 200), ("real", 20), ("more", 90)):
        (tmp_path / name).mkdir()
        for number in range(12):
            Image.new("RGB", (40, 80), (red + number, 99, 99)).save(tmp_path / name / f"{number}.png")
    lines = [{"run": n // 4, "screenshot": f"{n}.png", "action": "back" if n % 2 else "tap 5 5"} for n in range(12)]
    (tmp_path / "made/steps.jsonl").write_text("\n".join(map(json.dumps, lines)))
    sets = [tmp_path / name for name in ("made", "real", "more")]
    found = cli("compare", *sets, "--covered", 0, "--json").json
    assert found["auc"] == 1 and found["ratio"]["value"] > 1
    made, real, _ = found["sets"]
    assert (made["runs"], made["mean_length"], made["action_entropy"], real["runs"]) == (3, 4, 1, 0)
    assert "give a second real set" in cli("compare", *sets[:2], "--covered", 0).out
    (tmp_path / "real/0.png").replace(tmp_path / "0.png")
    assert cli("compare", sets[0], tmp_path / "0.png").code == 2
