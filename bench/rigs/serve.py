"""Sends the same requests to the real whisper-server and to ours: their shapes, and the throughput of eight clients."""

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

from rigs.errors import RigError
from rigs.manifest import Clip, read_manifest, spread
from rigs.options import BUILD, REPOSITORY, add_work_option, built, positive
from rigs.process import Command, run
from rigs.program import cache_environment
from rigs.scoring import word_error_rate
from rigs.shapes import shape_of_reply, shape_of_text
from rigs.table import print_table

CLIENTS = 8
LEAST_RATIO = 5
CLIPS = REPOSITORY / "tests/data"
VERBOSE = "response_format=verbose_json"
# Each is sent with a clip of speech.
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
    parser.add_argument("whisper_server", type=Path, help="the real one")
    parser.add_argument("model", type=Path, help="a multilingual ggml file")
    parser.add_argument("manifest", type=Path, help="of English clips")
    parser.add_argument("--clips", type=positive, default=48, help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=2, help="default: %(default)s")
    parser.add_argument("--ours", type=Path, default=BUILD / "release/bin/whisper-server")
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: %(default)s")
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = spread(read_manifest(options.manifest), options.clips)
    with (
        _serving(options.whisper_server.absolute(), options) as theirs,
        _serving(built(options.ours, "release"), options) as ours,
    ):
        same_shapes = _compare_shapes(theirs, ours, options.model)
        alone = [_text_of(ours, clip) for clip in clips]
        rounds = [[_together(address, clips) for address in (theirs, ours)] for _ in range(options.rounds)]
    (their_time, their_texts), (our_time, our_texts) = (min(runs) for runs in zip(*rounds, strict=True))
    same_texts = all(our_round[1] == alone for _, our_round in rounds)
    audio = sum(clip.seconds for clip in clips)
    print_table(
        ["Server", "Time, s", "Audio for each second, s", "WER, %"],
        [
            [name, f"{seconds:.2f}", f"{audio / seconds:.1f}", f"{float(word_error_rate(clips, texts)):.2f}"]
            for name, seconds, texts in (("whisper.cpp", their_time, their_texts), ("fluister", our_time, our_texts))
        ],
    )
    print(f"{their_time / our_time:.1f} times the throughput; the texts are {'' if same_texts else 'NOT '}those alone.")
    return same_shapes and same_texts and their_time >= LEAST_RATIO * our_time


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
                    raise RigError(f"{program} ended with status {server.returncode}.")
                time.sleep(0.1)
            yield address
        finally:
            server.kill()


def _ask(url: str, fields: Sequence[str] = ()) -> tuple[str, str, str]:
    """The body, the status and the type."""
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


def _shape(body: str, status: str, kind: str) -> set[str]:
    # The manual lists these two differences: an error names its cause, and text is not called HTML.
    if status != "200":
        return {status}
    lines = shape_of_reply(json.loads(body)) if "json" in kind else set(shape_of_text(body))
    return {status, kind.replace("text/html", "text/plain"), *lines}


def _compare_shapes(theirs: str, ours: str, model: Path) -> bool:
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
            their_shape, our_shape = (_shape(*reply) for reply in replies)
            label = " ".join([route, *(field.split("/")[0] for field in fields)])
            differences = ("; ".join(sorted(only)) for only in (their_shape - our_shape, our_shape - their_shape))
            rows.append([label, replies[0][1], *differences])
    print_table(["Request", "Status", "Only theirs", "Only ours"], rows)
    return not any(only_theirs or only_ours for _, _, only_theirs, only_ours in rows)
