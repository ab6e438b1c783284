import pytest

from benchmarks import accuracy, program
from benchmarks.faults import find_faults


def run_accuracy(workspace, *options):
    work = workspace.folder / "work"
    fixed = ("--model", "tiny", "--check", "approximations", "--set", "chapters", "--work", work)
    return workspace.run("accuracy", workspace.folder, *fixed, *options)


def chapters(workspace, *contents, transcript="A B"):
    workspace.manifest("chapters.tsv", [(text, 1, "en", transcript) for text in contents])


def failures(capsys):
    return [line for line in capsys.readouterr().out.splitlines() if "FAIL" in line]


def test_only_a_worse_default_configuration_fails(workspace):
    chapters(workspace, "a x|a b")
    assert run_accuracy(workspace) == 0
    chapters(workspace, "a b|a x")
    assert run_accuracy(workspace) == 1


def test_too_few_words_cannot_show_that_an_approximation_is_harmless(workspace, capsys):
    chapters(workspace, *["a x|a b", "a b|a x"] * 4)
    assert run_accuracy(workspace) == 1
    [failure] = failures(capsys)
    assert "pooled" in failure


@pytest.mark.parametrize(
    ("contents", "fault"), [("a x|a een", "the language of 1 in 1 clips"), ("a x.|a x", "0 punctuation marks")]
)
def test_an_approximation_must_keep_the_language_and_the_punctuation(workspace, capsys, contents, fault):
    chapters(workspace, contents)
    assert run_accuracy(workspace) == 1
    [failure] = failures(capsys)
    assert fault in failure


def test_each_half_has_every_second_recording(workspace):
    chapters(workspace, "a b|a b", "a b|a x", "a c|a c")
    assert run_accuracy(workspace, "--half", 1) == 0
    assert run_accuracy(workspace, "--half", 2) == 1


@pytest.mark.parametrize(("millinats", "merged", "status"), [(4, 4, 0), (4.01, 4, 1), (1, 4.01, 1)])
def test_the_divergence_has_a_limit(workspace, millinats, merged, status):
    helper = workspace.folder / "fluister-divergence"
    helper.write_text(f'#!/bin/sh\necho \'{{"millinats": {millinats}, "millinats_with_merging": {merged}}}\'\n')
    helper.chmod(0o755)
    assert run_accuracy(workspace, "--check", "divergence", "--helpers", workspace.folder) == status


@pytest.mark.parametrize(
    ("own", "other", "faults"),
    [
        ("a b c", "a b", []),
        ("a b x", "a b x", ["0 missing words are fewer than 0"]),
        ("x y z", "a b", ["is not worse beyond chance"]),
    ],
)
def test_conversations_are_compared_with_the_better_configuration_of_faster_whisper(
    workspace, monkeypatch, capsys, own, other, faults
):
    def faster_whisper(_, clips, extra):
        result = {"text": other if extra else "", "segments": [], "language": "en"}
        return accuracy.Scores("other", [find_faults(clip, result) for clip in clips])

    monkeypatch.setattr(accuracy.Scorer, "faster_whisper", faster_whisper)
    workspace.manifest("conversations.tsv", [(f"|{own}", 1, "en", "a b c")])
    assert run_accuracy(workspace, "--check", "engines", "--set", "conversations") == len(faults)
    assert all(fault in line for fault, line in zip(faults, failures(capsys), strict=True))


def test_a_set_without_its_manifest_is_an_error(workspace, capsys):
    assert run_accuracy(workspace) == 2
    assert "chapters.tsv" in capsys.readouterr().err


def test_results_are_cached_until_they_are_stale(workspace):
    def processes(*options):
        assert run_accuracy(workspace, *options) == 0
        return workspace.processes()

    both = ["default 2", "exact 2"]
    chapters(workspace, "a b|a b", "a c|a c")
    assert processes() == both
    assert processes() == []
    workspace.build("second")
    assert processes() == both
    (workspace.folder / "fluister-ruy.so").write_text("a new module")
    assert processes() == both
    assert processes("--beam-size", 1) == both
    assert processes("--model", "base") == both
    chapters(workspace, "a b|a b", "a d|a d")
    assert processes() == ["default 1", "exact 1"]


def test_extra_flags_apply_only_to_the_configuration_under_test_and_are_cached_separately(workspace):
    def flags(*options):
        assert run_accuracy(workspace, *options) == 0
        return [text.replace(" --word-timestamps", "") for text in workspace.processes("flags")]

    chapters(workspace, "a b|a b")
    exact = "--device cpu --padding full --merging off --beam-pruning off"
    assert flags("--flags=--stretch 4") == ["--device cpu --stretch 4", exact]
    assert flags("--flags=--stretch  4") == []
    assert flags("--device", "cpu:ruy") == ["--device cpu:ruy"]
    assert flags("--flags=--stretch 4", "--baseline=--sequential") == ["--device cpu --sequential"]


def test_a_failed_run_says_why_and_resumes(workspace, monkeypatch, capsys):
    monkeypatch.setattr(program, "CLIPS_PER_PROCESS", 2)
    chapters(workspace, "a|a", "b|b", "broken")
    assert run_accuracy(workspace) == 2
    assert "cannot decode" in capsys.readouterr().err
    chapters(workspace, "a|a", "b|b", "c|c")
    assert run_accuracy(workspace) == 0
    assert workspace.processes() == ["default 1", "exact 2", "exact 1"]
