import json
import os
from pathlib import Path

import pytest

from benchmarks import encoder
from benchmarks.errors import BenchmarkError
from benchmarks.random_model import add_cantonese


def test_each_configuration_is_warmed_up_and_rounds_are_interleaved_with_one_cache(workspace, capsys):
    manifest = workspace.manifest("clips.tsv", [("a|a", 1, "en", "a")])
    work = workspace.folder / "work"
    options = ["--peers", "--rounds", 2, "--work", work, "--flags=", "--flags=--padding full"]
    assert workspace.run("compare", manifest, *options) == 0
    assert workspace.processes("flags") == ["", "--padding full"] * 3
    assert set(workspace.processes("cache")) == {str(work / "prepared-weights")}
    output = capsys.readouterr().out
    assert "| Median time (range), s | Best time, s |" in output
    assert "| fluister --padding full | 1.00 (1.00 to 1.00)    | 1.00 " in output


@pytest.mark.parametrize(("text", "status"), [("|same", 0), ("|THREADS", 1)])
def test_one_thread_is_confined_and_must_give_the_same_segments(workspace, text, status):
    manifest = workspace.manifest("clips.tsv", [(text, 1, "en", "")])
    options = ["--part", "threads", "--threads", 2, "--work", workspace.folder / "work"]
    assert workspace.run("scaling", manifest, *options) == status
    assert workspace.processes("cpus")[1:] == [1, len(os.sched_getaffinity(0))] * 3


def test_each_encoder_is_compared_with_fluister_on_the_same_work():
    def ours(encode, project):
        stages = [("load", 1, 0), ("encode", encode, 4), ("project", project, 2)]
        report = {"stages": [{"name": name, "seconds": seconds, "runs": runs} for name, seconds, runs in stages]}
        return encoder.read_fluister_times(json.dumps(report))

    log = "timings:   encode time =  9000.00 ms /     2 runs (  4500.00 ms per run)\n  decode time = (1.00 ms per run)"
    rounds = {
        "fluister": [ours(8, 2), ours(4, 1)],
        "alone": [{encoder.ENCODER: 2.5}, {encoder.ENCODER: 4}],
        "projecting": [encoder.read_whisper_cpp_times(log)],
    }
    assert [row[1:] for row in encoder.summarize(rounds)] == [
        ["1.000", "alone", "2.500", "2.50x"],
        ["1.500", "projecting", "4.500", "3.00x"],
    ]


def test_a_missing_time_is_refused():
    with pytest.raises(BenchmarkError, match="'encode'"):
        encoder.read_fluister_times('{"stages": []}')
    with pytest.raises(BenchmarkError, match="no encode time"):
        encoder.read_whisper_cpp_times("")


def test_memory_is_measured_with_a_new_cache_each_time(workspace):
    recording = workspace.folder / "long.wav"
    recording.write_text("|a")
    for shape in encoder.SHAPES:
        (workspace.folder / f"random-{shape}").mkdir()
    assert workspace.run("encoder", "--memory", recording, "--work", workspace.folder) == 0
    caches = set(workspace.processes("cache"))
    assert len(caches) == len(encoder.SHAPES)
    assert not any(Path(cache).exists() for cache in caches)


def test_cantonese_moves_the_later_tokens_up():
    names = ["<|su|>", "<|translate|>", "<|0.00|>"]
    tokenizer = {"added_tokens": [{"id": number, "content": name} for number, name in enumerate(names, 7)]}
    add_cantonese(tokenizer)
    found = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    assert found == {"<|su|>": 7, "<|yue|>": 8, "<|translate|>": 9, "<|0.00|>": 10}
