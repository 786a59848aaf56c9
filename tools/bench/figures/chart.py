"""The results as SVG: a line for each family and type, with a dot for each row's ratio."""

from __future__ import annotations

import math
from dataclasses import dataclass
from html import escape

from results import TIMES, Results, Series

WIDTH = 1100
LINE_HEIGHT = 24
PEER_X, PLOT_LEFT, PLOT_RIGHT, MEAN_X, LOWEST_X = 200, 440, 820, 884, 902
# Middle tones, which stand out from white and from black. The hues differ for colour-blind readers too.
INK, WIN, LOSS = "#747d88", "#2f81d6", "#d2691e"


@dataclass(frozen=True)
class Axis:
    """Logarithmic, between two powers of two."""

    low: int
    high: int

    @staticmethod
    def around(ratios: list[float]) -> Axis:
        return Axis(math.floor(math.log2(min(*ratios, 0.5))), math.ceil(math.log2(max(*ratios, 2))))

    def x(self, ratio: float) -> float:
        return round(PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log2(ratio) - self.low) / (self.high - self.low), 1)


def colour(ratio: float) -> str:
    return WIN if ratio >= 1 else LOSS


def text(x: float, y: float, content: str, anchor: str = "start", fill: str = INK, weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" fill="{fill}" font-weight="{weight}"'
    return f'<text x="{x}" y="{y + 4}" {style}>{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, opacity: float, width: float = 1, stroke: str = INK) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{stroke}" stroke-opacity="{opacity}" stroke-width="{width}"/>'


def draw_series(axis: Axis, y: int, group: str, series: Series) -> list[str]:
    lowest = series.lowest
    case = "/".join(lowest.row.name.split("/")[1::2])
    mean_x = axis.x(series.mean)
    return [
        text(0, y, group),
        text(PEER_X, y, series.peers),
        line(PLOT_LEFT, y, PLOT_RIGHT, y, opacity=0.15),
        *(
            f'<circle cx="{axis.x(ratio.value)}" cy="{y}" r="4" fill="{colour(ratio.value)}" fill-opacity="0.6"/>'
            for ratio in series.ratios
        ),
        line(mean_x, y - 9, mean_x, y + 9, opacity=1, width=2.5, stroke=colour(series.mean)),
        text(MEAN_X, y, f"{series.mean:.2f}", "end", colour(series.mean), "bold"),
        text(LOWEST_X, y, f"{lowest.value:.2f} {case}"),
    ]


def draw_panel(axis: Axis, top: int, title: str, groups: dict[str, Series]) -> list[str]:
    header = top + LINE_HEIGHT
    shapes = [
        text(0, top, title, weight="bold"),
        text(MEAN_X, header, "mean", "end"),
        text(LOWEST_X, header, "lowest row"),
    ]
    for power in range(axis.low, axis.high + 1):
        x, bottom = axis.x(2**power), header + LINE_HEIGHT * len(groups) + 12
        shapes.append(text(x, header, f"{2**power}{TIMES}" if power >= 0 else f"1/{2**-power}", "middle"))
        shapes.append(line(x, header + 12, x, bottom, opacity=1 if power == 0 else 0.25))
    for place, (group, series) in enumerate(groups.items(), 1):
        # One line of the file each, so that a diff shows which series have moved.
        shapes.append("".join(draw_series(axis, header + place * LINE_HEIGHT, group, series)))
    return shapes


def chart(*devices: Results) -> str:
    panels = {f"{results.kind}: {results.device}": results.beside_rivals() for results in devices}
    axis = Axis.around([ratio.value for series in panels.values() for ratio in series.ratios])
    shapes = [
        text(0, 12, "cleat's speed over its fastest peer's. A dot is a row, and a bar their geometric mean."),
        text(axis.x(1) - 8, 40, "slower", "end", LOSS, "bold"),
        text(axis.x(1) + 8, 40, "faster", "start", WIN, "bold"),
    ]
    top = 40
    for title, series in panels.items():
        groups = series.split(lambda row: row.group)
        shapes += draw_panel(axis, top, title, groups)
        top += (len(groups) + 3) * LINE_HEIGHT
    height = top - LINE_HEIGHT
    frame = f'width="{WIDTH}" height="{height}" viewBox="-8 0 {WIDTH} {height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])
