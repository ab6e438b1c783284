"""How the benchmark starts fluister and each of its peers."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from rigs.errors import RigError
from rigs.models import model_folder
from rigs.options import built
from rigs.process import Command, run
from rigs.program import Fluister, Settings, cache_environment, read_result

PEERS = ("faster-whisper-batched", "faster-whisper", "whisper.cpp")
BATCH_SIZE = 8
AVX2_ENVIRONMENT = {"CT2_FORCE_CPU_ISA": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    command: Callable[[Sequence[Path], str], Command]  # For files of one language.
    read_text: Callable[[Path], str]  # What that command made of one file.
    is_peer: bool = True


def choose_engines(options: Namespace) -> list[Engine]:
    """fluister's default configuration comes first, and then its others."""
    peers = options.peers
    if peers is None:
        wants_whisper_cpp = options.whisper_cpp or options.whisper_cpp_model
        peers = [peer for peer in PEERS if peer != "whisper.cpp" or wants_whisper_cpp]
    engines = [_fluister(flags, options) for flags in dict.fromkeys([(), *options.flags])]
    if "whisper.cpp" in peers:
        engines += [whisper_cpp(model, options) for model in options.whisper_cpp_model or [None]]
    if "faster-whisper-batched" in peers:
        engines.append(faster_whisper(BATCH_SIZE, options))
    if "faster-whisper" in peers:
        engines.append(faster_whisper(1, options))
    return engines


def environment(options: Namespace) -> dict[str, str]:
    # ONNX Runtime, which finds the speech for batched faster-whisper, would otherwise report its use.
    common = {"OMP_NUM_THREADS": str(options.threads), "ORT_DISABLE_TELEMETRY": "1"} | cache_environment(options.work)
    return common | AVX2_ENVIRONMENT if options.avx2 else common


def instruction_set_flags(options: Namespace) -> tuple[str, ...]:
    return ("--instruction-set", "avx2") if options.avx2 else ()


def _fluister(flags: tuple[str, ...], options: Namespace) -> Engine:
    program = Fluister(built(options.fluister, "release"), options.threads)
    settings = Settings(options.model, options.beam_size, flags=flags + instruction_set_flags(options))
    return Engine(
        shlex.join(["fluister", *flags]),
        run([program.path, "--version"]).strip(),
        lambda files, language: program.command(files, language, settings),
        lambda file: read_result(file)["text"],
        is_peer=False,
    )


def whisper_cpp(model: Path | None, options: Namespace) -> Engine:
    if not (options.whisper_cpp and model):
        raise RigError("whisper.cpp needs both --whisper-cpp and --whisper-cpp-model.")
    program = options.whisper_cpp.absolute()
    command = [program, "--model", model, "--threads", str(options.threads), "--beam-size", str(options.beam_size)]
    return Engine(
        f"whisper.cpp, {model.name}",
        run([program, "--version"]).strip() + (" (its build decides its instruction set)" if options.avx2 else ""),
        lambda files, language: [*command, "--no-gpu", "--no-prints", "--output-txt", "--language", language, *files],
        _read_text_file,
    )


def faster_whisper(batch_size: int, options: Namespace) -> Engine:
    command = [
        *(sys.executable, "-P", Path(__file__).with_name("faster_whisper_peer.py")),
        *("--model", options.ctranslate2_model or convert_for_ctranslate2(options.model, options.model, options.work)),
        *("--threads", str(options.threads), "--beam-size", str(options.beam_size), "--batch-size", str(batch_size)),
    ]
    return Engine(
        "faster-whisper, int8" + (f", batch {batch_size}" if batch_size > 1 else ""),
        f"faster-whisper {version('faster-whisper')} with CTranslate2 {version('ctranslate2')}",
        lambda files, language: [*command, "--language", language, *files],
        _read_text_file,
    )


def _read_text_file(file: Path) -> str:
    output = Path(f"{file}.txt")
    if not output.exists():
        raise RigError(f"a peer wrote no transcript of {file.resolve()}. Convert it to FLAC, or leave that peer out.")
    return output.read_text(encoding="utf-8", errors="replace")


def convert_for_ctranslate2(model: str | Path, name: str, work: Path) -> Path:
    """The result is kept under `name`."""
    folder = work / f"ctranslate2-{version('ctranslate2')}" / f"int8-{quote(name, safe='')}"
    if not folder.exists():
        print(f"Converting {model} for CTranslate2, into {folder}", file=sys.stderr)
        unfinished = Path(f"{folder}.partial")
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--force", "--quantization", "int8"]
        copies = ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        run([*converter, "--model", model_folder(str(model)), "--output_dir", unfinished, *copies])
        unfinished.rename(folder)
    return folder
