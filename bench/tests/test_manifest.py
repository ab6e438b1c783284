import pytest

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, read_manifest, spread

HEADER = "file\tseconds\tlanguage\ttranscript\n"


def read(folder, text):
    (folder / "a.wav").touch()
    (folder / "list.tsv").write_text(text, encoding="utf-8")
    return read_manifest(folder / "list.tsv")


def test_quotes_are_text_and_other_columns_are_left_alone(tmp_path):
    text = '\ufefffile\tseconds\tlanguage\tspeaker\ttranscript\r\na.wav\t1.5\tnl\tx\t"één\r\n'
    assert read(tmp_path, text) == [Clip(tmp_path / "a.wav", 1.5, "nl", '"één')]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column 'file'"),
        (HEADER, "no recordings"),
        (HEADER + "b.wav\t1\ten\tx\n", "line 2: .*b.wav is not a file"),
        (HEADER + "a.wav\tlong\ten\tx\n", "line 2: seconds is 'long'"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BenchmarkError, match=cause):
        read(tmp_path, text)


def test_spread_picks_evenly_spaced_clips_without_repeats():
    assert spread(range(10), 4) == [0, 2, 5, 7]
    assert spread(range(3), 100) == [0, 1, 2]
