"""Requests as Bazarr, Subtitle Edit, Obsidian and programs in Docker make them."""

import json
import re

import pytest
import requests
from harness import DUTCH, PATIENCE, SAMPLE, TRANSCRIBE, WORD, Server, ffmpeg, raw_samples, spoken_in, words_of


def as_bazarr(address, route, samples, **parameters):
    parameters = {**parameters, "encode": "false", "video_file": "/films/A film (1999).mkv"}
    return requests.post(f"{address}/{route}", params=parameters, files={"audio_file": samples}, timeout=PATIENCE)


def spoken_in_srt(text):
    return words_of(re.sub(r"(?m)^\d+\n.* --> .*$", "", text))


def asr(server, file, **parameters):
    return server.http.post("/asr", params=parameters, files={"audio_file": (file.name, file.read_bytes())})


def test_bazarr_gets_subtitles_at_the_films_times(server):
    film = bytes(600 * 32_000) + raw_samples(SAMPLE) + bytes(60 * 32_000)
    reply = as_bazarr(server.address, "asr", film, task="transcribe", language="en", output="srt")
    assert spoken_in_srt(reply.text) == spoken_in(SAMPLE) and re.match(r"1\n00:(09:59|10:00),", reply.text)
    assert reply.headers["Content-Disposition"] == 'attachment; filename="audio_file.srt"'
    translated = as_bazarr(server.address, "asr", raw_samples(DUTCH), task="translate", language="nl", output="srt")
    assert "the" in spoken_in_srt(translated.text)
    assert requests.get(f"{server.address}/status", timeout=PATIENCE).json()["version"].startswith("fluister")


def test_the_language_of_a_film_is_not_that_of_its_opening(server):
    film = bytes(40 * 32_000) + raw_samples(SAMPLE) + 8 * (bytes(30 * 32_000) + raw_samples(DUTCH))
    found = as_bazarr(server.address, "detect-language", film).json()
    assert (found["language_code"], found["detected_language"]) == ("nl", "dutch") and 0.2 < found["confidence"] <= 1
    assert as_bazarr(server.address, "detect-language", bytes(64_000)).json()["language_code"] == "und"
    assert (
        server.http.post("/detect-language", files={"audio_file": SAMPLE.read_bytes()}).json()["language_code"] == "en"
    )


def test_bazarr_sends_the_key_as_the_password_of_its_address():
    with Server("--api-key", "se:cret") as server:
        for password, status in (("se%3Acret", 200), ("wrong", 401)):
            address = f"http://bazarr:{password}@127.0.0.1:{server.port}"
            assert as_bazarr(address, "asr", raw_samples(WORD) + bytes(30_000_000)).status_code == status


def test_asr_has_each_output_and_its_parameters(server, dialogue):
    assert words_of(asr(server, SAMPLE).text) == spoken_in(SAMPLE)
    assert asr(server, WORD, output="vtt", vad_filter="True").text.startswith("WEBVTT\n\n00:00.")
    assert asr(server, WORD, output="tsv", language="").text.startswith("start\tend\ttext\n")
    result = asr(server, SAMPLE, output="json", word_timestamps="True", initial_prompt="A b.").json()
    assert result["language"] == "en" and result["segments"][0]["words"][1]["word"] == " morning"
    for most, count in ((2, 2), (1, 1)):
        result = asr(server, dialogue, output="json", diarize="true", max_speakers=most).json()
        assert len({segment["speaker"] for segment in result["segments"]}) == count


@pytest.mark.parametrize(
    "wrong", [{"output": "x"}, {"language": "xx"}, {"task": "x"}, {"encode": "x"}, {"encode": "0"}]
)
def test_asr_names_a_wrong_parameter(server, wrong):
    reply = asr(server, WORD, **wrong)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, *wrong)


def as_subtitle_edit(server, fields):
    """.NET quotes the boundary and only some names, gives every part a type, and sends the file last."""
    text_part = (
        "--b-1\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Disposition: form-data; name={}\r\n\r\n{}\r\n"
    )
    body = "".join(text_part.format(*field) for field in [("model", "whisper-1"), *fields])
    body += "--b-1\r\nContent-Type: audio/mpeg\r\n"
    body += "Content-Disposition: form-data; name=file; filename=a.mp3; filename*=utf-8''a.mp3\r\n\r\n"
    content = body.encode() + ffmpeg("-i", SAMPLE, "-f", "mp3", "-") + b"\r\n--b-1--\r\n"
    return server.http.post(
        TRANSCRIBE, content=content, headers={"Content-Type": 'multipart/form-data; boundary="b-1"'}
    )


@pytest.mark.parametrize("streams", [False, True])
def test_subtitle_edit_gets_timed_segments(server, streams):
    if streams:
        reply = as_subtitle_edit(server, [("response_format", "json"), ("stream", "true")])
        events = re.findall(r"event: (.*)\ndata: (.*)\n\n", reply.text)
        deltas = [json.loads(data)["delta"] for name, data in events if name == "transcript.text.delta"]
        assert words_of("".join(deltas)) == spoken_in(SAMPLE) and events[-1][0] == "transcript.text.done"
        segments = json.loads(events[-1][1])["segments"]
    else:
        granularities = [('"timestamp_granularities[]"', name) for name in ("segment", "word")]
        segments = as_subtitle_edit(server, [("response_format", "verbose_json"), *granularities]).json()["segments"]
    assert words_of("".join(segment["text"] for segment in segments)) == spoken_in(SAMPLE)
    assert all(isinstance(one["id"], int) and one["start"] < one["end"] for one in segments) and segments[-1]["end"] > 8


def test_obsidian_works_and_another_app_can_read_which_flag_it_needs(server):
    for origin, status in (("app://obsidian.md", 200), ("capacitor://localhost", 403)):
        asked = server.http.options(
            TRANSCRIBE, headers={"Origin": origin, "Access-Control-Request-Headers": "authorization"}
        )
        assert (asked.status_code, asked.headers["Access-Control-Allow-Headers"]) == (200, "authorization")
        reply = server.post(TRANSCRIBE, WORD, {"Origin": origin}, model="whisper-1")
        assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (status, origin)
    assert "--allow-origin capacitor://localhost" in reply.text


def test_a_container_reaches_its_host(server):
    reply = server.post(TRANSCRIBE, WORD, {"Host": "host.docker.internal:8080", "Authorization": "Bearer"}, model="")
    assert words_of(reply.json()["text"]) == ["yes"] and reply.json()["languages"] == [{"code": "en"}]


def test_common_mistakes_work_or_get_a_hint(server):
    assert "must end in /v1" in server.post("/audio/transcriptions", WORD).text
    assert "leave /v1 out" in server.post(f"/v1{TRANSCRIBE}", WORD).text
    assert words_of(server.post(TRANSCRIBE, WORD, model="whisper-tiny").json()["text"]) == ["yes"]
    assert "models pull large-v1" in server.post(TRANSCRIBE, WORD, model="whisper-large-v1").text
    assert server.post(TRANSCRIBE, WORD, stream="true", response_format="srt").text.startswith("1\n00:00:0")
