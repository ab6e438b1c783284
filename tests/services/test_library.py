"""The routes of the page's library: who can open it, and what it keeps."""

import io
import json
import re
import stat
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import LIST, PROGRAMS, SAMPLE, TRANSCRIBE, WORD, Server, ffmpeg, spoken_in, wait_until, words_of

READING_ROUTES = ["", "/version?version=1", "/download?version=1&format=txt", "/download-all?format=txt"]
WRITING_ROUTES = ["/add", "/save", "/make-playable", "/delete", "/rename", "/transcribe", "/add-version"]


class Library:
    def __init__(self, server, **headers):
        self.http, self.headers = server.http, {"Fluister-Token": server.token, **headers}

    def get(self, route="", **parameters):
        return self.http.get(f"/api/library{route}", params=parameters, headers=self.headers)

    def post(self, route, file=("none", b""), **fields):
        return self.http.post(f"/api/library{route}", files={"file": file}, data=fields, headers=self.headers)

    def add(self, path, name=None, **fields):
        return (
            self.post("/add", (name or path.name, path.read_bytes()), **fields).raise_for_status().json()["recording"]
        )

    def recordings(self, **parameters):
        return self.get(**parameters).json()["recordings"]

    def finished(self):
        wait_until(lambda: all(one["state"] != "waiting" for r in self.recordings() for one in r["versions"]))
        return self.recordings()

    def correct(self, version, old, new):
        stored = self.get("/version", version=version).json()
        for segment in stored["transcript"]["segments"]:
            segment["text"] = segment["text"].replace(old, new)
        file = ("t.json", json.dumps(stored["transcript"]).encode())
        return self.post("/save", file, version=version, revision=stored["revision"]).raise_for_status()

    def text(self, version):
        return self.get("/download", version=version, format="txt").text


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_without_the_token_no_route_shows_or_changes_anything(tmp_path):
    key = {"Authorization": "Bearer secret"}
    with Server("--data-dir", tmp_path, "--api-key", "secret") as server:
        library = Library(server, **key)
        recording = library.add(SAMPLE)
        before = library.finished()
        sound = f"/{library.get().json()['sounds']}{recording}/original"
        assert server.http.get(sound).content == SAMPLE.read_bytes()
        assert server.http.get(sound, headers={"Range": "bytes=4-9"}).content == SAMPLE.read_bytes()[4:10]
        assert server.http.get(re.sub("[0-9a-f]{32}", "0" * 32, sound, count=1)).status_code == 403
        server.http.cookies.clear()

        fields = {"recording": recording, "title": "x", "version": 1, "revision": 0}
        for headers in (key, {**key, "Fluister-Token": "0" * 32}, {"Authorization": f"Bearer {server.token}"}):
            replies = [server.http.get(f"/api/library{route}", headers=headers) for route in READING_ROUTES]
            replies += [server.post(f"/api/library{route}", WORD, headers, **fields) for route in WRITING_ROUTES]
            replies += [server.http.get(sound, headers=headers)]
            replies += [server.http.get("/api/library", params={"token": server.token}, headers=headers)]
            assert all(reply.status_code in (401, 403) and "Set-Cookie" not in reply.headers for reply in replies)
        for route in ("/", "/api/status", "/metrics", "/v1/models"):
            assert not re.search(f"{server.token}|{recording}|sample", server.http.get(route, headers=key).text)

        server.post(TRANSCRIBE, WORD, key).raise_for_status()
        server.post("/api/transcribe", WORD, key).raise_for_status()
        assert library.recordings() == before
        assert server.token not in server.log + Path(f"/proc/{server.process.pid}/cmdline").read_text()


def test_the_folder_is_private_and_the_token_survives_a_restart(tmp_path):
    folder = tmp_path / "new"
    with Server("--data-dir", folder) as server:
        token = server.token
    with Server("--data-dir", folder) as server:
        assert server.token == token == (folder / "token").read_text().strip()
    modes = {name: stat.S_IMODE((folder / name).stat().st_mode) for name in (".", "token", "library.sqlite")}
    assert modes == {".": 0o700, "token": 0o600, "library.sqlite": 0o600}


def test_open_gives_the_browser_a_private_page_instead_of_the_token(tmp_path, monkeypatch):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/arguments\n')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with Server("--data-dir", tmp_path / "data", "--open") as server:
        arguments = tmp_path / "arguments"
        opened = Path(wait_until(lambda: arguments.exists() and arguments.read_text().strip()))
        assert server.token not in str(opened) and server.library_address in opened.read_text()
        assert stat.S_IMODE(opened.stat().st_mode) == 0o600


def test_deleting_removes_the_sound_the_text_and_the_search_entries(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        library = Library(server)
        recording = library.add(SAMPLE, "Confidential.opus")
        library.add(WORD)
        library.finished()
        library.correct(1, "morning", "Zoë's")
        assert [one["id"] for one in library.recordings(search="ZOE")] == [recording]
        assert (
            library.recordings(search="morning")
            == library.recordings(search="%")
            == library.recordings(search="0:0")
            == []
        )
        library.post("/make-playable", recording=recording).raise_for_status()

        library.post("/delete", recording=recording).raise_for_status()
        assert library.recordings(search="zoe") == [] and library.get("/version", version=1).status_code == 404
        assert not re.search(b"morning|children|Confidential|RIFF", all_bytes(tmp_path))
        assert SAMPLE.read_bytes() not in all_bytes(tmp_path) and "Yes" in library.text(2)


def test_a_running_job_can_be_deleted(tmp_path, hour):
    with Server("--data-dir", tmp_path) as server:
        library = Library(server)
        recording = library.add(hour)
        library.add(WORD)
        wait_until(lambda: (library.get().json()["running"] or {}).get("text"))
        library.post("/delete", recording=recording).raise_for_status()
        assert [one["title"] for one in library.finished()] == ["word"]
        assert len(list((tmp_path / "recordings").iterdir())) == 1


def test_transcribing_again_keeps_the_corrections_and_download_all_has_both(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        library = Library(server)
        recording = library.add(SAMPLE)
        library.finished()
        library.correct(1, "morning", "evening")
        library.post("/rename", recording=recording, title="../a/b").raise_for_status()
        library.post("/transcribe", recording=recording).raise_for_status()
        library.finished()
        assert "evening" in library.text(1) and "morning" in library.text(2)
        with zipfile.ZipFile(io.BytesIO(library.get("/download-all", format="srt").content)) as files:
            assert set(files.namelist()) == {f"_.._a_b{n}.{kind}" for n in ("", " (2)") for kind in ("srt", "json")}
            assert b"evening" in files.read("_.._a_b.srt")


def test_a_save_that_is_based_on_an_old_revision_is_refused(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        library = Library(server)
        library.add(SAMPLE)
        library.finished()
        old = json.dumps(library.get("/version", version=1).json()["transcript"]).encode()
        library.correct(1, "morning", "evening")
        assert library.post("/save", ("t", old), version=1, revision=0).status_code == 409
        assert library.post("/save", ("t", old[:-9]), version=1, revision=1).status_code == 400
        assert "evening" in library.text(1)


@pytest.mark.parametrize("stop", [Server.kill, lambda server: server.__exit__(None)], ids=["killed", "stopped"])
def test_a_job_resumes_after_a_restart(tmp_path, stop):
    long = tmp_path / "long.mka"
    ffmpeg("-stream_loop", "11", "-i", LIST, "-c", "copy", long)
    server = Server("--data-dir", tmp_path / "data")
    Library(server).add(long, language="en")
    wait_until(lambda: any(path.stat().st_size for path in tmp_path.rglob("*.journal")))
    stop(server)
    assert list(tmp_path.rglob("*.journal"))
    with Server("--data-dir", tmp_path / "data") as server:
        library = Library(server)
        assert library.finished()[0]["versions"][0]["state"] == "done"
        assert words_of(library.text(1)).count("garden") == 12 * spoken_in(LIST).count("garden")
    assert not list(tmp_path.rglob("*.journal"))


def test_a_file_that_is_not_audio_is_refused_and_not_kept(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        library = Library(server)
        assert "notes.wav is not audio" in library.post("/add", ("notes.wav", b"Some text.")).text
        assert library.recordings() == [] and not any((tmp_path / "recordings").iterdir())


def test_a_library_that_cannot_be_used_is_an_error_and_stays_untouched(tmp_path):
    def error_for(folder):
        command = [PROGRAMS / "fluister", "serve", "-m", "tiny", "--port", "0", "--data-dir", folder]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        assert ended.returncode != 0
        return ended.stderr

    with Server("--data-dir", tmp_path / "used"):
        assert "another fluister" in error_for(tmp_path / "used").lower()
    (tmp_path / "library.sqlite").write_text("Not a database. " * 100)
    assert "library.sqlite" in error_for(tmp_path)
    assert (tmp_path / "library.sqlite").read_text() == "Not a database. " * 100


def test_no_library_has_no_such_routes():
    with Server("--no-library") as server:
        assert server.http.get("/api/library").status_code == 404
