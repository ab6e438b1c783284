import json
import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from harness import LIST, PATIENCE, PROGRAMS, SAMPLE, TRANSCRIBE, WORD, Server, ffmpeg, form_bytes, wait_until, words_of


@pytest.fixture(scope="module")
def strict():
    with Server("--max-upload", "1M", "--max-duration", "60", "--max-requests", "2") as running:
        yield running


def code_of(reply):
    return reply.status_code, reply.json()["error"]["code"]


@pytest.mark.parametrize("headers", [(), ("Expect: 100-continue",)])
def test_a_large_upload_is_refused_before_its_first_byte(strict, headers):
    with strict.begin(TRANSCRIBE, "multipart/form-data; boundary=a", 10**10, *headers) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_upload_is_refused_however_it_is_sent(strict):
    for size in (1_000_001, 30_000_000):
        content_type, body = form_bytes(bytes(size))
        for content in (body, iter([body])):
            reply = strict.http.post(TRANSCRIBE, content=content, headers={"Content-Type": content_type})
            assert code_of(reply) == (413, "file_too_large")


def test_long_audio_is_refused_whatever_its_header_says(strict):
    unknown_length = ffmpeg("-i", LIST, "-c", "copy", "-f", "matroska", "-live", "1", "-")
    for file in (LIST, ("a.mka", unknown_length)):
        assert code_of(strict.post(TRANSCRIBE, file)) == (413, "audio_too_long")
    claims_37_hours = ffmpeg("-i", WORD, "-f", "wav", "-")
    assert words_of(strict.post(TRANSCRIBE, ("a.wav", claims_37_hours)).json()["text"]) == ["yes"]


def test_a_full_server_refuses_at_once_and_recovers(hour):
    content_type, body = form_bytes(hour.read_bytes())
    with Server("--max-requests", "1") as server:
        with server.begin(TRANSCRIBE, content_type, len(body)) as connection:
            connection.sendall(body)
            server.wait_for_running(1)
            reply = server.post(TRANSCRIBE, WORD)
            assert code_of(reply) == (429, "queue_full") and reply.headers["Retry-After"] == "1"
            assert server.http.get("/health").status_code == 200
        server.wait_for_running(0)
        assert server.post(TRANSCRIBE, WORD).status_code == 200


def test_uploads_together_are_limited_on_disk():
    content_type, body = form_bytes(bytes(4_000_000))
    with Server("--max-requests", "1", "--max-upload", "4M") as server:
        with server.begin(TRANSCRIBE, content_type, len(body)) as first:
            first.sendall(body[:-100])
            wait_until(lambda: sum(path.stat().st_size for path in server.uploads.glob("*/*")) > 3_900_000)
            assert code_of(server.post(TRANSCRIBE, ("a", bytes(4_000_000)))) == (429, "queue_full")
            assert server.post(TRANSCRIBE, WORD).status_code == 200
        wait_until(lambda: code_of(server.post(TRANSCRIBE, ("a", bytes(4_000_000)))) == (400, "invalid_audio"))


def test_a_wrong_boundary_is_refused_before_the_rest_is_sent(server):
    _, body = form_bytes(bytes(16_000_000))
    with server.begin(TRANSCRIBE, "multipart/form-data; boundary=other", len(body)) as connection:
        connection.sendall(body[:20_000])
        assert b"does not start with the boundary" in connection.makefile("rb").read()


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ('name="file"; filename="watch_v=abc.wav"', "watch_v=abc.wav"),
        ('filename="Meeting; part 1.wav"; name="file"', "Meeting; part 1.wav"),
        ('name="file"; filename="a \\"b%22 100%25.wav"', 'a "b" 100%25.wav'),
        ("name=file; filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8''%C3%A9.wav", "é.wav"),
    ],
)
def test_an_upload_keeps_its_name(server, parameters, name):
    body = f"--==a/b==\r\ncontent-disposition: form-data; {parameters}\r\n\r\nSome text.\r\n--==a/b==--"
    reply = server.http.post(
        TRANSCRIBE, content=body, headers={"Content-Type": "multipart/form-data; boundary===a/b=="}
    )
    assert reply.json()["error"]["message"].startswith(f"{name} is not audio")


def test_a_form_is_the_same_however_it_is_cut(server):
    chance = random.Random(1)
    for _ in range(20):
        text = "".join(chance.choices(["\r\n", "--", "\r\n--bound", "a", "\r"], k=30))
        transcript = json.dumps({"segments": [{"start": 0, "end": 1, "text": "b"}]})
        part = '--bounds\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'.format
        body = (part("title", f"<{text}>") + part("format", "html") + part("file", transcript) + "--bounds--").encode()
        cuts = [0, *sorted(chance.sample(range(1, len(body)), 100)), len(body)]
        headers = {"Content-Type": "multipart/form-data; boundary=bounds"}
        whole, cut = (
            server.http.post("/api/format", content=content, headers=headers).raise_for_status().text
            for content in (body, (body[start:end] for start, end in pairwise(cuts)))
        )
        assert whole == cut and whole.count("bound") == 2 * text.count("bound")


def test_what_is_not_http_gets_an_explanation(server):
    requests = {
        b"\x16\x03\x01 hello\r\n\r\n": b"HTTP/1.1 400",
        b"GET /health HTTP/1.1\r\nCookie: " + bytes(40_000).replace(b"\0", b"a") + b"\r\n\r\n": b"HTTP/1.1 431",
        b"GET /health HTTP/1.0\r\n\r\n": b"HTTP/1.0 200",
    }
    for request, start in requests.items():
        with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
            connection.sendall(request)
            assert connection.makefile("rb").read().startswith(start)


def test_requests_may_follow_each_other_without_waiting(server):
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall(b"HEAD /health HTTP/1.1\r\n\r\n\r\nGET /health HTTP/1.1\r\n\r\n")
        connection.shutdown(socket.SHUT_WR)
        replies = connection.makefile("rb").read()
    assert replies.count(b"200 OK") == 2 and replies.count(b'{"status":"ok"}') == 1


def test_an_upload_goes_to_a_private_file_and_not_to_memory(server):
    content_type, body = form_bytes(bytes(150_000_000))
    before = server.memory()
    with server.begin(TRANSCRIBE, content_type, len(body)) as connection:
        connection.sendall(body[:-100])
        wait_until(lambda: sum(path.stat().st_size for path in server.uploads.glob("*/*")) > 149_000_000)
        assert server.memory() - before < 20_000_000
        assert next(server.uploads.iterdir()).stat().st_mode & 0o777 == 0o700
    wait_until(lambda: not any(server.uploads.glob("*/*")))


def test_an_upload_cannot_make_ffmpeg_open_anything_else(server, tmp_path):
    ffmpeg("-i", SAMPLE, tmp_path / "private.aac")
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "own.m3u8").write_text(playlist.format(tmp_path / "private.aac"))
    # The same list does work for the owner of the files.
    assert b"train" in subprocess.check_output([PROGRAMS / "fluister", "-q", "-m", "tiny", tmp_path / "own.m3u8"])
    (next(server.uploads.iterdir()) / "other.aac").symlink_to(tmp_path / "private.aac")
    with socket.create_server(("127.0.0.1", 0)) as bait:
        uploads = [
            ("a.m3u8", playlist.format(tmp_path / "private.aac")),
            ("a.m3u8", playlist.format(f"http://127.0.0.1:{bait.getsockname()[1]}/a.aac")),
            ("a.ffconcat", "ffconcat version 1.0\nfile other.aac\n"),
        ]
        assert [code_of(server.post(TRANSCRIBE, upload)) for upload in uploads] == [(400, "invalid_audio")] * 3
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_client_that_leaves_cancels_its_work(server, hour, stream):
    content_type, body = form_bytes(hour.read_bytes(), stream=stream)
    finished, decoded = (
        server.metric("transcription_seconds_count"),
        server.metric("stage_seconds_total", stage="decode"),
    )
    with server.begin(TRANSCRIBE, content_type, len(body)) as connection:
        connection.sendall(body)
        wait_until(lambda: server.metric("stage_seconds_total", stage="decode") > decoded)
    server.wait_for_running(0)
    assert server.metric("transcription_seconds_count") == finished


def test_other_sites_are_refused_unless_allowed(server):
    other = {"Origin": "https://a.example"}
    refused = server.post(TRANSCRIBE, WORD, other)
    assert code_of(refused) == (403, "origin_not_allowed") and "Access-Control-Allow-Origin" not in refused.headers
    assert server.post(TRANSCRIBE, WORD, {"Origin": server.address}).status_code == 200
    rebound = {"Host": "a.example:80", "Origin": "http://a.example:80"}
    assert code_of(server.post(TRANSCRIBE, WORD, rebound)) == (403, "host_not_allowed")

    with Server("--allow-origin", "https://a.example") as open_server:
        asked = open_server.http.options(
            TRANSCRIBE, headers=other | {"Access-Control-Request-Headers": "authorization"}
        )
        assert (asked.status_code, asked.headers["Access-Control-Allow-Headers"]) == (200, "authorization")
        assert open_server.post(TRANSCRIBE, WORD, other).headers["Access-Control-Allow-Origin"] == other["Origin"]
        assert open_server.post(TRANSCRIBE, WORD, other | {"Host": "a.example"}).status_code == 200
        assert open_server.post(TRANSCRIBE, WORD, {"Origin": "https://a.example.org"}).status_code == 403


def test_only_the_page_and_health_need_no_key():
    with Server("--api-key", "secret") as server:
        for path in ("/", "/page/main.js", "/health"):
            assert server.http.get(path).status_code == 200
        for path in (
            "/metrics",
            "/v1/models",
            "/api/status",
            "/api/status?api_key=secret",
            "/api/live",
            "/v1/realtime",
            "/status",
        ):
            assert server.http.get(path).status_code == 401
        for path in (
            TRANSCRIBE,
            "/v1/audio/translations",
            "/inference",
            "/load",
            "/api/transcribe",
            "/api/format",
            "/asr",
            "/detect-language",
        ):
            assert server.post(path, WORD).status_code == 401


def test_a_key_may_contain_a_percent_escape():
    with Server("--api-key", "k9%3Fx") as server:
        assert server.http.get("/v1/models", headers={"Authorization": "Bearer k9%3Fx"}).status_code == 200
        assert server.http.get("/v1/models", headers={"Authorization": "Bearer k9"}).status_code == 401


def test_invalid_requests_get_an_explanation(server):
    assert code_of(server.http.get("/none")) == code_of(server.post("/none", WORD)) == (404, "unknown_route")
    assert code_of(server.http.get(TRANSCRIBE)) == (405, "method_not_allowed")
    assert code_of(server.http.post(TRANSCRIBE, files=[("file", b"a"), ("file", b"b")])) == (400, "invalid_form")
    assert code_of(server.http.post(TRANSCRIBE, files={"audio": b"a"})) == (400, "missing_file")
    assert code_of(server.http.post(TRANSCRIBE, files={"audio": bytes(100_000)})) == (400, "invalid_form")
    assert server.http.post("/load", files={"model": (None, "tiny")}).status_code == 403
    late = json.dumps({"segments": [{"start": 0, "end": 1e99, "text": "a"}]})
    for text in ("", "[]", "[" * 10**6, '{"segments": [{}]}', late):
        assert code_of(server.post("/api/format", ("a", text), format="srt")) == (400, "invalid_transcript")


def test_json_is_formatted_as_the_command_would(server, tmp_path):
    names = ["txt", "srt", "vtt", "lrc", "tsv", "csv", "json"]
    subprocess.run(
        [PROGRAMS / "fluister", "-q", "-m", "tiny", "-f", ",".join(names), "-o", tmp_path, SAMPLE], check=True
    )
    for name in names:
        assert (
            server.post("/api/format", tmp_path / "sample.json", format=name).text
            == (tmp_path / f"sample.{name}").read_text()
        )


def test_formatting_keeps_channels_and_turns(server):
    segment = {"start": 0, "end": 1, "text": "a", "channel": 1, "speaker_turn": True}
    doubt = {"start": 0, "end": 1, "reason": "no_words", "channel": 1}
    given = ("a", json.dumps({"segments": [segment], "doubts": [doubt]}))
    result = server.post("/api/format", given, format="json").json()
    assert segment.items() <= result["segments"][0].items()
    assert doubt.items() <= result["doubts"][0].items()


def test_a_model_is_described_by_any_name_that_transcribes(server):
    assert server.http.get("/v1/models/openai/whisper-tiny").status_code == 200


def test_sigterm_finishes_the_running_requests():
    content_type, body = form_bytes(SAMPLE.read_bytes(), stream="true")
    with (
        Server() as server,
        server.begin(TRANSCRIBE, content_type, len(body)) as uploading,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(server.post, TRANSCRIBE, LIST)
        wait_until(lambda: server.metric("requests_running") == 1 or running.done())
        server.ask_to_stop()
        wait_until(lambda: server.http.get("/health").status_code == 503)
        assert code_of(server.post(TRANSCRIBE, WORD)) == (503, "shutting_down")
        assert "castle" in running.result().json()["text"]
        uploading.sendall(body)
        with uploading.makefile("rb") as reply:
            assert b'"type":"transcript.text.done"' in reply.read()
        assert server.process.wait(PATIENCE) == 0


def test_bad_settings_end_the_server_before_a_model_is_loaded(server):
    cases = {
        "Cannot listen on port": ["--port", str(server.port)],
        "another --wyoming-port": ["--port", "0", "--wyoming-port", str(server.port)],
        "timeout for clients": ["--client-timeout", "0"],
        "0 to 65535": ["--port", "70000"],
        "is not an origin": ["--allow-origin", "https://a.example/"],
        "no folder": ["--model-dir", "none"],
        "--tmp-dir": ["--tmp-dir", "none"],
        "limit on requests": ["--max-requests", "0"],
    }
    for cause, flags in cases.items():
        ended = subprocess.run([PROGRAMS / "fluister", "serve", "-m", "./none", *flags], capture_output=True, text=True)
        assert ended.returncode in (1, 2) and cause in ended.stderr
