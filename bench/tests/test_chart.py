from argparse import Namespace
from xml.etree import ElementTree

import pytest

from benchmarks import chart
from benchmarks.errors import BenchmarkError


def draw(folder, *rows):
    page, output = folder / "page.md", folder / "speed.svg"
    page.write_text("\n".join(["| Another | table |", "", chart.HEADER, "| --- " * 9 + "|", *rows, "", "| 1 | 2 |"]))
    chart.main(Namespace(table=page, output=output))
    return ElementTree.parse(output).getroot()


def test_the_header_is_that_of_the_performance_page():
    columns = "Workload | fluister, s | Memory, MB | WER, % | Other engine | Its time, s | Its memory, MB | Its WER, %"
    assert f"| {columns} | Speed |" == chart.HEADER


def test_bars_and_labels_show_the_medians_of_the_table(tmp_path):
    svg = draw(
        tmp_path,
        "| **long** | 15.0 (14.2 to 30.0) | 500 | 3 | <this> & that | 60.0 (59.1 to 61.0) | 2,240 | 2 | **4.0x** |",
        "| short, `--padding full` | 4 | 1 | 0 | other | 2 | 1 | 0 | **0.5x** |",
    )
    assert [int(bar.get("width")) / chart.LONGEST_BAR for bar in svg.findall("{*}rect")] == [0.25, 1, 1, 0.5]
    assert ["".join(text.itertext()) for text in svg.findall("{*}text")][:4] == [
        "long: 4.0x as fast",
        "fluister: 15.0 s",
        "<this> & that: 60.0 s",
        "short, --padding full: 0.5x as fast",
    ]


def test_each_model_of_the_long_workload_has_a_point_for_each_engine(tmp_path):
    draw(
        tmp_path,
        "| long | 2 | 1 | 2 | other, batched | 8 | 1 | 2 | 4x |",
        "| long, tiny | 1 | 1 | 4 | other | 4 | 1 | 4 | 4x |",
        "| long, both limited to AVX2 | 3 | 1 | 2 | other | 9 | 1 | 2 | 3x |",
    )
    svg = ElementTree.parse(tmp_path / "models.svg").getroot()
    assert [text.text for text in svg.findall("{*}text")][-4:] == ["small", "small, other", "tiny", "tiny, other"]
    small, other, tiny, _ = [(int(dot.get("cx")), int(dot.get("cy"))) for dot in svg.findall("{*}circle")]
    assert other[0] - small[0] == pytest.approx(2 * (small[0] - tiny[0]), abs=2)
    assert tiny[1] < small[1] == other[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no speed table"),
        (["| long | 1 |"], "line 5"),
        (["| long | fast | | | other | 2 | | | 2x |"], "line 5"),
        (["| long | 1.0 (fast) | | | other | 2 | | | 2x |"], "line 5"),
        (["| long | 0 | | | other | 0 | | | 2x |"], "line 5"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, rows, message):
    with pytest.raises(BenchmarkError, match=message):
        draw(tmp_path, *rows)
