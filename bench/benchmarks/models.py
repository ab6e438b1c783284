"""Finds the Hugging Face files of a model."""

from pathlib import Path

from benchmarks.errors import BenchmarkError

FILES = ["*.json", "*.txt", "model.safetensors"]


def model_folder(name: str) -> Path:
    """`name` is a short name such as tiny, a Hugging Face id or a folder."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    repository = name if "/" in name else f"openai/whisper-{name}"
    try:
        return Path(snapshot_download(repository, allow_patterns=FILES))
    except (OSError, ValueError) as error:
        raise BenchmarkError(f"cannot get the model {repository}: {str(error).splitlines()[0]}") from error
