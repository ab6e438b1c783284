"""Draws the speed table of docs/performance.md as docs/speed.svg and docs/models.svg."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import takewhile
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.options import REPOSITORY
from benchmarks.scatter import Point, draw_scatter

HEADER = (
    "| Workload | fluister, s | Memory, MB | WER, % | Other engine | Its time, s | Its memory, MB | Its WER, % "
    "| Speed |"
)
# A median and its range, such as "5.40 (5.31 to 5.62)". A time from a single round may have no range.
TIME_CELL = re.compile(r"(?P<median>\d+(\.\d+)?)( \(\d+(\.\d+)? to \d+(\.\d+)?\))?")
LONG_WORKLOAD = re.compile(r"long(, (?P<name>\w+))?")
WIDTH, LONGEST_BAR, BAR_HEIGHT, ROW_HEIGHT = 760, 380, 16, 76
# Both colours have a contrast ratio of at least 4:1 on white and on near-black backgrounds.
BLUE, GREY = "#2f78dc", "#767676"


@dataclass(frozen=True)
class Bar:
    engine: str
    time: str
    error_rate: str

    @property
    def seconds(self) -> float:
        return float(self.time)


@dataclass(frozen=True)
class Workload:
    name: str
    ours: Bar
    theirs: Bar
    speed: str


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--table", type=Path, default=REPOSITORY / "docs/performance.md", help="the Markdown page with the table"
    )
    parser.add_argument("--output", type=Path, default=REPOSITORY / "docs/speed.svg", help="the bar chart to write")


def main(options: Namespace) -> bool:
    workloads = _read_workloads(options.table)
    options.output.write_text(_draw(workloads), encoding="utf-8")
    points = [
        Point(model["name"] or "small", bar.engine, bar.seconds, float(bar.error_rate))
        for workload in workloads
        if (model := LONG_WORKLOAD.fullmatch(workload.name))
        for bar in (workload.ours, workload.theirs)
        if bar.error_rate
    ]
    if points:
        options.output.with_name("models.svg").write_text(draw_scatter(points, BLUE, GREY), encoding="utf-8")
    return True


def _read_workloads(page: Path) -> list[Workload]:
    lines = page.read_text(encoding="utf-8").splitlines()
    start = next((index + 2 for index, line in enumerate(lines) if _cells(line) == _cells(HEADER)), len(lines))
    rows = list(takewhile(lambda line: line.startswith("|"), lines[start:]))
    if not rows:
        raise BenchmarkError(f"{page} has no speed table. It needs rows under the header {HEADER}")
    return [_workload(row, f"{page}, line {number}") for number, row in enumerate(rows, start + 1)]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.replace("*", "").replace("`", "").strip().strip("|").split("|")]


def _workload(row: str, place: str) -> Workload:
    cells = _cells(row)
    if len(cells) != len(_cells(HEADER)):
        raise BenchmarkError(f"{place}: expected nine cells, but found {len(cells)} in {row}")
    name, ours, _, our_rate, other_engine, theirs, _, their_rate, speed = cells
    return Workload(name, _bar("fluister", ours, our_rate, place), _bar(other_engine, theirs, their_rate, place), speed)


def _bar(engine: str, cell: str, error_rate: str, place: str) -> Bar:
    time = TIME_CELL.fullmatch(cell)
    if not time or float(time["median"]) == 0:
        raise BenchmarkError(f"{place}: expected a time above 0, such as '5.40 (5.31 to 5.62)', but found {cell!r}.")
    return Bar(engine, time["median"], error_rate)


def _draw(workloads: Sequence[Workload]) -> str:
    height = ROW_HEIGHT * len(workloads) + 20
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        f'font-family="sans-serif" font-size="14" fill="{GREY}" role="img">',
        "<title>Median time of fluister and of the other engine</title>",
        *(line for index, workload in enumerate(workloads) for line in _draw_workload(workload, ROW_HEIGHT * index)),
        f'<text y="{height - 6}" font-size="12">Shorter is faster. Each workload has its own scale.</text>',
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


def _draw_workload(workload: Workload, top: int) -> list[str]:
    speed = f'<tspan fill="{BLUE}">{escape(workload.speed)} as fast</tspan>'
    lines = [f'<text y="{top + 16}" font-weight="bold">{escape(workload.name)}: {speed}</text>']
    for bar, colour, y in ((workload.ours, BLUE, top + 24), (workload.theirs, GREY, top + 44)):
        length = LONGEST_BAR * bar.seconds / max(workload.ours.seconds, workload.theirs.seconds)
        lines.append(f'<rect y="{y}" width="{length:.0f}" height="{BAR_HEIGHT}" fill="{colour}"/>')
        label = escape(f"{bar.engine}: {bar.time} s")
        lines.append(f'<text x="{length + 8:.0f}" y="{y + 13}" fill="{colour}">{label}</text>')
    return lines
