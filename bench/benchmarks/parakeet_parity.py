"""Checks that fluister, at float32, produces the same Parakeet tokens as Transformers."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.cache import ResultCache
from benchmarks.manifest import Clip, read_manifests, spread
from benchmarks.models import model_folder
from benchmarks.options import add_program_options, add_work_option, built, positive
from benchmarks.parity import MIN_EQUAL_PERCENT
from benchmarks.program import Fluister, Settings
from benchmarks.sound import RATE, read_sound

MAX_SECONDS = 30
FLAGS = ("--device", "cpu", "--precision", "float32", "--no-vad", "--verbatim")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--clips", type=positive, default=100, help="default: %(default)s")
    parser.add_argument("--model", default="nvidia/parakeet-tdt-0.6b-v3")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = spread([clip for clip in read_manifests(options.manifests) if clip.seconds < MAX_SECONDS], options.clips)
    cache = ResultCache(options.work, f"transformers-{version('transformers')}", options.model)
    if missing := [clip for clip in clips if cache.get(clip) is None]:
        _fill_reference(cache, missing, options)
    fluister = Fluister(built(options.fluister, "release"), options.threads)
    equal = 0
    results = fluister.transcribe(clips, "auto", Settings(options.model, flags=FLAGS))
    for clip, found in zip(clips, results, strict=True):
        expected = cache.get(clip) or {}
        if [token for segment in found["segments"] for token in segment["tokens"]] == expected["tokens"]:
            equal += 1
        else:
            print(f"{clip.path.name}\n  Transformers: {expected['text']}\n  fluister:    {found['text']}")
    print(f"{equal} of {len(clips)} clips have equal tokens.")
    return 100 * equal >= MIN_EQUAL_PERCENT * len(clips)


def _fill_reference(cache: ResultCache, clips: Sequence[Clip], options: Namespace) -> None:
    import torch
    from transformers import AutoModelForTDT, AutoProcessor

    torch.set_num_threads(options.threads)
    folder = model_folder(options.model)
    processor, model = AutoProcessor.from_pretrained(folder), AutoModelForTDT.from_pretrained(folder).eval()
    special = {*processor.tokenizer.all_special_ids, model.config.blank_token_id}
    for number, clip in enumerate(clips, 1):
        print(f"Transformers: clip {number} of {len(clips)}", file=sys.stderr)
        features = processor(read_sound(clip.path).astype("float32"), sampling_rate=RATE, return_tensors="pt")
        sequences = model.generate(**features).sequences
        tokens = [token for token in sequences[0].tolist() if token not in special]
        cache.put(clip, {"tokens": tokens, "text": processor.batch_decode(sequences, skip_special_tokens=True)[0]})
