import base64
import json
import subprocess

import openai
import pytest
from harness import DUTCH, LIST, PROGRAMS, SAMPLE, WORD, Server, ffmpeg, spoken_in, words_of


def client_of(server, key="none"):
    # Strict, so that a missing or mistyped field fails.
    return openai.OpenAI(base_url=f"{server.address}/v1", api_key=key, max_retries=0, _strict_response_validation=True)


@pytest.fixture
def client(server):
    with client_of(server) as made:
        yield made


def transcribe(client, file=SAMPLE, model="whisper-1", **arguments):
    return client.audio.transcriptions.create(file=file, model=model, **arguments)


def from_the_command(name):
    return subprocess.check_output(
        [PROGRAMS / "fluister", "-q", "-m", "tiny", "-f", name, "-o", "-", SAMPLE], text=True
    )


def data_url(contents):
    return "data:audio/ogg;base64," + base64.b64encode(contents).decode()


def known_as(name, url):
    return {"response_format": "diarized_json", "known_speaker_names": [name], "known_speaker_references": [url]}


def test_diarized_json_has_lettered_and_known_speakers(client, dialogue, tmp_path):
    model = "gpt-4o-transcribe-diarize"
    reply = transcribe(client, dialogue, model, response_format="diarized_json", chunking_strategy="auto")
    assert isinstance(reply, openai.types.audio.TranscriptionDiarized)
    assert {(segment.speaker, segment.start > 9) for segment in reply.segments} == {("A", False), ("B", True)}
    assert "".join(segment.text for segment in reply.segments).strip() == reply.text

    ffmpeg("-i", DUTCH, tmp_path / "max.wav")  # Larger than the limit on other fields.
    known = known_as("Max", data_url((tmp_path / "max.wav").read_bytes()))
    *segments, done = transcribe(client, dialogue, model, stream=True, **known)
    assert {(segment.type, segment.speaker) for segment in segments} == {
        ("transcript.text.segment", name) for name in ("A", "Max")
    }
    assert (done.type, done.text) == ("transcript.text.done", reply.text)


def test_json_and_text_have_the_words(client):
    result = transcribe(client)
    assert words_of(result.text) == spoken_in(SAMPLE)
    assert result.text == result.text.strip()
    assert result.usage.seconds == 10
    assert transcribe(client, response_format="text") == result.text + "\n"


@pytest.mark.parametrize(("tag", "name"), [("en-US", "english"), ("pt_BR", "portuguese"), ("nb", "norwegian")])
def test_a_language_tag_is_understood(client, tag, name):
    assert transcribe(client, WORD, language=tag, response_format="verbose_json").language == name


def test_a_temperature_above_one_gets_a_warning(client):
    response = client.audio.transcriptions.with_raw_response.create(file=WORD, model="whisper-1", temperature=3)
    assert "The temperature is 3." in response.headers["Fluister-Warning"]


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_subtitles_match_the_command_line(client, name):
    assert transcribe(client, response_format=name) == from_the_command(name)


def test_verbose_json_has_the_times_that_were_asked_for(client):
    plain = transcribe(client, response_format="verbose_json")
    assert (plain.language, plain.words) == ("english", None)
    assert plain.duration == pytest.approx(9.5, abs=0.05)
    assert [one.to_dict() for one in plain.segments] == json.loads(from_the_command("json"))["segments"]

    words = transcribe(client, response_format="verbose_json", timestamp_granularities=["word"])
    assert words.segments is None
    assert " ".join(word.word for word in words.words) == plain.text
    times = [time for word in words.words for time in (word.start, word.end)]
    assert times == sorted(times) and times[-1] > 8
    both = transcribe(client, response_format="verbose_json", timestamp_granularities=["word", "segment"])
    assert both.words == words.words and len(both.segments) == len(plain.segments)


def test_a_stream_adds_up_to_the_text(client):
    *deltas, done = transcribe(client, LIST, stream=True)
    assert {event.type for event in deltas} == {"transcript.text.delta"} and len(deltas) > 2
    assert done.type == "transcript.text.done"
    assert "".join(event.delta for event in deltas) == done.text == transcribe(client, LIST).text


def test_the_tokens_of_logprobs_add_up_to_the_text(client):
    *_, done = transcribe(client, include=["logprobs"], stream=True)
    for result in (done, transcribe(client, include=["logprobs"])):
        assert bytes(int(byte) for one in result.logprobs for byte in one.bytes).decode().strip() == result.text
        assert all(-10 < one.logprob <= 0 for one in result.logprobs)


def test_language_prompt_and_temperature_reach_the_model(client):
    def verbose(file, **arguments):
        return transcribe(client, file, response_format="verbose_json", **arguments)

    assert verbose(DUTCH).language == "dutch"
    assert verbose(DUTCH, language="de").language == verbose(DUTCH, languages=["de"]).language == "german"
    assert verbose(SAMPLE, temperature=0.3).segments[0].temperature == 0.3
    steering = ({}, {"prompt": "A story."}, {"keywords": ["train", "river"]})
    assert len({verbose(SAMPLE, **one).segments[0].avg_logprob for one in steering}) == 3


@pytest.mark.parametrize("name", ["json", "text", "srt", "vtt", "verbose_json"])
def test_translations_match_the_command_line(client, name):
    own = name if name in ("srt", "vtt") else "txt"
    command = [PROGRAMS / "fluister", "-q", "-m", "tiny", "--task", "translate", "-f", own, "-o", "-", DUTCH]
    result = client.audio.translations.create(file=DUTCH, model="whisper-1", response_format=name)
    assert words_of(getattr(result, "text", result)) == words_of(subprocess.check_output(command, text=True)) != []


def test_silence_is_empty_before_and_after_speech(client):
    silence = ("a.wav", ffmpeg("-f", "lavfi", "-i", "anullsrc=r=16000", "-t", "3", "-f", "wav", "-"))
    assert [words_of(transcribe(client, file).text) for file in (silence, SAMPLE, silence)] == [
        [],
        spoken_in(SAMPLE),
        [],
    ]


def test_a_video_with_its_index_at_the_end_is_read_under_any_name(client, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32", "-i", SAMPLE, "-shortest", "-c:v", "mpeg4", tmp_path / "a.mp4")
    for name in ("Тест ö 音.mp4", "blob", "../../a.wav"):
        assert words_of(transcribe(client, (name, (tmp_path / "a.mp4").read_bytes())).text) == spoken_in(SAMPLE)


def test_models_are_listed_and_can_be_chosen(models):
    with Server("--model-dir", models) as server, client_of(server) as client:
        names = [model.id for model in client.models.list()]
        assert names[0] == "tiny" and {"a.bin", "whisper-1"} < set(names)
        assert client.models.retrieve("a.bin").id == "a.bin"
        for name in ("a.bin", "tiny", "openai/whisper-tiny", "gpt-4o-transcribe", "a.bin"):
            assert words_of(transcribe(client, WORD, name).text) == ["yes"]
        assert (server.log.count("Loading a.bin"), server.log.count("with a.bin")) == (1, 2)
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("none")
        with pytest.raises(openai.NotFoundError):
            transcribe(client, WORD, str(models / "a.bin"))


@pytest.mark.parametrize(
    ("arguments", "status", "parameter", "cause"),
    [
        ({"file": ("notes.wav", b"Some text.")}, 400, "file", "notes.wav is not audio"),
        ({"file": ("notes.wav", b"Some text."), "stream": True}, 400, "file", "notes.wav is not audio"),
        ({"file": ("a.wav", b"")}, 400, "file", "a.wav is empty"),
        ({"model": "huge"}, 404, "model", "no model 'huge'"),
        ({"language": "xx"}, 400, "language", "xx"),
        ({"language": "yue", "stream": True}, 400, None, "does not know"),
        ({"temperature": -1}, 400, "temperature", "-1"),
        ({"response_format": "xml"}, 400, "response_format", "verbose_json"),
        (
            {"response_format": "diarized_json", "known_speaker_names": ["Ann"]},
            400,
            "known_speaker_names",
            "same number",
        ),
        (known_as("Ann", "https://localhost/ann.wav"), 400, "known_speaker_references", "data URL"),
        (known_as("Ann", data_url(b"Some text.")), 400, "known_speaker_references", "sample of Ann"),
        ({"timestamp_granularities": ["letter"]}, 400, "timestamp_granularities", "word, segment"),
        ({"prompt": "a" * 70_000}, 400, None, "65536 bytes"),
    ],
)
def test_errors_have_openais_shape_and_name_the_cause(client, server, arguments, status, parameter, cause):
    with pytest.raises(openai.APIStatusError) as caught:
        transcribe(client, **arguments)
    error = caught.value
    assert (error.status_code, error.param, error.type) == (status, parameter, "invalid_request_error")
    assert cause in error.body["message"] and str(server.uploads) not in error.body["message"]


def test_a_failure_in_mid_stream_is_raised(client):
    not_a_number = "aeval=if(gt(t\\,70)\\,0/0\\,val(0))"
    bad = ffmpeg("-i", LIST, "-af", f"aresample=16000,{not_a_number}", "-c:a", "pcm_f32le", "-f", "wav", "-")
    events = transcribe(client, ("a.wav", bad), stream=True)
    assert next(events).delta
    with pytest.raises(openai.APIError, match="not finite"):
        list(events)


def test_the_key_is_checked():
    with Server("--api-key", "secret") as server, client_of(server, "secret") as right:
        assert words_of(transcribe(right, WORD).text) == ["yes"]
        for key in ("secre", "secretsecret"):
            with client_of(server, key) as wrong, pytest.raises(openai.AuthenticationError):
                transcribe(wrong, WORD)


def test_every_reply_about_a_file_that_is_cut_short_says_so(server, tmp_path):
    ffmpeg("-i", SAMPLE, "-t", "9", "-ar", "16000", "-bitexact", tmp_path / "whole.wav")
    cut = ("cut.wav", (tmp_path / "whole.wav").read_bytes()[: 44 + 4 * 32000])
    lost = {"status": "incomplete", "doubts": [{"start": 4, "end": 9, "reason": "lost_audio"}]}
    for route in ("/v1/audio/transcriptions", "/inference"):
        for name in ("json", "verbose_json"):
            reply = server.post(route, cut, response_format=name).json()
            assert "morning train" in reply["text"]
            assert lost.items() <= reply.items()
        assert server.post(route, cut, response_format="srt").headers["Fluister-Status"] == "incomplete"
        whole = server.post(route, tmp_path / "whole.wav")
        assert "status" not in whole.json() and "Fluister-Status" not in whole.headers
    for route in ("/v1/audio/transcriptions", "/api/transcribe"):
        last_event = server.post(route, cut, stream="true").text.rpartition("data: ")[2]
        assert lost.items() <= json.loads(last_event).items()
