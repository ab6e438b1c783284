import json
import os
import pty
import re
import signal
import subprocess
import tempfile
import wave
from contextlib import suppress

import pytest
from harness import (
    PATIENCE,
    PROGRAMS,
    SAMPLE,
    Server,
    ffmpeg,
    has_the_sample,
    program_or_skip,
    raw_samples,
    wait_until,
    words_of,
)
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

LIVE = [PROGRAMS / "fluister", "live", "-m", "tiny", "-l", "en"]
PIPE = subprocess.PIPE


def committed(events):
    return words_of("".join(word["word"] for event in events for word in event.get("committed", ())))


def test_a_pipe_gives_a_line_for_each_utterance():
    samples = raw_samples(SAMPLE)
    text = subprocess.run([*LIVE, "-"], input=samples + bytes(96_000) + samples, stdout=PIPE, check=True).stdout
    assert re.fullmatch(rb"(\S.*\n){2}", text)
    assert all(has_the_sample(words_of(line)) for line in text.decode().splitlines())


def test_the_transcript_and_the_sound_are_saved_and_replace_nothing(tmp_path):
    samples = raw_samples(SAMPLE)
    (tmp_path / "a.srt").write_text("Older text.")
    files = ["-o", "a.srt", "-o", "a.json", "--save-audio", "a.wav", "--max-line-width", "20"]
    subprocess.run([*LIVE, *files, "-"], input=samples, stdout=PIPE, check=True, cwd=tmp_path)
    assert has_the_sample(words_of(json.loads((tmp_path / "a.json").read_text())["text"]))
    assert "children" in (tmp_path / "a.srt").read_text() and (tmp_path / "a.srt.bak").read_text() == "Older text."
    assert all(len(line) <= 20 for line in (tmp_path / "a.srt").read_text().splitlines() if "-->" not in line)
    assert raw_samples(tmp_path / "a.wav") == samples


def test_a_kill_keeps_the_finished_utterances(tmp_path):
    with subprocess.Popen([*LIVE, "-o", "a.txt", "--save-audio", "a.wav", "-"], stdin=PIPE, cwd=tmp_path) as live:
        live.stdin.write(raw_samples(SAMPLE) + bytes(96_000))
        live.stdin.flush()
        wait_until(lambda: (tmp_path / "a.txt").exists() and "children" in (tmp_path / "a.txt").read_text())
        live.kill()
    assert raw_samples(tmp_path / "a.wav").startswith(raw_samples(SAMPLE))


def test_words_come_while_the_pipe_is_open_and_a_signal_commits_the_rest():
    with subprocess.Popen([*LIVE, "--json", "-"], stdin=PIPE, stdout=PIPE) as live:
        live.stdin.write(raw_samples(SAMPLE)[:200_001])
        live.stdin.flush()
        events = [json.loads(live.stdout.readline())]
        while events[-1]["heard"] < 5.7:
            events.append(json.loads(live.stdout.readline()))
        assert events[-1]["provisional"] and committed(events)[:3] == ["the", "morning", "train"]
        live.send_signal(signal.SIGTERM)
        events += map(json.loads, live.stdout)
        assert live.wait(PATIENCE) == 0
    assert events[-1]["ends_utterance"] and not events[-1]["provisional"] and "cold" in committed(events)


def test_a_terminal_shows_provisional_words_and_keeps_only_committed_ones():
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([*LIVE, "-q", "-"], stdin=PIPE, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as live:
        os.close(theirs)
        live.stdin.write(raw_samples(SAMPLE))
        live.stdin.flush()
        while not re.search(rb"\033\[2m ?\w", shown):
            shown += os.read(ours, 4096)
        live.stdin.close()
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert has_the_sample(words_of(" ".join(line.rpartition("\033[K")[2] for line in shown.decode().split("\n"))))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["-"], "must be raw samples"), (["a.wav"], "leave out 'live'"), (["--interval", "0", "-"], "from 0.1 to 10")],
)
def test_bad_input_names_the_cause(arguments, cause):
    ended = subprocess.run([*LIVE, *arguments], input=ffmpeg("-i", SAMPLE, "-f", "wav", "-"), capture_output=True)
    assert ended.returncode in (1, 2) and cause in ended.stderr.decode() and not ended.stdout


class SoundSystem:
    """A private PulseAudio server, whose only microphone records what is played."""

    def __init__(self, folder):
        self.environment = os.environ | {"PULSE_SERVER": f"unix:{folder}/socket", "PULSE_RUNTIME_PATH": folder}
        modules = [
            f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1",
            "module-null-sink norewinds=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
        self.daemon = subprocess.Popen(command, env=self.environment | {"HOME": folder}, stderr=subprocess.DEVNULL)
        wait_until(lambda: subprocess.run(["pactl", "info"], env=self.environment, capture_output=True).returncode == 0)

    def play(self):
        player = ["pacat", "--rate=16000", "--channels=1", "--format=s16le"]
        subprocess.run(player, input=raw_samples(SAMPLE) + bytes(48_000), env=self.environment, check=True)

    def speak_to(self, command, ready, **options):
        """The program's output, from when it prints `ready` until it is stopped."""
        with subprocess.Popen(
            command, stdout=PIPE, stderr=subprocess.STDOUT, env=self.environment, **options
        ) as program:
            assert any(ready in line for line in program.stdout)
            self.play()
            program.send_signal(signal.SIGTERM)
            output = program.stdout.read().decode()
        assert program.returncode == 0
        return output


@pytest.fixture
def sound():
    program_or_skip("pulseaudio")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        system = SoundSystem(folder)
        with system.daemon:
            yield system
            system.daemon.terminate()


def test_a_microphone_is_listed_and_transcribed(sound):
    listed = subprocess.check_output([*LIVE, "--list-microphones"], env=sound.environment, text=True)
    assert listed == "0  Monitor of Null Output\n"
    missing = subprocess.run([*LIVE, "--microphone", "1"], env=sound.environment, capture_output=True, text=True)
    assert missing.returncode == 2 and "no microphone 1" in missing.stderr
    output = sound.speak_to([*LIVE, "--json", "--microphone", "0"], b"Listening to Monitor")
    assert has_the_sample(committed(map(json.loads, re.findall(r"(?m)^\{.*", output))))


def test_the_sound_of_the_system_can_be_captioned(sound):
    command = [
        "parec",
        "-d",
        "@DEFAULT_MONITOR@",
        "--format=s16le",
        "--rate=16000",
        "--channels=1",
        "--latency-msec=100",
    ]
    with subprocess.Popen(command, stdout=PIPE, env=sound.environment) as recorder:
        try:
            output = sound.speak_to([*LIVE, "--json", "-"], b"Listening to", stdin=recorder.stdout)
        finally:
            recorder.kill()
    assert has_the_sample(committed(map(json.loads, re.findall(r"(?m)^\{.*", output))))


def test_a_microphone_that_is_lost_is_an_error(sound):
    with subprocess.Popen(LIVE, stderr=PIPE, env=sound.environment, text=True) as live:
        assert any("Listening" in line for line in live.stderr)
        sound.daemon.terminate()
        try:
            assert live.wait(PATIENCE) == 1 and "microphone has stopped" in live.stderr.read()
        finally:
            live.kill()


def test_without_a_microphone_there_is_only_the_error(tmp_path):
    (tmp_path / "alsa.conf").touch()
    nothing = {"PULSE_SERVER": f"unix:{tmp_path}/none", "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    live = subprocess.run(LIVE, env=os.environ | nothing, capture_output=True, text=True, timeout=PATIENCE)
    assert live.returncode == 1 and "microphone is connected" in live.stderr and "ALSA" not in live.stderr


def test_whisper_stream_redraws_and_saves(sound, models, tmp_path):
    command = [PROGRAMS / "whisper-stream", "-m", models / "a.bin", "--length", "5000", "-f", "a.txt", "-sa"]
    (tmp_path / "a.txt").write_text("yesterday's dictation")
    assert "\33[2K\r The morning" in sound.speak_to(command, b"[Start speaking]", cwd=tmp_path)
    assert has_the_sample(words_of((tmp_path / "a.txt").read_text()))
    assert (tmp_path / "a.txt.bak").read_text() == "yesterday's dictation"
    with wave.open(str(next(tmp_path.glob("2*.wav")))) as saved:
        assert saved.getnframes() / saved.getframerate() > 9.5


def test_whisper_stream_prints_whole_utterances(sound, models):
    output = sound.speak_to([PROGRAMS / "whisper-stream", "-m", models / "a.bin", "--step", "0"], b"[Start speaking]")
    block = r"\n### Transcription (\d) START \| t0 = \d+ ms \| t1 = \d+ ms\n\n"
    block += r"\[.{29}\]   (.*)\n\n### Transcription \1 END\n"
    assert has_the_sample(words_of(" ".join(text for _, text in re.findall(block, output))))


def test_whisper_stream_ends_when_its_reader_leaves(sound, models):
    command = [PROGRAMS / "whisper-stream", "-m", models / "a.bin"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, env=sound.environment, text=True) as stream:
        assert stream.stdout.readline() == "[Start speaking]\n"
        stream.stdout.close()
        try:
            sound.play()
            assert stream.wait(PATIENCE) == 1 and "cannot write to standard output" in stream.stderr.read()
        finally:
            stream.kill()


def socket_to(server, query="language=en", **options):
    return connect(f"ws://127.0.0.1:{server.port}/api/live?{query}", proxy=None, **options)


def test_a_socket_takes_samples_cut_anywhere(server):
    samples = raw_samples(SAMPLE)
    with socket_to(server) as socket:
        assert json.loads(socket.recv()) == {"type": "ready", "model": "tiny", "encoder": "cpu", "decoder": "cpu"}
        for offset in range(0, len(samples), 3001):
            socket.send(samples[offset : offset + 3001])
        socket.send("end")
        events = [json.loads(message) for message in socket]
    assert events[-1] == {"type": "done"} and has_the_sample(committed(events))


def test_a_socket_takes_many_small_messages_at_once(server):
    with socket_to(server) as socket:
        socket.recv()
        # Frames of 9 bytes, so that their headers meet the end of any buffer at every offset.
        socket.socket.sendall(bytes([0x82, 0x83, 0, 0, 0, 0, 0, 0, 0]) * 20000)
        socket.send("end")
        assert [json.loads(message) for message in socket][-1] == {"type": "done"}


def test_a_socket_gets_errors_as_messages(server):
    for query, cause in (("language=xx", "xx"), ("model=huge", "no model 'huge'"), ("", "binary messages")):
        with socket_to(server, query) as socket:
            if not query:
                socket.send("hello")
            assert cause in json.loads(list(socket)[-1])["error"]["message"]
    with pytest.raises(InvalidStatus, match="403"), socket_to(server, origin="https://a.example"):
        pass
    with socket_to(server, max_queue=None) as socket:
        socket.send(raw_samples(SAMPLE))
        server.wait_for_running(1)
    server.wait_for_running(0)


def test_a_socket_needs_the_key_and_gets_its_last_words_at_sigterm():
    with Server("--api-key", "a&b") as server:
        with pytest.raises(InvalidStatus, match="401"), socket_to(server):
            pass
        with socket_to(server, "api_key=a%26b") as socket:
            socket.recv()
            samples = raw_samples(SAMPLE)
            socket.send(samples[:100_000])
            events = [json.loads(socket.recv())]
            for start in range(100_000, len(samples), 3200):
                socket.send(samples[start : start + 3200])
            server.ask_to_stop()
            while events[-1]["type"] != "done":
                events.append(json.loads(socket.recv()))
        assert has_the_sample(committed(events)) and server.process.wait(PATIENCE) == 0


def test_a_socket_that_only_pings_does_not_hold_up_sigterm():
    with Server() as server, socket_to(server, ping_interval=0.2, ping_timeout=None) as socket:
        socket.recv()
        server.ask_to_stop()
        assert server.process.wait(PATIENCE) == 0
        while json.loads(socket.recv()) != {"type": "done"}:
            pass
