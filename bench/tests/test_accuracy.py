from fractions import Fraction

import pytest

from benchmarks import program
from benchmarks.accuracy import PARTS, Check


def run_accuracy(workspace, *options):
    work = workspace.folder / "work"
    return workspace.run(
        "accuracy", workspace.folder, "--model", "tiny", "--part", "chapters", "--work", work, *options
    )


def chapters(workspace, *contents):
    workspace.manifest("chapters.tsv", [(text, 1, "en", "A B") for text in contents])


@pytest.mark.parametrize(
    ("part", "baseline", "limit"),
    [
        ("english", "5", "5.2"),
        ("english", "10", "10.3"),
        ("languages", "2", "2.1"),
        ("languages", "40", "42"),
        ("chapters", "4", "4.3"),
        ("chapters", "10", "10.5"),
    ],
)
def test_an_error_rate_may_equal_its_limit_but_not_exceed_it(part, baseline, limit):
    def status(found):
        return Check("tiny", part, Fraction(baseline), found, PARTS[part].limit(Fraction(baseline))).status()

    assert status(Fraction(limit)) == "pass"
    assert status(Fraction(limit) + Fraction(1, 10**6)) == "FAIL"


def test_only_a_worse_default_configuration_fails(workspace):
    chapters(workspace, "a x|a b")
    assert run_accuracy(workspace) == 0
    chapters(workspace, "a b|a x")
    assert run_accuracy(workspace) == 1


@pytest.mark.parametrize(("millinats", "status"), [(4, 0), (4.01, 1)])
def test_the_divergence_has_a_limit(workspace, millinats, status):
    helper = workspace.folder / "fluister-divergence"
    helper.write_text(f"#!/bin/sh\necho '{{\"millinats\": {millinats}}}'\n")
    helper.chmod(0o755)
    assert run_accuracy(workspace, "--part", "divergence", "--helpers", workspace.folder) == status


def test_results_are_cached_until_they_are_stale(workspace):
    def processes(*options):
        assert run_accuracy(workspace, *options) == 0
        return workspace.processes()

    chapters(workspace, "a b|a b", "a c|a c")
    assert processes() == ["float32 2", "default 2"]
    assert processes() == []
    workspace.build("second")
    assert processes() == ["default 2"]
    (workspace.folder / "fluister-ruy.so").write_text("a new module")
    assert processes() == ["default 2"]
    assert processes("--discard-float32") == ["float32 2"]
    assert processes("--beam-size", 1) == ["float32 2", "default 2"]
    assert processes("--no-fallback") == ["float32 2", "default 2"]
    assert processes("--model", "base") == ["float32 2", "default 2"]
    chapters(workspace, "a b|a b", "a d|a d")
    assert processes() == ["float32 1", "default 1"]


def test_extra_flags_apply_only_to_the_default_configuration_and_are_cached_separately(workspace):
    def flags(*options):
        assert run_accuracy(workspace, *options) == 0
        return workspace.processes("flags")

    chapters(workspace, "a b|a b")
    float32 = "--device cpu --precision float32 --sequential --no-vad --padding full"
    assert flags("--flags=--stretch 4") == [float32, "--device cpu --stretch 4"]
    assert flags("--flags=--stretch  4") == []
    assert flags("--flags=--stretch 2") == ["--device cpu --stretch 2"]
    assert flags("--device", "cpu:ruy") == ["--device cpu:ruy"]
    assert len(list(workspace.folder.glob("work/accuracy/tiny/float32/beam-5/*-en.json"))) == 1


def test_a_check_is_incomplete_until_both_configurations_have_run(workspace, capsys):
    chapters(workspace, "a b|a x")
    assert run_accuracy(workspace, "--side", "float32") == 0
    assert workspace.processes() == ["float32 1"]
    assert "incomplete" in capsys.readouterr().out
    assert run_accuracy(workspace, "--side", "default") == 1


def test_a_failed_run_says_why_and_resumes(workspace, monkeypatch, capsys):
    monkeypatch.setattr(program, "CLIPS_PER_PROCESS", 2)
    chapters(workspace, "a|a", "b|b", "broken")
    assert run_accuracy(workspace) == 2
    assert "cannot decode" in capsys.readouterr().err
    chapters(workspace, "a|a", "b|b", "c|c")
    assert run_accuracy(workspace) == 0
    assert workspace.processes() == ["float32 1", "default 2", "default 1"]
