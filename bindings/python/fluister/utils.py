"""Finding and downloading models."""

import logging
import os
import shutil
from pathlib import Path

from fluister import _core
from fluister._work import interruptibly, logger


def available_models() -> list[str]:
    return _core.short_model_names()


def get_logger() -> logging.Logger:
    return logger


def download_model(
    size_or_id: str | os.PathLike[str],
    output_dir: str | os.PathLike[str] | None = None,
    local_files_only: bool = False,
    cache_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    use_auth_token: str | bool | None = None,
) -> str:
    """Returns the path of a model, downloading it if it is not cached. With `output_dir`, copies the model there."""
    if revision not in (None, "main"):
        raise ValueError(f"revision is '{revision}', but fluister downloads only 'main'. Pass a local path instead.")
    token = use_auth_token if isinstance(use_auth_token, str) else "" if use_auth_token is False else None
    path = interruptibly(
        lambda stop: _core.resolve_model(
            size_or_id, cache_dir, local_files_only, token, logger.info, logger.warning, stop
        )
    )
    if output_dir is None:
        return str(path)
    if path.is_dir():
        shutil.copytree(path, output_dir, dirs_exist_ok=True)
        return os.fspath(output_dir)
    Path(output_dir).mkdir(parents=True, exist_ok=True)
    return os.fspath(shutil.copy(path, output_dir))


def format_timestamp(seconds: float, always_include_hours: bool = False, decimal_marker: str = ".") -> str:
    if seconds < 0:
        raise ValueError(f"The time is {seconds} s; it must be 0 or more.")
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    hours = f"{whole // 3600:02}:" if always_include_hours or whole >= 3600 else ""
    return f"{hours}{whole // 60 % 60:02}:{whole % 60:02}{decimal_marker}{milliseconds:03}"
