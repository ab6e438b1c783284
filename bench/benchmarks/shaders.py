"""Compiles every Vulkan kernel variant for AMD GPUs that are not there, and prints what Mesa's compiler reports."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.options import add_helpers_option, built
from benchmarks.process import run
from benchmarks.table import print_table

VEGA = "renoir"
MIN_ATTENTION_WAVES = 4
MAX_SHARE_OF_FLOAT32_CYCLES = 0.7
HEADER = ("Kind", "Variant", "Timed", "Registers", "Spills", "Shared memory, bytes", "Waves", "Estimated cycles")


@dataclass(frozen=True)
class Shader:
    kind: str
    variant: str
    is_candidate: bool  # Whether the tuner times it, and so may choose it.
    registers: int
    spills: int
    shared_bytes: int
    waves: int
    cycles: int


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--family",
        nargs="+",
        default=[VEGA, "navi21"],
        help="values of RADV_FORCE_FAMILY (default: renoir, which is Vega, and navi21, which is RDNA2)",
    )
    parser.add_argument(
        "--driver",
        type=Path,
        default=Path("/usr/share/vulkan/icd.d/radeon_icd.x86_64.json"),
        help="the manifest of Mesa's AMD driver (default: %(default)s)",
    )
    add_helpers_option(parser)


def main(options: Namespace) -> bool:
    helper = built(options.helpers / "fluister-shader-statistics", "test")
    results = []
    for family in options.family:
        output = run([helper], environment={"RADV_FORCE_FAMILY": family, "VK_ICD_FILENAMES": str(options.driver)})
        lines = [json.loads(line) for line in output.splitlines()]
        shaders = [_shader_of(line) for line in lines]
        print(f"{family}, {lines[0]['driver']}\n")
        print_table(HEADER, [_row_of(shader) for shader in shaders])
        print()
        if family == VEGA:
            results = list(requirements(shaders))
    if results:
        print_table(
            ["Requirement for Vega", "Result"], [[text, "pass" if holds else "FAIL"] for text, holds in results]
        )
    return all(holds for _, holds in results)


def requirements(shaders: Sequence[Shader]) -> Iterator[tuple[str, bool]]:
    """Yields each requirement with its measured value, and whether it holds."""
    candidates = [shader for shader in shaders if shader.is_candidate]
    spills = sum(shader.spills for shader in candidates)
    yield f"{spills} registers are spilled", spills == 0
    waves = min(shader.waves for shader in candidates if shader.kind == "attention")
    yield f"encoder attention keeps {waves} waves, at least {MIN_ATTENTION_WAVES}", waves >= MIN_ATTENTION_WAVES
    cycles = {shader.variant: shader.cycles for shader in candidates if shader.kind == "products"}
    for name in (name for name in cycles if name.startswith("half-")):
        share = cycles[name] / cycles[name.replace("half-", "plain-")]
        yield (
            f"the matmul {name} takes {share:.2f} of float32's cycles, at most {MAX_SHARE_OF_FLOAT32_CYCLES}",
            share <= MAX_SHARE_OF_FLOAT32_CYCLES,
        )


def _shader_of(line: dict[str, Any]) -> Shader:
    found = line["statistics"]
    return Shader(
        kind=line["kind"],
        variant=line["variant"],
        is_candidate=line["is_candidate"],
        registers=found["VGPRs"],
        spills=found["Spilled VGPRs"] + found["Spilled SGPRs"],
        shared_bytes=found["LDS size"],
        waves=found["Subgroups per SIMD"],
        cycles=found["Inverse Throughput"],
    )


def _row_of(shader: Shader) -> list[str]:
    figures = (shader.registers, shader.spills, shader.shared_bytes, shader.waves, shader.cycles)
    return [shader.kind, shader.variant, "yes" if shader.is_candidate else "no", *map(str, figures)]
