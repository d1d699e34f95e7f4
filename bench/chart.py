"""A bar for each job's ratio, as SVG."""

from collections.abc import Sequence
from html import escape

from bench.measure import Result

LABEL_WIDTH = 230
UNIT_WIDTH = 380
TOP = 56
ROW_HEIGHT = 22


def draw(title: str, results: Sequence[Result]) -> str:
    def x(ratio: float) -> int:
        return round(LABEL_WIDTH + ratio * UNIT_WIDTH)

    names = [name for name in ("objectid", "bigint") if name in results[0].seconds]
    ratios = [[result.ratio(name) for name in names] for result in results]
    right = x(max(1.0, *map(max, ratios))) + 16
    bottom = TOP + ROW_HEIGHT * len(results)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="22" font-size="15" font-weight="bold">{escape(title)}</text>',
        '<text x="12" y="41" fill="#555">Shorter is faster. Bar: objectid. Dot: bigint.</text>',
    ]
    for index, (result, (ours, *floor)) in enumerate(zip(results, ratios, strict=True)):
        y = TOP + index * ROW_HEIGHT
        shapes += [
            f'<text x="{x(0) - 8}" y="{y + 13}" text-anchor="end">{escape(result.job)}</text>',
            f'<rect x="{x(0)}" y="{y}" width="{x(ours) - x(0)}" height="16" fill="#6fa8dc"/>',
            *(f'<circle cx="{x(dot)}" cy="{y + 8}" r="4" fill="#b45f06"/>' for dot in floor),
            f'<text x="{right}" y="{y + 13}">{ours:.2f}</text>',
        ]
    shapes += [
        f'<path d="M{x(1)} {TOP - 6}V{bottom}" stroke="#222" stroke-dasharray="4 3"/>',
        f'<text x="{x(1)}" y="{TOP - 12}" text-anchor="middle">uuid</text>',
    ]
    size = f'width="{right + 48}" height="{bottom + 10}"'
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([start, *shapes, "</svg>\n"])
