"""Compares GPU encoder time and dispatch count with whisper.cpp's Vulkan build, or measures GPU memory use."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks.encoder import ggml_file, read_whisper_cpp_times, silent_window
from benchmarks.errors import BenchmarkError
from benchmarks.options import add_program_options, add_work_option, built, positive
from benchmarks.process import Command, describe_machine, run, run_for_log
from benchmarks.random_model import SHAPES, random_model
from benchmarks.table import print_table

MAX_TURBO_MEGABYTES = 1300
WINDOWS_IN_BATCH = 8
# Without this variable, ggml ignores software drivers.
FIRST_GPU = {"GGML_VK_VISIBLE_DEVICES": "0"}
WHISPER_CPP_MODES: dict[str, dict[str, str]] = {"": {}, ", no cooperative matrices": {"GGML_VK_DISABLE_COOPMAT": "1"}}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="vulkan", help="default: %(default)s")
    parser.add_argument("--shape", choices=SHAPES, default="base")
    parser.add_argument("--rounds", type=positive, default=2, help="default: %(default)s")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="whisper-cli, built with Vulkan")
    task.add_argument("--memory", action="store_true", help="measure GPU memory with a full batch and frozen padding")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    program = built(options.fluister, "release")
    model = random_model(options.shape, options.work)
    print(f"{options.shape}, random weights, on {options.device}\n{describe_machine(options.threads)}\n")
    return _measure_memory(program, model, options) if options.memory else _compare(program, model, options)


def count_whisper_cpp_ops(log: str) -> int:
    """Counts the ops of the first three graphs in ggml's log: convolutions, encoder and cross projection.

    Each op takes at least one dispatch, so the count is a lower bound on whisper.cpp's dispatches.
    """
    graphs = log.split("Vulkan Timings:")[1:4]
    if len(graphs) < 3:
        raise BenchmarkError("whisper.cpp did not run on Vulkan. Give --whisper-cpp a build with GGML_VULKAN.")
    return sum(int(count) for graph in graphs for count in re.findall(r": (\d+) x [\d.e+]+ us", graph))


def _compare(program: Path, model: Path, options: Namespace) -> bool:
    bench: Command = [program, "bench", "-m", model, "--device", options.device, "-t", str(options.threads), "--json"]
    stages = [stage for stage in json.loads(run(bench))["stages"] if stage["name"] in ("encode", "project")]
    seconds, dispatches = (sum(stage[key] / stage["runs"] for stage in stages) for key in ("seconds", "dispatches"))
    rows = [["fluister", f"{seconds:.2f}", f"{dispatches:.0f}", ""]]
    passed = True
    for kind in ("f16", "q8_0"):
        detect: Command = [options.whisper_cpp.absolute(), "--model", ggml_file(program, model, kind)]
        detect = [*detect, "--detect-language", silent_window(options.work)]
        for name, mode in WHISPER_CPP_MODES.items():
            # This untimed run also compiles whisper.cpp's shaders.
            ops = count_whisper_cpp_ops(run_for_log(detect, FIRST_GPU | mode | {"GGML_VK_PERF_LOGGER": "1"}))
            logs = [run_for_log(detect, FIRST_GPU | mode) for _ in range(options.rounds)]
            theirs = min(min(read_whisper_cpp_times(log).values()) for log in logs)
            rows.append([f"whisper.cpp, {kind}{name}", f"{theirs:.2f}", str(ops), f"{theirs / seconds:.2f}x"])
            print(*rows[-1], sep="; ", file=sys.stderr)
            passed = passed and seconds <= theirs and dispatches < ops
    print_table(["Encoder and projection", "Seconds", "Dispatches", "fluister's speed"], rows)
    return passed


def _measure_memory(program: Path, model: Path, options: Namespace) -> bool:
    # The clips are under 30 s so that frozen padding is used. Retries are off, because random weights produce nonsense.
    windows = [silent_window(options.work, seconds) for seconds in (25, *range(1, WINDOWS_IN_BATCH))]
    flags = ["--no-vad", "--padding", "frozen", "--word-timestamps", "--temperature-increment", "0"]
    flags += ["--compression-ratio-threshold", "none", "--logprob-threshold", "none", "--no-speech-threshold", "none"]
    log = run_for_log([program, *windows, "-m", model, "-l", "en", "--device", options.device, *flags, "--timings"], {})
    print(log[log.index("Stage ") :])
    found = re.search(r"Memory on the GPU: (\d+) MB", log)
    if not found:
        raise BenchmarkError(f"{options.device} does not report its memory use. Use --device vulkan or opencl.")
    return int(found[1]) <= MAX_TURBO_MEGABYTES
