"""The Ray stage without Ray. tests/bindings/ray tests it on a cluster."""

import shutil

import numpy as np

from fluister.ray import Transcriber
from fluister.ray.__main__ import is_done, plan


def test_each_file_of_a_folder_gets_a_transcript_or_an_error(data, tmp_path):
    sound, texts = tmp_path / "sound", tmp_path / "texts"
    (sound / "a").mkdir(parents=True)
    for name in ("a/yes.OPUS", ".hidden.opus"):
        shutil.copy(data / "word.opus", sound / name)
    for name in ("bad.mp3", "notes.txt"):
        (sound / name).write_text("no sound")
    rows = plan(sound, texts)
    results = Transcriber("tiny", formats=["txt", "srt"], options={"language": "en"})(batch_of(rows))
    assert list(results["path"]) == [str(sound / "a/yes.OPUS"), str(sound / "bad.mp3")]
    assert list(results["text"]) == [" Yes.", ""]
    assert results["error"][0] == ""
    assert "bad.mp3" in results["error"][1]
    assert {path.name for path in texts.rglob("[!.]*.*")} == {"yes.OPUS.txt", "yes.OPUS.srt"}
    assert (texts / "a/yes.OPUS.txt").read_text() == "Yes.\n"


def batch_of(rows):
    return {name: np.array([row[name] for row in rows], dtype=object) for name in ("path", "output")}


def test_an_existing_file_is_kept_and_only_the_same_audio_counts_as_done(data, tmp_path):
    sound, text = tmp_path / "a.opus", tmp_path / "a.txt"
    row = {"path": str(sound), "output": str(tmp_path / "a")}
    shutil.copy(data / "word.opus", sound)
    Transcriber("tiny", formats=["txt"])(batch_of([row]))
    text.write_text("corrected")
    sound.touch()
    assert is_done(row, ["txt"])

    resuming = Transcriber("tiny", formats=["txt", "srt"], resume=True)
    assert resuming(batch_of([row]))["warnings"][0] == ""
    assert text.read_text() == "corrected"

    shutil.copy(data / "sample.opus", sound)
    assert not is_done(row, ["txt"])
    assert "a.txt.bak" in resuming(batch_of([row]))["warnings"][0]
    assert (tmp_path / "a.txt.bak").read_text() == "corrected"

    text.write_text("again")
    Transcriber("tiny", formats=["txt"], overwrite=True)(batch_of([row]))
    assert "morning train" in text.read_text()
    assert not (tmp_path / "a.txt.2.bak").exists()


def test_a_file_that_is_cut_short_is_incomplete_and_not_done(cut_wav, tmp_path):
    row = {"path": str(cut_wav), "output": str(tmp_path / "a")}
    results = Transcriber("tiny", formats=["txt"])(batch_of([row]))
    assert (results["status"][0], results["lost_spans"][0]) == ("incomplete", "[[4.0, 9.0]]")
    assert "morning train" in (tmp_path / "a.txt").read_text()
    assert not is_done(row, ["txt"])
