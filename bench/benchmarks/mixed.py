"""Compares the combined throughput of the CPU and a simulated GPU with the sum of their separate throughputs."""

import re
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from benchmarks.errors import BenchmarkError
from benchmarks.options import BUILD, add_program_options, built
from benchmarks.process import Command, describe_machine, run_for_log
from benchmarks.table import print_table

MIN_SHARE = 0.9
GPU = "onednn:gpu"
# The simulated GPU runs the fastest CPU kernels on a second core, so it can only be faster than a slowed-down CPU.
SLOW_CPU_FLAGS = ("--threads", "1", "--instruction-set", "portable")


@dataclass(frozen=True)
class Stage:
    seconds: float
    speed: float  # GMAC/s


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recording",
        type=Path,
        help="a long English recording; the devices cannot work in parallel on its first and last windows",
    )
    parser.add_argument(
        "--speed",
        type=float,
        nargs="+",
        default=[0.25, 1, 3],
        help="GPU speeds to simulate, as multiples of the CPU's speed",
    )
    parser.add_argument("--module", type=Path, default=BUILD / "test/tests/simulated_gpu/fluister-onednn.so")
    add_program_options(parser)


def main(options: Namespace) -> bool:
    program = built(options.fluister, "release")
    command: Command = [program, options.recording, "-m", "tiny", "-l", "en", *SLOW_CPU_FLAGS, "--timings"]
    modules = {"FLUISTER_MODULES": str(built(options.module, "test").parent)}
    with tempfile.TemporaryDirectory() as cache:
        no_drivers = dict.fromkeys(("VK_ICD_FILENAMES", "OCL_ICD_VENDORS", "FLUISTER_ONNXRUNTIME"), "none")
        variables = modules | no_drivers | {"FLUISTER_CACHE": cache}
        _timed([*command, "--device", "cpu", "--clip-timestamps", "0,1"], variables)
        alone, log = _timed([*command, "--device", "cpu"], variables)
        stages = read_stages(log)
        rows: list[list[str]] = []
        shares = []
        for speed in sorted(options.speed, reverse=True):
            paced = variables | {
                f"{name.upper()}_SPEED": str(speed * stages[name].speed) for name in ("encode", "decode")
            }
            if not rows:
                # The simulated GPU's time is inversely proportional to its speed, so one run is enough for all speeds.
                seconds, log = _timed([*command, "--device", GPU], paced)
                on_device = sum(stage.seconds for stage in read_stages(log).values())
                on_host, work = seconds - on_device, speed * on_device
            gpu_alone = on_host + work / speed
            _timed([*command, "--retest-devices", "--clip-timestamps", "0,1"], paced)
            together, log = _timed(command, paced)
            shares.append(share_of_sum(together, alone, gpu_alone))
            times = (f"{seconds:.1f}" for seconds in (alone, gpu_alone, together))
            rows.append([f"{speed:g}", read_placement(log), *times, f"{shares[-1]:.0%}"])
            print(*rows[-1], sep="; ", file=sys.stderr)
    print(f"{options.recording.name}, tiny\n{describe_machine(1)}\n")
    print_table(["GPU's speed", "Placement", "cpu, s", "GPU, s", "Together, s", "Of the sum"], rows)
    return min(shares) >= MIN_SHARE


def share_of_sum(together: float, first: float, second: float) -> float:
    """Returns the combined throughput divided by the sum of the separate ones. Arguments are times for equal work."""
    return 1 / together / (1 / first + 1 / second)


def read_stages(log: str) -> Mapping[str, Stage]:
    rows = re.findall(r"^(encode|project|decode) +\d+ +([\d.]+) +[\d.]+ +([\d.]+) ", log, re.MULTILINE)
    if not rows:
        raise BenchmarkError("fluister printed no timings. Build the program from this checkout.")
    return {name: Stage(float(seconds), float(speed)) for name, seconds, speed in rows}


def read_placement(log: str) -> str:
    found = re.search(r"Of every (\d+) windows, (\S+) encodes (\d+)", log)
    encoder = re.search(r"encodes on (\S+)", log)
    return (
        f"{found[2]} encodes {found[3]} of {found[1]}"
        if found
        else f"{encoder[1]} encodes"
        if encoder
        else "one device"
    )


def _timed(command: Command, variables: Mapping[str, str]) -> tuple[float, str]:
    start = perf_counter()
    log = run_for_log(command, variables)
    return perf_counter() - start, log
