import json
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import DUTCH, LIST, SAMPLE, TRANSCRIBE, WORD, Server, form_bytes, wait_until, words_of

CLIENTS = 8


def test_a_short_request_finishes_before_an_hour_long_one(server, hour):
    content_type, body = form_bytes(hour.read_bytes())
    finished = server.metric("transcription_seconds_count")
    decoded = server.metric("stage_seconds_total", stage="decode")
    with server.begin(TRANSCRIBE, content_type, len(body)) as connection:
        connection.sendall(body)
        wait_until(lambda: server.metric("stage_seconds_total", stage="decode") > decoded + 0.5)
        assert words_of(server.post(TRANSCRIBE, WORD).json()["text"]) == ["yes"]
        assert server.metric("transcription_seconds_count") == finished + 1


def test_eight_concurrent_clients_get_the_same_results_as_alone(server):
    def ask(clip):
        return server.post(TRANSCRIBE, clip, response_format="verbose_json").text

    alone = [ask(clip) for clip in (LIST, SAMPLE, DUTCH, WORD)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        assert list(pool.map(ask, 2 * [LIST, SAMPLE, DUTCH, WORD])) == 2 * alone


class Mix:
    """Requests of every kind. Each checks its own answer."""

    def __init__(self, server):
        self.server = server
        self.routes = [(TRANSCRIBE, {"response_format": name}) for name in ("json", "srt", "verbose_json")]
        self.routes += [(TRANSCRIBE, {"stream": "true"}), ("/inference", {}), ("/api/transcribe", {})]
        self.alone = {}
        for clip in (WORD, SAMPLE):
            for number, (route, fields) in enumerate(self.routes):
                self.alone[clip, number] = server.post(route, clip, **fields).raise_for_status().text

    def run(self, seed):
        chance = random.Random(seed)
        kinds = {self.speech: 45, self.bad_file: 20, self.too_large: 10, self.dropped: 20, self.look: 5}
        chance.choices(list(kinds), list(kinds.values()))[0](chance)

    def speech(self, chance):
        clip, number = SAMPLE if chance.random() < 0.1 else WORD, chance.randrange(len(self.routes))
        route, fields = self.routes[number]
        assert self.server.post(route, clip, **fields).text == self.alone[clip, number]

    def bad_file(self, chance):
        content = chance.choice([b"", b"Some text.", SAMPLE.read_bytes()[:40], b"RIFF" + bytes(5000)])
        assert self.server.post(chance.choice(self.routes)[0], ("a.wav", content)).status_code == 400

    def too_large(self, chance):
        assert self.server.post(TRANSCRIBE, ("a.wav", bytes(chance.choice([1_050_000, 3_000_000])))).status_code == 413

    def dropped(self, chance):
        route, fields = chance.choice(self.routes)
        content_type, body = form_bytes(SAMPLE.read_bytes(), **fields)
        with self.server.begin(route, content_type, len(body)) as connection:
            connection.sendall(body[: chance.choice([len(body), chance.randrange(len(body))])])
            if chance.random() < 0.5:
                self.look(chance)

    def look(self, _):
        assert json.loads(self.server.http.get("/health").text) == {"status": "ok"}


def test_a_thousand_mixed_requests_leak_nothing():
    with Server("--max-upload", "1M", "--max-requests", "64") as server, ThreadPoolExecutor(CLIENTS) as pool:
        mix = Mix(server)
        descriptors = Path(f"/proc/{server.process.pid}/fd")
        open_at_first = len(list(descriptors.iterdir()))
        memory = []
        for first in range(0, 1000, 100):
            list(pool.map(mix.run, range(first, first + 100)))
            server.wait_for_running(0)
            memory.append(server.memory())
        print("MB after each hundred:", [round(size / 1e6) for size in memory])
        # The first requests allocate the batch's KV caches, which are kept.
        assert statistics.median(memory[-3:]) < 1.2 * statistics.median(memory[2:5])
        wait_until(lambda: not any(server.uploads.glob("*/*")))
        wait_until(lambda: len(list(descriptors.iterdir())) <= open_at_first)
        assert server.metric("requests_total", status="500") == 0 < server.metric("requests_total", status="499")
