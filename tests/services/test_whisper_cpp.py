import re
import subprocess

import pytest
from harness import DUTCH, IS_UNDER_WINE, PROGRAMS, SAMPLE, WORD, Server, ffmpeg, spoken_in, words_of


def stand_in(models, *flags):
    return Server(*flags, program=("whisper-server", "-m", "models/a.bin"), cwd=models.parent)


@pytest.fixture(scope="module")
def server(models):
    with stand_in(models) as running:
        yield running


def verbose(server, file=SAMPLE, **fields):
    return server.post("/inference", file, response_format="verbose_json", **fields).json()


def test_the_server_accepts_the_flags_that_its_errors_suggest(models):
    with stand_in(models, "--max-upload", "1M", "--max-duration", "2", "--max-requests", "4") as strict:
        assert "--max-duration" in strict.post("/inference", SAMPLE).json()["error"]
        assert "--max-upload" in strict.post("/inference", ("a.wav", bytes(1_050_000))).json()["error"]


def test_the_server_reports_that_it_is_ready(server):
    assert server.ready_line == f"whisper server listening at http://127.0.0.1:{server.port}\n"
    assert server.http.get("/health").text == '{"status":"ok"}'


def test_each_response_format_matches_whisper_cpp(server):
    def body(name, **fields):
        return server.post("/inference", SAMPLE, response_format=name, **fields).text

    text = server.post("/inference", SAMPLE, unknown_field="1").json()["text"]
    assert re.fullmatch(r"( \S.*\n)+", text) and words_of(text) == spoken_in(SAMPLE)
    assert body("text") == text
    assert re.fullmatch(r"8\n([\d:]{8},\d{3} --> [\d:]{8},\d{3}\n \S.*\n\n(\d+\n)?)+", body("srt", offset_n=7))
    assert re.fullmatch(r"WEBVTT\n\n([\d:]{8}\.\d{3} --> [\d:]{8}\.\d{3}\n \S.*\n\n)+", body("vtt"))
    unknown = server.post("/inference", SAMPLE, response_format="other")
    assert unknown.json() == {"text": text} and "unknown" in unknown.headers["Fluister-Warning"]


def test_verbose_json_has_tokens_as_words_and_wraps(server):
    result = verbose(server)
    assert (result["task"], result["language"], result["detected_language"]) == ("transcribe", "english", "english")
    assert result["language_probabilities"]["en"] == result["detected_language_probability"] > 0.9
    assert [segment["id"] for segment in result["segments"]] == list(range(len(result["segments"])))
    for segment in result["segments"]:
        assert len(segment["text"]) <= 60 and len(segment["tokens"]) == len(segment["words"])
        assert "".join(word["word"] for word in segment["words"]) == segment["text"]
        assert set(segment["words"][0]) == {"word", "start", "end", "t_dtw", "probability"}
    bare = verbose(server, no_timestamps="true", no_language_probabilities="1")
    assert set(bare) == {"task", "language", "duration", "text", "segments"} and "start" not in bare["segments"][0]


def test_form_fields_apply_to_one_request_only(server):
    detected = verbose(server, DUTCH, detect_language="yes")
    assert (detected["language"], detected["segments"]) == ("dutch", [])
    assert verbose(server, DUTCH, language="")["language"] == "dutch"
    assert verbose(server, DUTCH, language="auto", translate="true")["task"] == "translate"
    part = verbose(server, offset_t=3500, duration=2000)
    assert "water" in part["text"] and "train" not in part["text"] and part["duration"] == pytest.approx(9.5, abs=0.05)
    assert words_of(verbose(server)["text"]) == spoken_in(SAMPLE)


def test_a_carried_prompt_holds_until_a_request_replaces_it(server, models):
    def segments(asked, **fields):
        return verbose(asked, **fields)["segments"]

    with stand_in(models, "--prompt", "Trains", "--carry-initial-prompt") as prompted:
        assert segments(prompted) == segments(server, prompt="Trains", carry_initial_prompt="true") != segments(server)
        assert segments(prompted, prompt="Bread") == segments(server, prompt="Bread", carry_initial_prompt="true")
        assert segments(prompted, prompt="") == segments(server)


def test_the_louder_channel_is_the_speaker(server):
    right = ("a.wav", ffmpeg("-i", SAMPLE, "-af", "pan=stereo|c1=c0", "-f", "wav", "-"))
    assert {segment["speaker"] for segment in verbose(server, right, diarize="true")["segments"]} == {"1"}


def test_errors_name_the_cause(server):
    replies = {
        "no field 'file'": server.http.post("/inference", files={"language": (None, "en")}),
        "is not audio": server.post("/inference", ("a.wav", b"Some text.")),
        "beam_size": server.post("/inference", WORD, beam_size="many"),
        "multipart/form-data": server.http.post("/inference", json={}),
    }
    for cause, reply in replies.items():
        assert reply.status_code == 400 and cause in reply.json()["error"]


def test_load_reaches_only_the_model_folder_and_a_failure_keeps_the_model(models):
    (models.parent / "outside.bin").symlink_to(models / "a.bin")
    with stand_in(models) as server:

        def load(path):
            return server.http.post("/load", files={"model": (None, str(path))})

        outside = ("../outside.bin", "models/../../x.bin", models.parent / "outside.bin", models.parent / "none.bin")
        assert [load(path).status_code for path in outside] == [403] * 4
        assert [load(path).status_code for path in ("models/none.bin", "models/cut.bin", "")] == [400] * 3
        assert server.metric("model_info", model="a.bin") == 1
        assert words_of(server.post("/inference", WORD).json()["text"]) == ["yes"]
        for path in ("models/b.bin", "b.bin", models / "b.bin"):
            assert load(path).text == "Load was successful!"
        assert server.metric("model_info", model="b.bin") == 1


def test_routes_and_files_can_be_moved(models, tmp_path):
    (tmp_path / "index.html").write_text("Mine")
    flags = ("--request-path", "/a+b", "--inference-path", "/v1/audio/transcriptions", "--public", tmp_path)
    with stand_in(models, *flags, "--convert", "-l", "nl") as server:
        reply = server.post("/a+b/v1/audio/transcriptions", DUTCH, response_format="verbose_json").json()
        assert reply["language"] == "dutch" and "language_probabilities" in reply
        assert server.http.get("/a+b/").text == "Mine"
        (tmp_path / "a b").mkdir()
        (tmp_path / "a b/index.html").write_text("Inner")
        assert server.http.get("/a+b/a b", follow_redirects=True).text == "Inner"
        outside = f"%2e%2e/%2e%2e/{models.relative_to(tmp_path.parents[1])}/a.bin"
        for path in (outside, outside.replace("/", "%5c")):
            assert server.http.get(f"/a+b/{path}").status_code == 404
        if not IS_UNDER_WINE:  # Wine shows a link as the file itself.
            (tmp_path / "link.bin").symlink_to(models / "a.bin")
            assert server.http.get("/a+b/link.bin").status_code == 404
        assert [server.http.get(path).status_code for path in ("/health", "/a+b/none", "/a+b/health")] == [
            404,
            404,
            200,
        ]


def test_no_request_starts_a_download(models, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with stand_in(models) as server:
        reply = server.post("/v1/audio/transcriptions", DUTCH, response_format="diarized_json")
    assert reply.status_code == 400 and "models pull speakers" in reply.text and not any(tmp_path.rglob("*.*"))


def test_a_missing_model_has_its_exit_code():
    ended = subprocess.run(
        [PROGRAMS / "whisper-server", "-m", "none.bin", "--port", "0"], capture_output=True, text=True
    )
    assert ended.returncode == 3 and "failed to initialize whisper context" in ended.stderr


def test_an_account_without_a_home_offers_only_the_model_folder(models, monkeypatch):
    for name in ("HOME", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    with stand_in(models) as server:
        assert server.http.get("/api/status").json()["models"] == ["a.bin", "b.bin", "cut.bin"]
        assert server.post("/v1/audio/transcriptions", WORD, model="tiny").status_code == 404
