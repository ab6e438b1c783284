import os
import subprocess

import pytest
from harness import LIST, PROGRAMS, Server, ffmpeg

# No result may depend on which device benchmarks fastest.
os.environ.update(
    dict.fromkeys(["FLUISTER_MODULES", "FLUISTER_ONNXRUNTIME", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"], "none"),
    no_proxy=f"127.0.0.1,localhost,{os.environ.get('no_proxy', '')}",
)
os.environ.pop("FLUISTER_API_KEY", None)


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def hour(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "hour.mka"
    ffmpeg("-stream_loop", "44", "-i", LIST, "-c", "copy", path)
    return path


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with tiny as ggml files."""
    folder = tmp_path_factory.mktemp("work") / "models"
    folder.mkdir()
    subprocess.run([PROGRAMS / "fluister", "convert", "tiny", "--to", "ggml:f16", "-o", folder / "a.bin"], check=True)
    (folder / "b.bin").symlink_to("a.bin")
    (folder / "cut.bin").write_bytes((folder / "a.bin").read_bytes()[:1_000_000])
    return folder
