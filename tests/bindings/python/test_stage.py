"""The Ray stage without Ray. tests/bindings/ray has it on a cluster."""

import shutil

import numpy as np

from fluister.ray import Transcriber
from fluister.ray.__main__ import plan


def test_each_file_of_a_folder_gets_a_transcript_or_an_error(data, tmp_path):
    sound, texts = tmp_path / "sound", tmp_path / "texts"
    (sound / "a").mkdir(parents=True)
    for name in ("a/yes.OPUS", ".hidden.opus"):
        shutil.copy(data / "word.opus", sound / name)
    for name in ("bad.mp3", "notes.txt"):
        (sound / name).write_text("no sound")
    rows = plan(sound, texts)
    batch = {name: np.array([row[name] for row in rows], dtype=object) for name in ("path", "output")}

    results = Transcriber("tiny", formats=["txt", "srt"], options={"language": "en"})(batch)
    assert list(results["path"]) == [str(sound / "a/yes.OPUS"), str(sound / "bad.mp3")]
    assert list(results["text"]) == [" Yes.", ""]
    assert results["error"][0] == ""
    assert "bad.mp3" in results["error"][1]
    assert {path.name for path in texts.rglob("*.*")} == {"yes.OPUS.txt", "yes.OPUS.srt"}
    assert (texts / "a/yes.OPUS.txt").read_text() == "Yes.\n"
