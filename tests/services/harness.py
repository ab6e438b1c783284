"""The programs under test, their inputs, and plain requests to them."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

PROGRAMS = Path(os.environ["FLUISTER_PROGRAM_DIR"])
DATA = Path(__file__).parents[1] / "data"
SAMPLE, WORD, LIST, DUTCH = (DATA / f"{name}.opus" for name in ("sample", "word", "list", "dutch"))
IS_SANITIZED = "FLUISTER_TEST_SANITIZED" in os.environ  # A sanitizer uses memory of its own.
IS_UNDER_WINE = "FLUISTER_TEST_WINE" in os.environ
TRANSCRIBE = "/v1/audio/transcriptions"
PATIENCE = int(os.environ.get("FLUISTER_TEST_PATIENCE", "120"))  # The seconds after which a wait fails.


def program_or_skip(name):
    """Skips the test if the program is missing, except in CI, which installs it and must fail without it."""
    path = shutil.which(name)
    assert path or not os.environ.get("FLUISTER_ALL_DEVICES"), f"{name} is not installed."
    return path or pytest.skip(f"{name} is not installed.")


def words_of(text):
    return re.findall(r"\w+", text.lower())


def spoken_in(clip):
    rows = (line.split("\t") for line in (DATA / "clips.tsv").read_text().splitlines())
    return next(words_of(row[-1]) for row in rows if row[0] == clip.name)


def has_the_sample(words):
    """Allows small differences: the timing of updates varies between runs, and tiny's spelling depends on it."""
    spoken = spoken_in(SAMPLE)
    return abs(len(words) - len(spoken)) <= 1 and len(set(spoken) - set(words)) <= 2 and words[-1] == spoken[-1]


def ffmpeg(*arguments):
    return subprocess.check_output(["ffmpeg", "-loglevel", "error", *arguments])


def raw_samples(clip, rate=16000, encoding="s16le", channels=1):
    return ffmpeg("-i", clip, "-f", encoding, "-ar", str(rate), "-ac", str(channels), "-")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


def form_bytes(content, **fields):
    """Returns the Content-Type and the body of a multipart form."""
    request = httpx2.Request("POST", "http://127.0.0.1", files={"file": ("a.opus", content)}, data=fields)
    return request.headers["Content-Type"], request.read()


class Server:
    def __init__(self, *flags, program=("fluister", "serve", "-m", "tiny"), cwd=None, port=0, max_open_files=None):
        self._folder = tempfile.TemporaryDirectory()
        self.uploads = Path(self._folder.name, "uploads")
        self.uploads.mkdir()
        self._log = Path(self._folder.name, "log")
        command = [PROGRAMS / program[0], *program[1:], "--port", str(port), "--tmp-dir", self.uploads, *flags]
        if max_open_files:
            command = ["prlimit", f"--nofile={max_open_files}", *command]
        environment = {**os.environ, "XDG_DATA_HOME": self._folder.name}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, text=True, cwd=cwd, env=environment
            )
        self.ready_line = next((line for line in self.process.stdout if "http://" in line), "")
        assert self.ready_line, self.log
        self._printed = []
        self.address = self.ready_line.split()[-1]
        self.port = int(self.address.rpartition(":")[2])
        self.http = httpx2.Client(base_url=self.address, timeout=PATIENCE, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.http.close()
        if failure:
            self.process.kill()
        else:
            self.ask_to_stop()
        with self._folder, self.process:
            assert self.process.wait(PATIENCE) == 0 or failure, self.log
            assert not any(self.uploads.iterdir()) or failure

    def ask_to_stop(self):
        # Wine passes on only SIGINT, as Ctrl-C.
        self.process.send_signal(signal.SIGINT if IS_UNDER_WINE else signal.SIGTERM)

    def kill(self):
        """Ends the server as a power cut would. Use it instead of a `with` block."""
        self.__exit__(True)

    def _printed_address(self, label):
        while not any(line.startswith(label) for line in self._printed):
            self._printed.append(self.process.stdout.readline())
            assert self._printed[-1], self.log
        return next(line for line in self._printed if line.startswith(label)).split()[-1]

    @property
    def library_address(self):
        return self._printed_address("Your library")

    @property
    def wyoming_port(self):
        return int(self._printed_address("Wyoming").rpartition(":")[2])

    @property
    def token(self):
        return self.library_address.partition("#token=")[2]

    @property
    def log(self):
        return self._log.read_text()

    def post(self, route, file, headers=None, **fields):
        """`file` is a path, or a name and bytes."""
        upload = (file.name, file.read_bytes()) if isinstance(file, Path) else file
        return self.http.post(route, files={"file": upload}, data=fields, headers=headers)

    def begin(self, route, content_type, length, *headers):
        """A connection on which only the headers were sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        lines = [
            f"POST {route} HTTP/1.1",
            "Host: localhost",
            f"Content-Type: {content_type}",
            f"Content-Length: {length}",
        ]
        connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode())
        return connection

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == f"fluister_{name}")
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def wait_for_running(self, count):
        wait_until(lambda: self.metric("requests_running") == count)

    def memory(self, field="RssAnon"):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])
