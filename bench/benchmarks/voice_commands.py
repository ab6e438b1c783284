"""How soon a voice command's text comes over the Wyoming protocol, against wyoming-faster-whisper."""

import asyncio
import os
import socket
import statistics
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import options as shared
from benchmarks.engines import convert_for_ctranslate2
from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, read_manifests, spread
from benchmarks.process import Command, describe_machine
from benchmarks.program import cache_environment
from benchmarks.scoring import word_error_rate
from benchmarks.sound import RATE, read_sound
from benchmarks.table import print_table

MAX_SECONDS = 0.3
MIN_RATIO = 5
CHUNK_BYTES = 320  # Home Assistant sends 10 ms at a time.
PAUSE_SECONDS = 0.7  # Home Assistant ends a command after this much silence.


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifests", type=Path, nargs="+", help="of English clips; those of 2.4 to 4 s are used")
    parser.add_argument("--model", default="base", help="a Whisper model; default: %(default)s")
    parser.add_argument("--clips", type=shared.positive, default=20, help="default: %(default)s")
    shared.add_program_options(parser)
    shared.add_work_option(parser)


def command_of(clip: Clip, pause: float) -> bytes:
    """The clip up to its last loud sound, and then `pause` seconds of noise as loud as its quietest part."""
    samples = read_sound(clip.path)
    frame = RATE // 50
    levels = np.sqrt((samples[: len(samples) // frame * frame].reshape(-1, frame) ** 2).mean(axis=1))
    end = (np.flatnonzero(levels > levels.max() / 20)[-1] + 1) * frame
    noise = np.random.default_rng(1).normal(0, np.percentile(levels, 5), round(pause * RATE))
    rest = samples[end : end + len(noise)]
    return bytes((np.concatenate([samples[:end], rest, noise[len(rest) :]]).clip(-1, 1) * 32767).astype("<i2"))


async def speak(port: int, samples: bytes) -> tuple[float, str]:
    """Sends a command at its own pace. Returns the seconds from its last sample to the transcript, and the text."""
    from wyoming.asr import Transcribe
    from wyoming.audio import AudioChunk, AudioStart, AudioStop
    from wyoming.client import AsyncTcpClient

    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(Transcribe(language="en").event())
        await client.write_event(AudioStart(RATE, 2, 1).event())
        start = time.perf_counter()
        for offset in range(0, len(samples), CHUNK_BYTES):
            await asyncio.sleep(start + (offset + CHUNK_BYTES) / (2 * RATE) - time.perf_counter())
            await client.write_event(AudioChunk(RATE, 2, 1, samples[offset : offset + CHUNK_BYTES]).event())
        end = time.perf_counter()
        await client.write_event(AudioStop().event())
        while (event := await client.read_event()) is not None:
            if event.type == "transcript":
                return time.perf_counter() - end, event.data["text"]
    raise BenchmarkError("a server sent no transcript.")


@contextmanager
def serving(command_for: Callable[[int], Command], work: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = subprocess.DEVNULL
    command = command_for(port)
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | cache_environment(work)) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            else:
                raise BenchmarkError(f"{command[0]} ended with status {server.returncode}.")
            yield port
        finally:
            server.terminate()


def main(options: Namespace) -> bool:
    clips = spread([clip for clip in read_manifests(options.manifests) if 2.4 < clip.seconds < 4], options.clips)
    threads = str(options.threads)
    converted = convert_for_ctranslate2(options.model, options.model, options.work)

    def ours(port: int) -> Command:
        flags = ("--model", options.model, "--threads", threads, "--device", "cpu", "--no-library", "--port", "0")
        return [shared.built(options.fluister, "release"), "serve", *flags, "--wyoming-port", str(port)]

    def theirs(port: int) -> Command:
        flags = ("--stt-library", "faster-whisper", "--cpu-threads", threads, "--uri", f"tcp://127.0.0.1:{port}")
        return [
            sys.executable,
            "-m",
            "wyoming_faster_whisper",
            "--model",
            converted,
            "--data-dir",
            options.work,
            *flags,
        ]

    rows, passes = [], True
    with serving(ours, options.work) as our_port, serving(theirs, options.work) as their_port:
        for pause in (PAUSE_SECONDS, 0):
            commands = [command_of(clip, pause) for clip in clips]
            # The first round warms both servers up.
            rounds = [
                [asyncio.run(speak(port, one)) for port in (our_port, their_port)] for one in commands[:1] + commands
            ]
            medians = []
            for name, results in zip(
                ("fluister", "wyoming-faster-whisper"), zip(*rounds[1:], strict=True), strict=True
            ):
                waits, texts = zip(*results, strict=True)
                medians.append(statistics.median(waits))
                errors = float(word_error_rate(clips, texts))
                rows.append([name, f"{pause:g}", f"{medians[-1]:.3f}", f"{max(waits):.3f}", f"{errors:.1f}"])
            passes = passes and medians[0] <= MAX_SECONDS and medians[1] >= MIN_RATIO * medians[0]
    print(describe_machine(options.threads))
    print_table(["Server", "Silence at the end, s", "Median wait, s", "Longest, s", "WER, %"], rows)
    return passes
