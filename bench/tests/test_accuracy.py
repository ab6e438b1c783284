from fractions import Fraction

import pytest

from rigs import program
from rigs.accuracy import PARTS, Check


def gate(workshop, *options):
    work = workshop.folder / "work"
    return workshop.run("accuracy", workshop.folder, "--model", "tiny", "--part", "chapters", "--work", work, *options)


def chapters(workshop, *contents):
    workshop.manifest("chapters.tsv", [(text, 1, "en", "A B") for text in contents])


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
def test_a_rate_may_reach_its_limit_but_not_pass_it(part, baseline, limit):
    def verdict(found):
        return Check("tiny", part, Fraction(baseline), found, PARTS[part].limit(Fraction(baseline))).verdict()

    assert verdict(Fraction(limit)) == "pass"
    assert verdict(Fraction(limit) + Fraction(1, 10**6)) == "MISS"


def test_only_a_worse_default_configuration_misses(workshop):
    chapters(workshop, "a x|a b")
    assert gate(workshop) == 0
    chapters(workshop, "a b|a x")
    assert gate(workshop) == 1


@pytest.mark.parametrize(("millinats", "status"), [(4, 0), (4.01, 1)])
def test_the_divergence_has_a_limit(workshop, millinats, status):
    helper = workshop.folder / "fluister-divergence"
    helper.write_text(f"#!/bin/sh\necho '{{\"millinats\": {millinats}}}'\n")
    helper.chmod(0o755)
    assert gate(workshop, "--part", "divergence", "--helpers", workshop.folder) == status


def test_results_are_kept_until_they_are_stale(workshop):
    def processes(*options):
        assert gate(workshop, *options) == 0
        return workshop.processes()

    chapters(workshop, "a b|a b", "a c|a c")
    assert processes() == ["float32 2", "default 2"]
    assert processes() == []
    workshop.build("second")
    assert processes() == ["default 2"]
    (workshop.folder / "fluister-ruy.so").write_text("a new module")
    assert processes() == ["default 2"]
    assert processes("--discard-float32") == ["float32 2"]
    assert processes("--beam-size", 1) == ["float32 2", "default 2"]
    assert processes("--no-fallback") == ["float32 2", "default 2"]
    assert processes("--model", "base") == ["float32 2", "default 2"]
    chapters(workshop, "a b|a b", "a d|a d")
    assert processes() == ["float32 1", "default 1"]


def test_flags_reach_the_default_side_alone_and_have_their_own_results(workshop):
    def flags(*options):
        assert gate(workshop, *options) == 0
        return workshop.processes("flags")

    chapters(workshop, "a b|a b")
    float32 = "--device cpu --precision float32 --sequential --no-vad --padding full"
    assert flags("--flags=--stretch 4") == [float32, "--device cpu --stretch 4"]
    assert flags("--flags=--stretch  4") == []
    assert flags("--flags=--stretch 2") == ["--device cpu --stretch 2"]
    assert flags("--device", "cpu:ruy") == ["--device cpu:ruy"]
    assert len(list(workshop.folder.glob("work/accuracy/tiny/float32/beam-5/*-en.json"))) == 1


def test_one_side_gives_no_verdict_until_the_other_has_run(workshop, capsys):
    chapters(workshop, "a b|a x")
    assert gate(workshop, "--side", "float32") == 0
    assert workshop.processes() == ["float32 1"]
    assert "incomplete" in capsys.readouterr().out
    assert gate(workshop, "--side", "default") == 1


def test_a_failed_run_says_why_and_resumes(workshop, monkeypatch, capsys):
    monkeypatch.setattr(program, "CLIPS_PER_PROCESS", 2)
    chapters(workshop, "a|a", "b|b", "broken")
    assert gate(workshop) == 2
    assert "cannot decode" in capsys.readouterr().err
    chapters(workshop, "a|a", "b|b", "c|c")
    assert gate(workshop) == 0
    assert workshop.processes() == ["float32 1", "default 2", "default 1"]
