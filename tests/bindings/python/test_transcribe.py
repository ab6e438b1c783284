import io
import json
import logging
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fluister
from fluister import BatchedInferencePipeline, WhisperModel, decode_audio, download_model, format_timestamp
from fluister.tokenizer import Tokenizer
from fluister.vad import get_speech_timestamps

RATE = 16000


def text_of(result):
    return "".join(segment.text for segment in result[0])


def test_segments_match_the_command_line(model, data):
    command = [sys.executable, "-m", "fluister", "-m", "tiny", "--word-timestamps", "-f", "json", "-o", "-"]
    expected = json.loads(subprocess.check_output([*command, data / "list.opus"]))["segments"]
    segments, info = model.transcribe(data / "list.opus", word_timestamps=True)
    found = list(segments)
    assert [(one.tokens, one.start, one.end) for one in found] == [
        (one["tokens"], pytest.approx(one["start"]), pytest.approx(one["end"])) for one in expected
    ]
    assert [one.id for one in found] == list(range(1, len(found) + 1))
    assert all(one.text == "".join(word.word for word in one.words) for one in found)
    assert info.duration >= found[-1].end > 30


def test_each_kind_of_input_gives_the_same_text(model, data, tmp_path):
    path = data / "sample.opus"
    samples = decode_audio(path)
    strided = np.repeat(samples.astype(np.float64), 2)[::2]
    inputs = [str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), samples, strided]
    assert {text_of(model.transcribe(audio)) for audio in inputs} == {text_of(model.transcribe(path))}

    # This file has its index at the end, so reading it needs seeking.
    subprocess.run(["ffmpeg", "-loglevel", "error", "-i", path, tmp_path / "a.mp4"], check=True)
    with (tmp_path / "a.mp4").open("rb") as file:
        assert "morning train" in text_of(model.transcribe(file))


def test_an_input_array_may_be_reused_at_once(model, data):
    samples = decode_audio(data / "word.opus")
    result = model.transcribe(samples, language="en")
    samples[:] = 0
    assert "Yes" in text_of(result)


def test_the_language_is_known_before_the_first_segment(model, data):
    _, info = model.transcribe(data / "dutch.opus")
    assert (info.language, info.language_probability) == info.all_language_probs[0]
    assert info.language == model.detect_language(decode_audio(data / "dutch.opus"))[0] == "nl"
    assert sorted(code for code, _ in info.all_language_probs) == sorted(model.supported_languages)
    assert model.transcribe(data / "word.opus", language="English")[1].language == "en"


@pytest.mark.parametrize(("tag", "code"), [("en-US", "en"), ("pt_BR", "pt"), ("nb", "no"), ("jv", "jw")])
def test_a_language_tag_is_understood(model, tag, code):
    assert model.transcribe(np.zeros(9), language=tag)[1].language == code


def test_a_temperature_above_one_is_logged(model, data, caplog):
    text_of(model.transcribe(data / "word.opus", language="en", temperature=3))
    assert "The temperature is 3." in caplog.text


@pytest.mark.parametrize("seconds", [0, 5])
@pytest.mark.parametrize("options", [{}, {"vad_filter": True, "vad_parameters": {"threshold": 0.6}}])
def test_silence_has_no_segments(model, seconds, options):
    segments, info = model.transcribe(np.zeros(seconds * RATE), **options)
    assert (list(segments), info.duration, info.duration_after_vad, info.language_probability) == ([], seconds, 0, 0)


def test_clips_and_vad_options_choose_the_parts(model, data):
    word = decode_audio(data / "word.opus")
    audio = np.concatenate([np.zeros(4 * RATE), word, np.zeros(40 * RATE), decode_audio(data / "sample.opus")])
    assert "Yes" not in text_of(model.transcribe(audio, clip_timestamps="40"))
    assert text_of(model.transcribe(audio, clip_timestamps=[0, 10])).strip() == "Yes."
    clips = [{"start": 3.0, "end": 8.0}, {"start": 44.0, "end": 53.5}]
    segments, _ = BatchedInferencePipeline(model).transcribe(audio, clip_timestamps=clips)
    assert [{"start": one.start, "end": one.end} for one in segments] == clips

    assert [part["start"] // RATE for part in get_speech_timestamps(audio)] == [3, 44]
    only_long = text_of(model.transcribe(audio, vad_filter=True, vad_parameters={"min_speech_duration_ms": 2000}))
    assert "morning train" in only_long
    assert "Yes" not in only_long


def test_the_names_that_newer_clients_use(model, data, tmp_path):
    assert model.hf_tokenizer.encode(" The morning", add_special_tokens=False).ids == [440, 2446]
    with pytest.raises(OSError, match="tiny"):
        WhisperModel("tiny", download_root=tmp_path, local_files_only=True)
    audio = np.concatenate([decode_audio(data / "word.opus"), np.zeros(RATE), decode_audio(data / "sample.opus")])
    first_ends = [
        get_speech_timestamps(audio, max_speech_duration_s=9, speech_pad_ms=0, **options)[0]["end"] / RATE
        for options in ({}, {"use_max_poss_sil_at_max_speech": False}, {"min_silence_at_max_speech": 5000})
    ]
    assert first_ends[0] < 1.5 < 4 < min(first_ends[1:])
    assert fluister.tokenizer._LANGUAGE_CODES[:2] == ("af", "am") and len(fluister.tokenizer._LANGUAGE_CODES) == 100
    assert {"distil-small.en", "distil-medium.en", "distil-large-v2", "distil-large-v3.5"} < set(
        fluister.available_models()
    )


def test_a_clip_with_a_long_pause_is_one_segment(model, data):
    word = decode_audio(data / "word.opus")
    audio = np.concatenate([word, np.zeros(6 * RATE), decode_audio(data / "sample.opus"), np.zeros(20 * RATE)])
    segments, info = BatchedInferencePipeline(model).transcribe(audio, clip_timestamps=[{"start": 0, "end": 17}])
    (only,) = segments
    assert (only.start, only.end) == (0, 17)
    assert "Yes" in only.text and "children" in only.text
    assert 9 < info.duration_after_vad <= 17


def test_an_ignored_device_index_gives_a_warning(caplog):
    WhisperModel("tiny", device="cpu", device_index=1)
    assert "device_index is ignored unless device is 'cuda'" in caplog.text


def test_decoding_options_steer_the_text(model, data):
    tokenizer = Tokenizer(model.hf_tokenizer, False)
    assert text_of(model.transcribe(data / "sample.opus", prefix="THE MORNING")).startswith(" THE MORNING")
    banned = [-1, tokenizer.sot_prev, *tokenizer.encode(" Yes")]
    segments, _ = model.transcribe(data / "word.opus", suppress_tokens=banned, temperature=0)
    assert not set(banned) & set(next(segments).tokens)
    prompts = (" yes no", tokenizer.encode(" yes no"), None)
    text, tokens, none = (next(model.transcribe(data / "word.opus", initial_prompt=one)[0]) for one in prompts)
    assert text == tokens != none


def test_a_character_of_several_tokens_stays_whole(model):
    tokenizer = Tokenizer(model.hf_tokenizer, True, task="transcribe", language="nl")
    assert tokenizer.sot_sequence == [50258, 50271, 50359]
    tokens = tokenizer.encode("a𓀀b")
    assert tokenizer.split_tokens_on_unicode(tokens) == (["a", "𓀀", "b"], [tokens[:1], tokens[1:-1], tokens[-1:]])


def test_threads_share_a_model(model, data):
    names = ["sample.opus", "dutch.opus", "word.opus"] * 2

    def work(name):
        return list(model.transcribe(data / name)[0])

    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(work, names)) == [work(name) for name in names]


def test_stereo_is_split(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.tile(np.array([8192, 16384], "<i2"), 100).tobytes())
    left, right = decode_audio(tmp_path / "a.wav", split_stereo=True)
    assert (left.tolist(), right.tolist()) == ([0.25] * 100, [0.5] * 100)


@pytest.mark.parametrize(
    ("audio", "options", "error", "words"),
    [
        ("absent.wav", {}, FileNotFoundError, "absent.wav"),
        (b"no sound", {}, ValueError, "The audio"),
        (io.StringIO("text"), {}, TypeError, "binary file"),
        (np.zeros((2, 9)), {}, ValueError, "one channel"),
        (np.zeros(9, np.int16), {}, ValueError, "floats"),
        (np.full(9, np.nan), {}, ValueError, "sample of nan"),
        (np.zeros(9), {"language": "elvish"}, ValueError, "elvish"),
        (np.zeros(9), {"beam_size": 0}, ValueError, "beam size"),
        (np.zeros(9), {"task": "sing"}, ValueError, "sing"),
    ],
)
def test_errors_name_the_bad_input(model, audio, options, error, words):
    with pytest.raises(error, match=words):
        model.transcribe(audio, **options)


def test_options_without_effect_give_a_warning(model, caplog):
    with pytest.warns(UserWarning, match="max_new_tokens has no effect") as seen:
        model.transcribe(np.zeros(9), max_new_tokens=5)
    assert seen[0].filename == __file__
    with caplog.at_level(logging.INFO, "fluister"):
        WhisperModel("tiny", device="cpu", compute_type="float16")
    assert "computes at int8" in caplog.text
    assert "Model tiny on cpu" in caplog.text


def test_cuda_never_selects_a_software_gpu(monkeypatch):
    drivers = [str(path) for path in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")]
    monkeypatch.setenv("VK_ICD_FILENAMES", ":".join(drivers) or "none")
    with pytest.raises(RuntimeError, match=r"only imitates a GPU|This build has no" if drivers else r"[Vv]ulkan"):
        WhisperModel("tiny", device="cuda")


def test_a_model_is_copied_and_loads_from_memory(data, tmp_path):
    assert download_model("tiny", tmp_path) == str(tmp_path)
    assert not any(path.is_symlink() for path in tmp_path.iterdir())
    model = WhisperModel("own", files={path.name: path.read_bytes() for path in tmp_path.iterdir()})
    assert "Yes" in text_of(model.transcribe(data / "word.opus"))
    with pytest.raises(ConnectionError, match="tiny"):
        WhisperModel("tiny", download_root=tmp_path / "empty", local_files_only=True)


def test_timestamps():
    assert format_timestamp(59.9996) == "01:00.000"
    assert format_timestamp(3661.5, decimal_marker=",") == "01:01:01,500"


def test_the_info_lists_sound_that_could_not_be_read(model, data, cut_wav):
    segments, info = model.transcribe(cut_wav, language="en")
    assert info.lost_spans == [(4, 9)]
    assert "morning train" in next(segments).text
    assert model.transcribe(data / "word.opus", language="en")[1].lost_spans == []
