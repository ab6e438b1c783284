import os
import subprocess

import pytest
from browser import browser, page  # noqa: F401
from harness import LIST, PROGRAMS, SAMPLE, Server, ffmpeg

# No result may depend on which device benchmarks fastest.
os.environ.update(
    dict.fromkeys(["FLUISTER_MODULES", "FLUISTER_ONNXRUNTIME", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"], "none"),
    no_proxy=f"127.0.0.1,localhost,{os.environ.get('no_proxy', '')}",
)
os.environ.pop("FLUISTER_API_KEY", None)


@pytest.fixture(scope="session")
def speaker_model():
    return next((SAMPLE.parents[2] / "build/senko").rglob("campplus_cn_en_common.pt"))


@pytest.fixture(scope="session")
def server(speaker_model):
    with Server("--speaker-model", speaker_model, "--wyoming-port", "0") as running:
        yield running


@pytest.fixture(scope="session")
def dialogue(tmp_path_factory):
    """The sample, and then a man who speaks German."""
    path = tmp_path_factory.mktemp("audio") / "dialogue.wav"
    ffmpeg("-i", SAMPLE, "-i", SAMPLE.with_name("german.opus"), "-filter_complex", "concat=n=2:v=0:a=1", path)
    return path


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
