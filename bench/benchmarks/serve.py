"""Compares fluister's whisper-server with whisper.cpp's: the structure of replies, and throughput with 8 clients."""

import json
import os
import socket
import subprocess
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, read_manifest, spread
from benchmarks.options import BUILD, REPOSITORY, add_work_option, built, positive
from benchmarks.output_structure import structure_of_reply, structure_of_text
from benchmarks.process import Command, run
from benchmarks.program import cache_environment
from benchmarks.scoring import word_error_rate
from benchmarks.table import print_table

CLIENTS = 8
MIN_RATIO = 5
CLIPS = REPOSITORY / "tests/data"
VERBOSE = "response_format=verbose_json"
# Each entry holds the form fields of one request, which also uploads a clip of speech.
FIELDS = (
    "",
    "response_format=other",
    "response_format=text",
    "response_format=srt offset_n=3",
    "response_format=srt max_len=20 split_on_word=true",
    "response_format=vtt",
    "response_format=vtt diarize=true",
    "diarize=true",
    "no_timestamps=true",
    "detect_language=true",
    VERBOSE,
    f"{VERBOSE} language=auto translate=true temperature=0.2 beam_size=3",
    f"{VERBOSE} no_language_probabilities=true offset_t=3000 duration=3000",
    f"{VERBOSE} no_timestamps=true",
    f"{VERBOSE} token_timestamps=false",
    f"{VERBOSE} diarize=true",
    f"{VERBOSE} detect_language=true",
)


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("whisper_server", type=Path, help="the path of whisper.cpp's whisper-server")
    parser.add_argument("model", type=Path, help="a multilingual ggml file")
    parser.add_argument("manifest", type=Path, help="a manifest of English clips")
    parser.add_argument("--clips", type=positive, default=48, help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=2, help="default: %(default)s")
    parser.add_argument(
        "--ours", type=Path, default=BUILD / "release/bin/whisper-server", help="fluister's whisper-server"
    )
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: %(default)s")
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = spread(read_manifest(options.manifest), options.clips)
    with (
        _serving(options.whisper_server.absolute(), options) as theirs,
        _serving(built(options.ours, "release"), options) as ours,
    ):
        same_structures = _compare_structures(theirs, ours, options.model)
        alone = [_text_of(ours, clip) for clip in clips]
        rounds = [[_together(address, clips) for address in (theirs, ours)] for _ in range(options.rounds)]
    (their_time, their_texts), (our_time, our_texts) = (min(runs) for runs in zip(*rounds, strict=True))
    same_texts = all(our_round[1] == alone for _, our_round in rounds)
    audio = sum(clip.seconds for clip in clips)
    print_table(
        ["Server", "Time, s", "Times real time", "WER, %"],
        [
            [name, f"{seconds:.2f}", f"{audio / seconds:.1f}", f"{float(word_error_rate(clips, texts)):.2f}"]
            for name, seconds, texts in (("whisper.cpp", their_time, their_texts), ("fluister", our_time, our_texts))
        ],
    )
    print(f"fluister has {their_time / our_time:.1f} times the throughput of whisper.cpp.")
    print(f"fluister's transcripts under load {'match' if same_texts else 'DO NOT match'} those of single requests.")
    return same_structures and same_texts and their_time >= MIN_RATIO * our_time


@contextmanager
def _serving(program: Path, options: Namespace) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command: Command = [program, "-m", options.model, "-t", str(options.threads), "--port", str(port), "--no-gpu"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdout=quiet, stderr=quiet, env=os.environ | cache_environment(options.work)
    ) as server:
        try:
            while subprocess.run(["curl", "--silent", "--noproxy", "*", f"{address}/health"], stdout=quiet).returncode:
                if server.poll() is not None:
                    raise BenchmarkError(f"{program} ended with status {server.returncode}.")
                time.sleep(0.1)
            yield address
        finally:
            server.kill()


def _ask(url: str, fields: Sequence[str] = ()) -> tuple[str, str, str]:
    """Sends a request, and returns the reply's body, HTTP status and content type."""
    form = [word for field in fields for word in ("--form", field)]
    reply = run(["curl", "--silent", "--noproxy", "*", "--write-out", r"\n%{http_code}\n%{content_type}", *form, url])
    body, status, kind = reply.rsplit("\n", 2)
    return body, status, kind


def _text_of(address: str, clip: Clip) -> str:
    return str(json.loads(_ask(f"{address}/inference", [f'file=@"{clip.path}"'])[0])["text"])


def _together(address: str, clips: Sequence[Clip]) -> tuple[float, list[str]]:
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        texts = list(pool.map(lambda clip: _text_of(address, clip), clips))
    return time.perf_counter() - start, texts


def _structure(body: str, status: str, kind: str) -> set[str]:
    # Ignore two documented differences: fluister's error bodies give the cause, and its text replies are text/plain.
    if status != "200":
        return {status}
    lines = structure_of_reply(json.loads(body)) if "json" in kind else set(structure_of_text(body))
    return {status, kind.replace("text/html", "text/plain"), *lines}


def _compare_structures(theirs: str, ours: str, model: Path) -> bool:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        speech = Path(folder, "a.wav")
        run(
            [
                "ffmpeg",
                "-loglevel",
                "error",
                "-i",
                CLIPS / "sample.opus",
                "-af",
                "pan=stereo|c0=c0",
                "-ar",
                "16000",
                speech,
            ]
        )
        requests = [("/inference", [f"file=@{speech}", *fields.split()]) for fields in FIELDS]
        requests += [("/inference", ["language=en"]), ("/inference", [f"file=@{CLIPS / 'clips.tsv'}"]), ("/health", [])]
        requests += [("/none", []), ("/load", ["model=none.bin"]), ("/load", [f"model={model.absolute()}"])]
        for route, fields in requests:
            replies = [_ask(address + route, fields) for address in (theirs, ours)]
            their_structure, our_structure = (_structure(*reply) for reply in replies)
            label = " ".join([route, *(field.split("/")[0] for field in fields)])
            differences = (
                "; ".join(sorted(only)) for only in (their_structure - our_structure, our_structure - their_structure)
            )
            rows.append([label, replies[0][1], *differences])
    print_table(["Request", "Status", "Only whisper.cpp", "Only fluister"], rows)
    return not any(only_theirs or only_ours for _, _, only_theirs, only_ours in rows)
