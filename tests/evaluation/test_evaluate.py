import pytest
from evaluated_app import record_halves
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from notes_app import record_tour

from tapgraph.evaluation import evaluate
from tapgraph.evaluation.calibration import Forecast, calibration
from tapgraph.evaluation.figures import Figure


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record_halves(tmp_path_factory.mktemp("halves"))


def test_each_measure_counts_its_own_steps(recording):
    evaluation = evaluate(recording, share=0.5)
    assert (evaluation.known_steps, evaluation.cases, evaluation.known_next_page) == (5, 5, Figure(0.8, 5))
    assert evaluation.methods["rules"].measures == {
        "accuracy": Figure(0.6, 5),
        "accuracy_when_changed": Figure(0.5, 4),
        "accuracy_when_recorded": Figure(1, 1),
        "accuracy_when_inferred": Figure(1, 1),
        "reachable_recall": Figure(2 / 3, 3),
        "refused": Figure(0.6, 5),
        "refusal_precision": Figure(1 / 3, 3),
        "refusal_recall": Figure(1, 1),
        "false_invalid": Figure(0, 4),
        "failed": Figure(0, 2),
    }
    assert evaluation.methods["rules"].by_action == {"click": Figure(2 / 3, 3), "key back": Figure(0.5, 2)}
    assert evaluation.methods["grid only"].measures["accuracy_when_changed"] == Figure(0.25, 4)
    assert evaluation.methods["stays the same"].measures["accuracy"] == Figure(0.2, 5)
    assert {rule: (r.n, r.came_true) for rule, r in evaluation.calibration.by_rule.items()} == {
        "control": (1, 1),
        "row": (1, 1),
    }


def test_the_command_prints_tables_or_json_and_shows_progress(cli, recording):
    ran = cli("evaluate", recording, "--share", 0.5)
    assert ran.code == 0
    assert "Predicting (rules): 5 of 5" in ran.err
    assert "these figures are rough" in ran.out
    line = next(line for line in ran.out.splitlines() if line.startswith("Next screen is right"))
    assert line.split()[4:] == ["0.600", "(n=5)", "0.400", "(n=5)", "0.200", "(n=5)"]
    sampled = [cli("evaluate", recording, "--share", 0.5, "--sample", 3, "--json").json for _ in range(2)]
    assert sampled[0] == sampled[1]
    assert sampled[0]["methods"]["rules"]["measures"]["accuracy"]["n"] == 3


def test_the_report_is_one_file_with_the_worst_first_and_app_text_as_text(tmp_path):
    markup = "&lt;script&gt;go()&lt;/script&gt;"
    recording = record_halves(tmp_path / "<i>app", renamed=("More options", markup))
    evaluation = evaluate(recording, share=0.5, out=tmp_path / "out", pictured=3)
    page = html.parse(evaluation.report).getroot()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.html"]
    assert "<i>app" in page.findtext(".//h1")
    assert str(tmp_path) not in page.text_content()
    steps = page.findall(".//article")
    assert ["wrong, overlap" in step.text_content() for step in steps] == [True, True, False]
    assert "<script>go()</script>" in steps[0].text_content() + steps[1].text_content()
    assert not page.xpath("//script | //link | //*[@href]")
    assert [image.get("src")[:15] for image in page.iter("img")] == ["data:image/webp"] * 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "too few steps to evaluate: 4 can be held out"),
        (["--share", "70"], "not in the range"),
        (["--share", "nan"], "between 0 and 1"),
        (["--out", "tour/steps.jsonl"], "cannot write to"),
        (["--judge-model", "some/model"], "--judge URL"),
        (["missing"], "cannot read missing"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    ran = cli("evaluate", record_tour(tmp_path / "tour"), *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err.splitlines()[-1]


def test_ece_weighs_each_band_by_its_size():
    sure = [Forecast("control", 0.9, came_true) for came_true in (True, True, True, False)]
    found = calibration([*sure, Forecast("row", 0.3, True)])
    assert list(found.by_confidence) == ["0.2-0.4", "0.8-1.0"]
    assert found.overall.ece == pytest.approx(0.8 * 0.15 + 0.2 * 0.7)
    assert found.by_rule["control"].ece == pytest.approx(0.15)


@given(st.lists(st.builds(Forecast, st.sampled_from("ab"), st.floats(0, 1), st.booleans()), min_size=1))
def test_every_target_is_in_one_band_and_gaps_never_cancel(forecasts):
    found = calibration(forecasts)
    for groups in (found.by_confidence, found.by_rule):
        assert sum(group.n for group in groups.values()) == len(forecasts)
    assert abs(found.overall.confidence - found.overall.came_true) - 1e-9 <= found.overall.ece <= 1


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    expected = binomtest(7, 20).proportion_ci(method="wilson")
    assert Figure(7 / 20, 20).interval() == pytest.approx(tuple(expected), abs=1e-4)
