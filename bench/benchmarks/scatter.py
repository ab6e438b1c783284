"""Draws error rate against time, for models and engines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 420, 50, 640, 40, 370
TIME_TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Point:
    model: str
    engine: str
    seconds: float
    error_rate: float


def draw_scatter(points: Sequence[Point], own_colour: str, other_colour: str) -> str:
    """Time has a logarithmic scale."""
    least, most = min(point.seconds for point in points) / 1.3, max(point.seconds for point in points) * 1.3
    top_rate = math.floor(max(point.error_rate for point in points)) + 1

    def x_of(seconds: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * math.log(seconds / least) / math.log(most / least))

    def y_of(rate: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * rate / top_rate)

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'font-family="sans-serif" font-size="13" fill="{other_colour}" role="img">',
        "<title>Word error rate against time, for each model and engine</title>",
        f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="{other_colour}"/>',
        f'<text y="16">WER. Lower left is better. <tspan fill="{own_colour}">Blue is fluister.</tspan></text>',
        f'<text x="{LEFT}" y="{HEIGHT - 8}">Time for the whole process, on a logarithmic scale</text>',
    ]
    for rate in range(top_rate + 1):
        lines.append(f'<text x="{LEFT - 8}" y="{y_of(rate) + 4}" text-anchor="end">{rate}%</text>')
    for tick in TIME_TICKS:
        if least <= tick <= most:
            lines.append(f'<text x="{x_of(tick)}" y="{BOTTOM + 18}" text-anchor="middle">{tick} s</text>')
    for point in points:
        is_own = point.engine == "fluister"
        colour, x, y = own_colour if is_own else other_colour, x_of(point.seconds), y_of(point.error_rate)
        label = point.model if is_own else f"{point.model}, {point.engine.split(',')[0]}"
        lines.append(f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>')
        lines.append(f'<text x="{x + 8}" y="{y + 4}" fill="{colour}">{escape(label)}</text>')
    return "\n".join([*lines, "</svg>"]) + "\n"
