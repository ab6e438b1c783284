from fractions import Fraction
from pathlib import Path

import pytest

from benchmarks.compare import Round, summarize
from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip
from benchmarks.sample_text import sample_texts
from benchmarks.scoring import word_error_rate


def clips(*transcripts):
    return [Clip(Path("clip.wav"), 1, "en", transcript) for transcript in transcripts]


def test_errors_are_pooled_over_words_and_not_averaged_over_clips():
    # One substitution; then one deletion and one insertion.
    assert word_error_rate(clips("A", "A B C D E F G"), ["x", "a c d e f y g"]) == Fraction(300, 8)


def test_an_error_rate_needs_reference_words():
    with pytest.raises(BenchmarkError, match="no words"):
        word_error_rate(clips(""), ["a"])


def test_speed_is_relative_to_the_fastest_other_engine():
    fluister = [Round(5, 100_000_000, Fraction(1)), Round(4, 90_000_000, Fraction(2))]
    slow, fast = [Round(20, 0, Fraction(3))], [Round(10, 0, Fraction(3)), Round(30, 0, Fraction(3))]
    rows = summarize([fluister, slow, fast], fluister_rows=1)
    assert rows[0] == ["4.50 (4.00 to 5.00)", "4.00", "100", "2.00", "4.44x", "2.50x"]
    assert [row[-1] for row in rows[1:]] == ["0.50x", "1.00x"]
    assert summarize([fluister], fluister_rows=1)[0][-2:] == ["", ""]
    assert [row[-1] for row in summarize([fluister, fast, slow], fluister_rows=2)] == ["5.00x", "2.00x", "1.00x"]


def test_the_median_ignores_an_outlier_and_has_its_own_fastest_engine():
    def rounds(*times):
        return [Round(seconds, 0, Fraction(0)) for seconds in times]

    rows = summarize([rounds(5.62, 50, 5.31), rounds(10, 40, 41), rounds(28.1, 30, 20)], fluister_rows=1)
    assert [row[0] for row in rows] == ["5.62 (5.31 to 50.00)", "40.00 (10.00 to 41.00)", "28.10 (20.00 to 30.00)"]
    assert [row[-2:] for row in rows] == [["5.00x", "1.88x"], ["0.70x", "1.00x"], ["1.00x", "0.50x"]]


@pytest.mark.parametrize(("listed", "status"), [(3, 0), (3.001, 0), (3.01, 1), (2.99, 1)])
def test_each_file_must_have_its_listed_length(workspace, listed, status):
    manifest = workspace.manifest("formats.tsv", [("|a", 1, "-", ""), ("|abc", listed, "-", "")])
    assert workspace.run("formats", manifest) == status


def test_the_tokenizer_sample_depends_on_its_seed_alone():
    assert sample_texts(50, 1, ["word"]) == sample_texts(50, 1, ["word"]) != sample_texts(50, 2, ["word"])
