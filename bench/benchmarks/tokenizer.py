"""Checks that fluister's tokenizer agrees with tiktoken, for both vocabularies."""

import json
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from benchmarks.options import add_helpers_option, built, positive
from benchmarks.process import run
from benchmarks.sample_text import sample_texts

DIFFERENCES_SHOWN = 5


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--model", default="tiny", help="a multilingual model (default: %(default)s)")
    parser.add_argument("--texts", type=positive, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    add_helpers_option(parser)


def main(options: Namespace) -> bool:
    helper = built(options.helpers / "fluister-tokenize", "test")
    from whisper.tokenizer import get_encoding  # Loads torch.

    from benchmarks.english_model import write_english_model

    english = get_encoding("gpt2")
    with tempfile.TemporaryDirectory() as folder:
        english_model = Path(folder, "english.bin")
        write_english_model(english_model, _vocabulary(english), english.n_vocab)
        cases = ((options.model, get_encoding("multilingual")), (str(english_model), english))
        return sum(_count_differences(helper, model, encoding, options) for model, encoding in cases) == 0


def _vocabulary(encoding: Any) -> list[bytes]:
    return [encoding.decode_single_token_bytes(token) for token in range(encoding.eot_token)]


def _count_differences(helper: Path, model: str, encoding: Any, options: Namespace) -> int:
    words = [token.decode(errors="ignore") for token in _vocabulary(encoding)]
    texts = sample_texts(options.texts, options.seed, words)
    expected = [encoding.encode_ordinary(text) for text in texts]
    found = json.loads(run([helper, model], text=json.dumps(texts)))
    differences = [case for case in zip(texts, expected, found, strict=True) if case[1] != case[2]]
    for text, theirs, ours in sorted(differences, key=lambda case: len(case[0]))[:DIFFERENCES_SHOWN]:
        print(f"{text!a}\n  tiktoken: {theirs}\n  fluister: {ours}")
    print(f"{encoding.name}: {len(differences)} of {len(texts)} texts differ ({sum(map(len, expected))} tokens)")
    return len(differences)
