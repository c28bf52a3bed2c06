"""Draws error against memory in SVG: a line for each synopsis, on two logarithmic axes."""

import math
from dataclasses import dataclass

from chart import document, text

LEFT, TOP, WIDTH, HEIGHT, KEY_WIDTH = 76, 48, 480, 340, 330
COLOURS = ("#0969da", "#d1490b", "#1a7f37", "#8250df", "#bf8700")
SIZES = {
    256: "256 B",
    1 << 10: "1 KiB",
    1 << 12: "4",
    1 << 14: "16",
    1 << 16: "64",
    1 << 18: "256",
    1 << 20: "1 MiB",
}


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float]]  # bytes, and an error above 0


def share_of(value: float, values: list[float]) -> float:
    """Its place along an axis that leaves some room at both ends."""
    low, high = math.log(min(values) / 1.5), math.log(max(values) * 1.5)
    return (math.log(value) - low) / (high - low)


def plot(title: str, lines: list[Line]) -> str:
    sizes = [size for line in lines for size, _ in line.points]
    errors = [error for line in lines for _, error in line.points]

    def x_of(size: float) -> float:
        return round(LEFT + share_of(size, sizes) * WIDTH, 1)

    def y_of(error: float) -> float:
        return round(TOP + (1 - share_of(error, errors)) * HEIGHT, 1)

    parts = [text(16, 26, title, kind="title")]
    for size, label in SIZES.items():
        if LEFT <= (x := x_of(size)) <= LEFT + WIDTH:
            parts += [
                f'<path d="M{x} {TOP}v{HEIGHT}" class="grid"/>',
                text(x, TOP + HEIGHT + 18, label, "middle"),
            ]
    for error in (10.0**-power for power in range(7)):
        if TOP <= (y := y_of(error)) <= TOP + HEIGHT:
            parts += [
                f'<path d="M{LEFT} {y}h{WIDTH}" class="grid"/>',
                text(LEFT - 8, y + 4, f"{error * 100:g}%", "end"),
            ]
    for place, (line, colour) in enumerate(zip(lines, COLOURS, strict=False)):
        points = [(x_of(size), y_of(error)) for size, error in line.points]
        key_x, key_y = LEFT + WIDTH + 24, TOP + 12 + 22 * place
        path = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [
            f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>' for x, y in [*points, (key_x, key_y)]
        ]
        parts.append(text(key_x + 10, key_y + 4, line.name))
    return document(title, LEFT + WIDTH + KEY_WIDTH, TOP + HEIGHT + 36, parts)
