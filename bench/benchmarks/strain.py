"""Runs stress tests: more threads than CPUs, cancellation latency, and memory use on ten hours of piped audio."""

import os
import shlex
import signal
import subprocess
import time
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from benchmarks.errors import BenchmarkError
from benchmarks.options import REPOSITORY, add_program_options, add_work_option, built
from benchmarks.process import Command, measure, run
from benchmarks.program import cache_environment
from benchmarks.table import print_table

CLIPS = REPOSITORY / "tests/data"
ROUNDS = 3
INTERRUPTED = -signal.SIGINT


@dataclass(frozen=True)
class Finding:
    name: str
    value: float
    limit: float


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--part", nargs="+", choices=list(PARTS), default=list(PARTS))
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    program: Command = [built(options.fluister, "release"), "--device", "cpu", "--language", "en"]
    findings = [PARTS[part](program, options) for part in options.part]
    print_table(["Check", "Found", "Limit"], [[f.name, f"{f.value:.3g}", f"{f.limit:g}"] for f in findings])
    return all(finding.value <= finding.limit for finding in findings)


def _oversubscribe(program: Command, options: Namespace) -> Finding:
    processors = sorted(os.sched_getaffinity(0))[:2]
    if len(processors) < 2:
        raise BenchmarkError("the part 'threads' needs two CPUs.")
    command = ["taskset", "--cpu-list", ",".join(map(str, processors)), *program, CLIPS / "list.opus", "--threads"]
    environment = cache_environment(options.work)
    rounds = [[measure([*command, count], environment).seconds for count in ("2", "8")] for _ in range(ROUNDS)]
    two, eight = map(min, zip(*rounds, strict=True))
    return Finding("Time with 8 threads / time with 2 threads, on 2 CPUs", eight / two, 1.5)


def _cancel(program: Command, options: Namespace) -> Finding:
    command = [*program, "--threads", str(options.threads), "--padding", "full", CLIPS / "sample.opus"]
    environment = cache_environment(options.work)
    # Start-up takes under a third of the run and the encoder over half, so the signals below arrive during the encoder.
    whole = min(measure(command, environment).seconds for _ in range(2))
    delays = []
    for share in (0.35, 0.45, 0.55):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | environment) as process:
            time.sleep(share * whole)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
            if process.wait() != INTERRUPTED:
                raise BenchmarkError(f"an interrupted run ended with status {process.returncode}.")
            delays.append(time.perf_counter() - start)
    return Finding("Time from Ctrl-C during the encoder to exit, ms", 1000 * max(delays), 200)


def _pipe(program: Command, options: Namespace) -> Finding:
    environment = cache_environment(options.work)
    reader = [*program, "--threads", str(options.threads), "--model", "tiny", "--beam-size", "1", "--quiet"]
    run([*reader, CLIPS / "word.opus"], environment=environment)

    def peak(minutes: int) -> int:
        # The first ten minutes are all speech, to fill the batch. To save time, the rest has 79 s of speech per 300 s.
        dense = "[0]aresample=16000,aloop=-1:1200000,atrim=end_sample=9600000[dense]"
        sparse = "[1]aresample=16000,apad=whole_dur=300,aloop=-1:4800000[sparse]"
        graph = f"{dense};{sparse};[dense][sparse]concat=v=0:a=1"
        writer = f'ffmpeg -loglevel error -i "$0" -i "$0" -filter_complex "{graph}" -t {60 * minutes} -f wav -'
        script = f"set -o pipefail; {writer} | {shlex.join(map(str, reader))} -"
        return measure(["bash", "-c", script, CLIPS / "list.opus"], environment).peak_bytes

    return Finding("Peak memory for 10 hours / for 10 minutes, from a pipe", peak(600) / peak(10), 1.25)


PARTS = {"threads": _oversubscribe, "cancel": _cancel, "pipe": _pipe}
