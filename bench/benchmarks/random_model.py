"""Writes Hugging Face models with Whisper's dimensions and seeded random weights. Their transcripts are nonsense."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cache import Json
from benchmarks.models import model_folder

SEED = 0
WEIGHT_DEVIATION = 0.02
HEAD_WIDTH = 64
VOCABULARY_SIZE = 51865  # Before Cantonese was added.


@dataclass(frozen=True)
class Shape:
    width: int
    encoder_layers: int
    decoder_layers: int
    mel_bins: int = 80
    vocabulary_size: int = VOCABULARY_SIZE


SHAPES = {
    "base": Shape(512, 6, 6),
    "small": Shape(768, 12, 12),
    "medium": Shape(1024, 24, 24),
    "large-v3-turbo": Shape(1280, 32, 4, mel_bins=128, vocabulary_size=VOCABULARY_SIZE + 1),
}


def random_model(name: str, work: Path) -> Path:
    folder = work / f"random-{name}"
    if not folder.exists():
        print(f"Writing random weights in the shape of {name}, into {folder}", file=sys.stderr)
        unfinished = Path(f"{folder}.partial")
        unfinished.mkdir(parents=True, exist_ok=True)
        _write_tokenizer(SHAPES[name], unfinished)
        _write_model(SHAPES[name], unfinished)
        unfinished.rename(folder)
    return folder


def add_cantonese(tokenizer: Json) -> None:
    """Inserts the Cantonese token after the other languages, which raises the ids of later special tokens by one."""
    tokens = tokenizer["added_tokens"]
    place = [token["content"] for token in tokens].index("<|translate|>")
    tokens.insert(place, tokens[place] | {"content": "<|yue|>"})
    for token in tokens[place + 1 :]:
        token["id"] += 1


def _write_tokenizer(shape: Shape, folder: Path) -> None:
    tokenizer = json.loads((model_folder("tiny") / "tokenizer.json").read_bytes())
    tokenizer["post_processor"] = None  # The post-processor has its own copy of token ids that may change below.
    if shape.vocabulary_size > VOCABULARY_SIZE:
        add_cantonese(tokenizer)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def _write_model(shape: Shape, folder: Path) -> None:
    import torch
    from safetensors.torch import save_file
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

    config = WhisperConfig(
        architectures=["WhisperForConditionalGeneration"],
        vocab_size=shape.vocabulary_size,
        num_mel_bins=shape.mel_bins,
        d_model=shape.width,
        encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers,
        encoder_attention_heads=shape.width // HEAD_WIDTH,
        decoder_attention_heads=shape.width // HEAD_WIDTH,
        encoder_ffn_dim=4 * shape.width,
        decoder_ffn_dim=4 * shape.width,
        suppress_tokens=[],
        dtype="float16",
    )
    config.save_pretrained(folder)
    WhisperFeatureExtractor(feature_size=shape.mel_bins).save_pretrained(folder)
    with torch.device("meta"):  # Names and sizes, without values.
        layout = WhisperModel(config).state_dict()
    generator = torch.Generator().manual_seed(SEED)
    weights = {}
    for name, tensor in layout.items():
        mean = 1.0 if name.endswith("layer_norm.weight") else 0.0
        weights[f"model.{name}"] = torch.normal(mean, WEIGHT_DEVIATION, tensor.shape, generator=generator).half()
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
