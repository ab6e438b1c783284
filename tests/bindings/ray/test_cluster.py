import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

# The cluster stays on this machine's loopback, and sends no usage statistics.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")

import ray
from ray.cluster_utils import Cluster

import fluister.ray

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=10**8)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


def start(cluster, *arguments):
    command = [sys.executable, "-m", "fluister.ray", "--address", cluster.address, "-m", "tiny", "--device", "cpu"]
    return subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def actors():
    own = {child.pid for child in psutil.Process().children(recursive=True)}
    # Unlike cmdline(), this does not fail for a process that has just ended.
    processes = psutil.process_iter(["cmdline"], ad_value=[])
    return [one for one in processes if one.pid in own and "Transcriber" in " ".join(one.info["cmdline"])]


def test_a_bad_file_and_a_killed_worker_do_not_affect_other_files(cluster, tmp_path):
    sound, texts = tmp_path / "sound", tmp_path / "texts"
    (sound / "Тест ö").mkdir(parents=True)
    names = [f"{folder}{number}.opus" for folder in ("", "Тест ö/") for number in range(12)]
    for name in names:
        shutil.copy(DATA / "list.opus", sound / name)
    (sound / "5 bad.mp3").write_text("no sound")
    (sound / "notes.txt").write_text("no input")
    arguments = [sound, "-o", texts, "-f", "txt,srt", "--batch-size", "2", "--beam-size", "1"]

    process = start(cluster, *arguments)
    lines = [process.stdout.readline()]
    while len({actor.ppid() for actor in actors()}) < 2:
        assert process.poll() is None, "One node has done all the work."
        time.sleep(0.1)
    assert len(list(texts.rglob("*.txt"))) < len(names) - 4
    actors()[0].kill()
    lines += process.stdout.readlines()
    errors = process.communicate(timeout=300)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (1, "24 transcribed, 0 skipped, 1 failed"), errors

    results = [json.loads(line) for line in lines]
    assert sorted(result["path"] for result in results) == sorted(str(sound / name) for name in [*names, "5 bad.mp3"])
    assert ["5 bad.mp3" in result["error"] for result in results if result["error"]] == [True]
    written = {path: path.stat().st_mtime_ns for path in texts.rglob("[!.]*") if path.is_file()}
    assert set(written) == {texts / f"{name}.{extension}" for name in names for extension in ("txt", "srt")}
    (text,) = {(texts / f"{name}.txt").read_text() for name in names}
    assert "castle" in text.lower()

    shutil.copy(DATA / "word.opus", sound / "5 bad.mp3")
    rerun = start(cluster, *arguments)
    assert rerun.communicate(timeout=300)[1].splitlines()[-1] == "1 transcribed, 24 skipped, 0 failed"
    assert rerun.returncode == 0
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_a_file_list_takes_relative_and_absolute_paths(cluster, tmp_path):
    shutil.copy(DATA / "word.opus", tmp_path / "a.opus")
    (tmp_path / "list").write_text(f"a.opus\r\n\r\n./a.opus\r\n{DATA / 'word.opus'}\r\n", encoding="utf-16")
    process = start(cluster, tmp_path / "list", "-o", tmp_path / "out")
    assert process.communicate(timeout=300)[1].splitlines()[-1] == "2 transcribed, 0 skipped, 0 failed"
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.txt")) == ["a.opus.txt", "word.opus.txt"]


def test_usage_errors_are_reported_before_any_work(cluster, tmp_path):
    for flags, words in [(["-f", "doc"], "doc"), (["-l", "elvish"], "elvish"), (["--cpus", "9"], "room for 0 actors")]:
        process = start(cluster, DATA, "-o", tmp_path, *flags)
        assert words in process.communicate(timeout=120)[1].splitlines()[-1]
        assert process.returncode == 1


def test_the_stage_takes_bytes(cluster):
    ray.init(cluster.address)
    files = ray.data.from_items([{"name": "a", "bytes": (DATA / "dutch.opus").read_bytes()}])
    (row,) = fluister.ray.transcribe(files, actors=1, cpus=1, model="tiny", device="cpu").take_all()
    assert (row["name"], row["language"], row["error"], "bytes" in row) == ("a", "nl", "", False)
