"""Command-line options that several benchmarks share."""

import argparse
import os
import shlex
from pathlib import Path

from benchmarks.errors import BenchmarkError

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = REPOSITORY / "build"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def flags(text: str) -> tuple[str, ...]:
    return tuple(shlex.split(text))


def add_program_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fluister", type=Path, default=BUILD / "release/bin/fluister", help="the program to run")
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: %(default)s")


def add_work_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work", type=Path, default=BUILD / "bench-work", help="the folder for cached results and models"
    )


def add_helpers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--helpers",
        type=Path,
        default=BUILD / "test/bin",
        help="the folder with fluister-divergence and fluister-tokenize",
    )


def built(path: Path, preset: str) -> Path:
    if not path.is_file():
        raise BenchmarkError(
            f"{path} does not exist. Build it: cmake --preset {preset} && cmake --build --preset {preset}"
        )
    return path.absolute()
