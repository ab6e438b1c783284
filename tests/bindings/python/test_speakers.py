from pathlib import Path

import numpy as np
import pytest

from fluister import BatchedInferencePipeline, Diarizer, WhisperModel, decode_audio, download_model


@pytest.fixture(scope="module")
def speaker_model():
    return next((Path(__file__).parents[3] / "build/senko").rglob("campplus_cn_en_common.pt"))


@pytest.fixture(scope="module")
def dialogue(data):
    return np.concatenate([decode_audio(data / "sample.opus"), decode_audio(data / "german.opus")])


def test_segments_and_words_have_speakers(model, speaker_model, dialogue, data):
    diarizer = Diarizer(names=["Ann"], voices={"Max": data / "dutch.opus"}, speaker_model=speaker_model)
    for engine in (model, BatchedInferencePipeline(model)):
        segments = list(engine.transcribe(dialogue, diarize=diarizer)[0])
        assert {(segment.speaker, segment.start > 9) for segment in segments} == {("Ann", False), ("Max", True)}
        assert all(
            segment.words and {word.speaker for word in segment.words} == {segment.speaker} for segment in segments
        )


def test_turns_need_no_transcription(speaker_model, dialogue):
    turns = Diarizer((2, 3), speaker_model=speaker_model).turns(dialogue)
    assert (turns[0].speaker, turns[-1].speaker) == ("Speaker 1", "Speaker 2")
    assert turns[-1].end == pytest.approx(17.4, abs=0.4)


def test_bad_settings_are_refused_before_any_download():
    with pytest.raises(ValueError, match="from 1 to 32"):
        Diarizer(0, local_files_only=True)
    with pytest.raises(TypeError, match="list of names"):
        Diarizer(names="Ann", local_files_only=True)


def test_the_default_diarizer_follows_the_models_download_settings(dialogue, tmp_path):
    model = WhisperModel(download_model("tiny"), download_root=tmp_path, local_files_only=True)
    with pytest.raises(ConnectionError, match=f"{tmp_path}, and downloads are off"):
        model.transcribe(dialogue, diarize=True)
