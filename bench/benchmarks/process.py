"""Runs other programs."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip

Command = Sequence[str | Path]

WARM_UP_SECONDS = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def run(command: Command, *, text: str = "", environment: Mapping[str, str] | None = None) -> str:
    """Runs the command with `text` on standard input, and returns its standard output."""
    return _run([], command, text, environment or {}).stdout


def run_for_log(command: Command, environment: Mapping[str, str]) -> str:
    """Returns the command's standard error."""
    return _run([], command, "", environment).stderr


def measure(command: Command, environment: Mapping[str, str]) -> Cost:
    # A child's peak RSS starts at its parent's RSS, so the parent must be the small GNU time, not this process.
    with tempfile.NamedTemporaryFile() as report:
        start = time.perf_counter()
        _run(["time", "--format=%M", f"--output={report.name}"], command, "", environment)
        return Cost(time.perf_counter() - start, int(Path(report.name).read_text()) * 1024)


@contextmanager
def staged(clips: Sequence[Clip]) -> Iterator[list[Path]]:
    """Yields symbolic links to the clips, with distinct stems, in a temporary folder that also receives the outputs."""
    with tempfile.TemporaryDirectory() as folder:
        links = [Path(folder, f"{index}-{clip.path.name}") for index, clip in enumerate(clips)]
        for link, clip in zip(links, clips, strict=True):
            link.symlink_to(clip.path)
        yield links


@contextmanager
def warm_up_clip(clip: Clip) -> Iterator[Clip]:
    """Yields the first seconds of the clip, for a warm-up run."""
    with tempfile.TemporaryDirectory() as folder:
        start = replace(clip, path=Path(folder, "start.wav"))
        run(["ffmpeg", "-loglevel", "error", "-i", clip.path, "-t", str(WARM_UP_SECONDS), start.path])
        yield start


def describe_machine(threads: int) -> str:
    fields = json.loads(run(["lscpu", "--json"], environment={"LC_ALL": "C"}))["lscpu"]
    return ", ".join([*(field["data"] for field in fields if field["field"] == "Model name:"), f"threads: {threads}"])


def _run(
    wrapper: Command, command: Command, text: str, environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [*wrapper, *command],
        input=text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **environment},
    )
    if done.returncode != 0:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise BenchmarkError(f"{command[0]} ended with status {done.returncode}: {cause}")
    return done
