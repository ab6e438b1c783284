"""Start-up, Ctrl-C and exit. Each script transcribes two hours of audio, and must end without finishing it."""

import signal
import subprocess
import sys

import pytest

START = """
import signal, sys, threading, time, numpy, fluister
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with SIGINT ignored.
model = fluister.WhisperModel("tiny")
hours = numpy.resize(fluister.decode_audio(sys.argv[1]), 2 * 3600 * 16000)
"""
TIMEOUT_SECONDS = 60


def start(script, data):
    command = [sys.executable, "-c", START + script, data / "list.opus"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_ctrl_c_stops_a_transcription(data):
    process = start("for segment in model.transcribe(hours)[0]: print(segment.text, flush=True)", data)
    assert process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=TIMEOUT_SECONDS)[1].endswith("KeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    "script",
    [
        "segments, info = model.transcribe(hours)",
        "segments, info = model.transcribe(hours, language='en')\nwhile threading.active_count() > 1: time.sleep(0.01)",
        "model.transcribe(hours)\nwhile threading.active_count() > 1: time.sleep(0.01)",
        "s, _ = model.transcribe(hours); next(s); s.close()\nwhile threading.active_count() > 1: time.sleep(0.01)",
    ],
)
def test_unread_segments_are_not_transcribed(data, script):
    process = start(script, data)
    assert process.communicate(timeout=TIMEOUT_SECONDS) == ("", "")
    assert process.returncode == 0


def test_the_example_script_runs(data):
    example = data.parents[1] / "examples" / "transcribe_file.py"
    assert "Yes" in subprocess.check_output([sys.executable, example, "tiny", data / "word.opus"], text=True)
