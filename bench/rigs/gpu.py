"""Times a GPU's encoder next to whisper.cpp's Vulkan build, and counts dispatches; or measures its memory."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rigs.encoder import ggml_file, read_whisper_cpp_times, silent_window
from rigs.errors import RigError
from rigs.options import add_program_options, add_work_option, built, positive
from rigs.process import Command, describe_machine, run, run_for_log
from rigs.random_model import SHAPES, random_model
from rigs.table import print_table

MOST_TURBO_MEGABYTES = 1300
WINDOWS_IN_BATCH = 4
# Without it, ggml leaves out a software driver.
FIRST_GPU = {"GGML_VK_VISIBLE_DEVICES": "0"}
PEER_MODES: dict[str, dict[str, str]] = {"": {}, ", no matrices": {"GGML_VK_DISABLE_COOPMAT": "1"}}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="vulkan", help="default: %(default)s")
    parser.add_argument("--shape", choices=SHAPES, default="base")
    parser.add_argument("--rounds", type=positive, default=2, help="default: %(default)s")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="whisper-cli, built with Vulkan")
    task.add_argument("--memory", action="store_true", help="the GPU's memory with a full batch and frozen padding")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    program = built(options.fluister, "release")
    model = random_model(options.shape, options.work)
    print(f"{options.shape}, random weights, on {options.device}\n{describe_machine(options.threads)}\n")
    return _measure_memory(program, model, options) if options.memory else _compare(program, model, options)


def count_peer_ops(log: str) -> int:
    """Of the convolutions, encoder and projection: the first three graphs in ggml's log. Each is a dispatch or more."""
    graphs = log.split("Vulkan Timings:")[1:4]
    if len(graphs) < 3:
        raise RigError("whisper.cpp did not run on Vulkan. Give --whisper-cpp a build with GGML_VULKAN.")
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
        for name, mode in PEER_MODES.items():
            # This run also compiles its shaders.
            ops = count_peer_ops(run_for_log(detect, FIRST_GPU | mode | {"GGML_VK_PERF_LOGGER": "1"}))
            logs = [run_for_log(detect, FIRST_GPU | mode) for _ in range(options.rounds)]
            theirs = min(min(read_whisper_cpp_times(log).values()) for log in logs)
            rows.append([f"whisper.cpp, {kind}{name}", f"{theirs:.2f}", str(ops), f"{theirs / seconds:.2f}x"])
            print(*rows[-1], sep="; ", file=sys.stderr)
            passed = passed and seconds <= theirs and dispatches < ops
    print_table(["Encoder and projection", "Seconds", "Dispatches", "Our speed"], rows)
    return passed


def _measure_memory(program: Path, model: Path, options: Namespace) -> bool:
    # With room for frozen padding, and nothing that would make a window's nonsense be tried again.
    windows = [silent_window(options.work, seconds) for seconds in (25, *range(1, WINDOWS_IN_BATCH))]
    flags = ["--no-vad", "--padding", "frozen", "--word-timestamps", "--temperature-increment", "0"]
    flags += ["--compression-ratio-threshold", "none", "--logprob-threshold", "none", "--no-speech-threshold", "none"]
    log = run_for_log([program, *windows, "-m", model, "-l", "en", "--device", options.device, *flags, "--timings"], {})
    print(log[log.index("Stage ") :])
    found = re.search(r"Memory on the GPU: (\d+) MB", log)
    if not found:
        raise RigError(f"{options.device} does not tell its memory. Name vulkan or opencl.")
    return int(found[1]) <= MOST_TURBO_MEGABYTES
