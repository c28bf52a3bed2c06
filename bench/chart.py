"""Draws ratios in SVG as bars from 1× on one logarithmic axis, so that a loss is as long as the same win."""

import math
from dataclasses import dataclass
from html import escape

PANEL_WIDTH, NAMES_WIDTH, MARGIN = 440, 62, 16
ROW_HEIGHT, PANEL_HEAD, HEAD = 17, 52, 56
# The chart has a ground of its own, since a page's theme need not be the system's.
STYLE = """
svg { --ground: #ffffff; --ink: #1f2328; --grid: #d1d9e0; --win: #0969da; --loss: #d1490b; }
@media (prefers-color-scheme: dark) {
  svg { --ground: #0d1117; --ink: #e6edf3; --grid: #3d444d; --win: #4493f8; --loss: #f0883e; }
}
text { font: 12px system-ui, sans-serif; fill: var(--ink); }
.title { font-size: 15px; font-weight: 600; } .heading { font-weight: 600; }
.ground { fill: var(--ground); } .win { fill: var(--win); } .loss { fill: var(--loss); }
.bound { opacity: 0.5; }
.grid { stroke: var(--grid); } .even { stroke: var(--ink); }
"""


@dataclass(frozen=True)
class Bar:
    name: str
    ratio: float | None  # None if it was not measured
    is_lower_bound: bool


@dataclass(frozen=True)
class Panel:
    title: str
    bars: list[Bar]


class Axis:
    """It always reaches below 1×, and leaves room for a label beyond the longest bar."""

    def __init__(self, ratios: list[float]) -> None:
        self._low = math.log10(min(*ratios, 1) / 3.2)
        self._high = math.log10(max(*ratios, 1) * 3.2)
        steps = [step * 10.0**power for power in range(-4, 6) for step in (1, 3)]
        self.ticks = [tick for tick in steps if self._low <= math.log10(tick) <= self._high]

    def x(self, ratio: float) -> float:
        share = (math.log10(ratio) - self._low) / (self._high - self._low)
        return round(NAMES_WIDTH + share * (PANEL_WIDTH - NAMES_WIDTH - MARGIN), 1)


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


def height_of(panel: Panel) -> int:
    return PANEL_HEAD + len(panel.bars) * ROW_HEIGHT


def draw_panel(panel: Panel, axis: Axis) -> list[str]:
    parts = [text(0, 24, panel.title, kind="heading")]
    for tick in axis.ticks:
        x, kind = axis.x(tick), "even" if tick == 1 else "grid"
        parts.append(f'<path d="M{x} {PANEL_HEAD - 4}V{height_of(panel)}" class="{kind}"/>')
        parts.append(text(x, PANEL_HEAD - 9, f"{tick:g}×", "middle"))
    for row, bar in enumerate(panel.bars):
        parts += draw_bar(bar, PANEL_HEAD + row * ROW_HEIGHT, axis)
    return parts


def draw(title: str, panels: list[Panel]) -> str:
    """The panels stand two abreast."""
    axis = Axis([bar.ratio for panel in panels for bar in panel.bars if bar.ratio])
    key = "Logarithmic axis. Right of 1× Weir is faster; left of it, in orange, slower."
    if any(bar.is_lower_bound for panel in panels for bar in panel.bars):
        key += " A pale bar is a lower bound: the peer was stopped early."
    parts, top = [text(MARGIN, 26, title, kind="title"), text(MARGIN, 46, key)], HEAD
    for first in range(0, len(panels), 2):
        pair = panels[first : first + 2]
        for place, panel in enumerate(pair):
            parts += [
                f'<g transform="translate({MARGIN + place * PANEL_WIDTH} {top})">',
                *draw_panel(panel, axis),
                "</g>",
            ]
        top += max(map(height_of, pair))
    return document(title, 2 * (PANEL_WIDTH + MARGIN), top + MARGIN, parts)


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
