import base64
import json
import random
import socket
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import (
    DUTCH,
    IS_SANITIZED,
    LIST,
    PATIENCE,
    SAMPLE,
    TRANSCRIBE,
    WORD,
    Server,
    form_bytes,
    raw_samples,
    wait_until,
    words_of,
)
from websockets.sync.client import connect
from wyoming_client import command, talk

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
        self.word = {rate: raw_samples(WORD, rate) for rate in (16_000, 24_000)}
        self.alone = {}
        for clip in (WORD, SAMPLE):
            for number, (route, fields) in enumerate(self.routes):
                self.alone[clip, number] = server.post(route, clip, **fields).raise_for_status().text

    def run(self, seed):
        chance = random.Random(seed)
        kinds = {self.speech: 25, self.bad_file: 10, self.too_large: 5, self.dropped: 15, self.look: 5}
        kinds |= dict.fromkeys([self.asr, self.wyoming, self.realtime, self.live, self.garbage], 8)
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

    def asr(self, chance):
        route = chance.choice(["/asr", "/detect-language"])
        reply = self.server.http.post(f"{route}?encode=false", files={"audio_file": self.word[16_000]})
        assert ("Yes" if route == "/asr" else '"en"') in reply.text

    def wyoming(self, chance):
        steps = command(self.word[16_000] + bytes(chance.choice([0, 32_000])), chunk_bytes=4000, language="en")
        if chance.random() < 0.3:
            talk(self.server, *steps[: chance.randint(1, len(steps))])
        else:
            assert talk(self.server, *steps, "transcript")[-1].data["text"] == "Yes."

    def socket_exchange(self, chance, route, messages, last_type):
        """Returns the events, or None if this client leaves early."""
        with connect(f"ws://127.0.0.1:{self.server.port}{route}", proxy=None, open_timeout=PATIENCE) as peer:
            for message in messages:
                peer.send(message)
            if chance.random() < 0.3:
                return peer.socket.shutdown(socket.SHUT_RDWR)
            events = [json.loads(peer.recv(PATIENCE))]
            while not events[-1]["type"].endswith((last_type, "error")):
                events.append(json.loads(peer.recv(PATIENCE)))
            return events

    def realtime(self, chance):
        audio = {"type": "input_audio_buffer.append", "audio": base64.b64encode(self.word[24_000]).decode()}
        messages = [json.dumps(audio), '{"type":"input_audio_buffer.commit"}']
        events = self.socket_exchange(chance, "/v1/realtime", messages, "completed")
        assert events is None or words_of(events[-1]["transcript"]) == ["yes"]

    def live(self, chance):
        events = self.socket_exchange(chance, "/api/live?language=en", [self.word[16_000], "end"], "done")
        assert events is None or words_of(" ".join(w["word"] for e in events for w in e.get("committed", ()))) == [
            "yes"
        ]

    def garbage(self, chance):
        port = chance.choice([self.server.port, self.server.wyoming_port])
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
            connection.sendall(chance.choice([b"{", b"\1"]) + chance.randbytes(3000) + b"\r\n\r\n")
            assert b"error" in connection.makefile("rb").read()

    def look(self, _):
        assert json.loads(self.server.http.get("/health").text) == {"status": "ok"}


def test_a_thousand_mixed_requests_leak_nothing():
    with (
        Server("--max-upload", "1M", "--max-requests", "64", "--wyoming-port", "0") as server,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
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
        assert statistics.median(memory[-3:]) < 1.2 * statistics.median(memory[2:5]) or IS_SANITIZED
        wait_until(lambda: not any(server.uploads.glob("*/*")))
        wait_until(lambda: len(list(descriptors.iterdir())) <= open_at_first)
        assert server.metric("requests_total", status="500") == 0 < server.metric("requests_total", status="499")
