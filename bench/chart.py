"""Draws ratios in SVG as bars from 1× on one logarithmic axis, so that a loss is as long as the same win."""

import math
from dataclasses import dataclass
from html import escape

WIDTH, NAMES_WIDTH, MARGIN = 720, 78, 16
ROW_HEIGHT, HEAD = 17, 84
# The chart has a ground of its own, since a page's theme need not be the system's.
STYLE = """
svg { --ground: #ffffff; --ink: #1f2328; --grid: #d1d9e0; --win: #0969da; --loss: #d1490b; }
@media (prefers-color-scheme: dark) {
  svg { --ground: #0d1117; --ink: #e6edf3; --grid: #3d444d; --win: #4493f8; --loss: #f0883e; }
}
text { font: 12px system-ui, sans-serif; fill: var(--ink); }
.title { font-size: 15px; font-weight: 600; }
.ground { fill: var(--ground); } .win { fill: var(--win); } .loss { fill: var(--loss); }
.bound { opacity: 0.5; }
.grid { stroke: var(--grid); } .even { stroke: var(--ink); }
"""


@dataclass(frozen=True)
class Bar:
    name: str
    ratio: float | None  # None if it was not measured
    is_lower_bound: bool


class Axis:
    """It always reaches below 1×, and leaves room for a label beyond the longest bar."""

    def __init__(self, ratios: list[float]) -> None:
        self._low = math.log10(min(*ratios, 1) / 3.2)
        self._high = math.log10(max(*ratios, 1) * 3.2)
        steps = [step * 10.0**power for power in range(-4, 6) for step in (1, 3)]
        self.ticks = [tick for tick in steps if self._low <= math.log10(tick) <= self._high]

    def x(self, ratio: float) -> float:
        share = (math.log10(ratio) - self._low) / (self._high - self._low)
        return round(NAMES_WIDTH + share * (WIDTH - NAMES_WIDTH - MARGIN), 1)


def text(x: float, y: float, words: str, anchor: str = "start", kind: str = "label") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" class="{kind}">{escape(words)}</text>'


def draw_bar(bar: Bar, y: int, axis: Axis) -> list[str]:
    name, even = text(NAMES_WIDTH - 8, y + 11, bar.name, "end"), axis.x(1)
    if bar.ratio is None:
        return [name, text(even + 4, y + 11, "not measured")]
    end, wins = axis.x(bar.ratio), bar.ratio >= 1
    kind = ("win" if wins else "loss") + (" bound" if bar.is_lower_bound else "")
    digits = 0 if bar.ratio >= 10 else 1 if bar.ratio >= 1.1 else 2
    label = f"{'>' if bar.is_lower_bound else ''}{bar.ratio:.{digits}f}×"
    return [
        name,
        f'<rect x="{min(even, end)}" y="{y + 1}" width="{abs(end - even):.1f}" height="12" class="{kind}"/>',
        text(end + 4, y + 11, label) if wins else text(end - 4, y + 11, label, "end"),
    ]


def draw(title: str, bars: list[Bar]) -> str:
    axis = Axis([bar.ratio for bar in bars if bar.ratio])
    key = "Logarithmic axis. Weir is faster to the right of 1×, and slower to the left."
    if any(bar.is_lower_bound for bar in bars):
        key += " A pale bar is a lower bound."
    parts = [text(MARGIN, 26, title, kind="title"), text(MARGIN, 46, key)]
    bottom = HEAD + len(bars) * ROW_HEIGHT
    for tick in axis.ticks:
        x, kind = axis.x(tick), "even" if tick == 1 else "grid"
        parts.append(f'<path d="M{x} {HEAD - 4}V{bottom}" class="{kind}"/>')
        parts.append(text(x, HEAD - 9, f"{tick:g}×", "middle"))
    for row, bar in enumerate(bars):
        parts += draw_bar(bar, HEAD + row * ROW_HEIGHT, axis)
    return document(title, WIDTH, bottom + MARGIN, parts)


def document(title: str, width: int, height: int, parts: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img">',
            f"<title>{escape(title)}</title>",
            f"<style>{STYLE}</style>",
            f'<rect width="{width}" height="{height}" class="ground"/>',
            *parts,
            "</svg>\n",
        ]
    )
