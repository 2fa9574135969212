"""Draws a group's ratios as bars, with a line for the peer and a tick for each target."""

from collections.abc import Sequence
from html import escape

from figures import Comparison, times

WIDTH, ROW, TOP = 760, 46, 36
LEFT, FULL_BAR = 12, 620
MET, MISSED, NO_TARGET, INK = "#2f7d6d", "#c2452d", "#7b8794", "#1f2933"


def draw(comparisons: Sequence[Comparison]) -> str:
    """Returns an SVG document. It has its own background, so it reads on a dark page too."""
    scale = FULL_BAR / max(max(row.ratio, row.target or 1) for row in comparisons)
    height = TOP + ROW * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">Speed of mxref as a multiple of its '
        "peer's (white gap: the peer; black tick: the target)</text>",
    ]
    for index, row in enumerate(comparisons):
        y = TOP + ROW * index + 18
        colour = NO_TARGET if row.target is None else MISSED if row.missed else MET
        end = LEFT + max(row.ratio, row.target or 0) * scale
        parts += [
            f'<text x="{LEFT}" y="{y - 6}">{escape(f"{row.work}, against {row.peer}")}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{row.ratio * scale:.1f}" height="16" '
            f'fill="{colour}"/>',
            f'<rect x="{LEFT + scale - 2:.1f}" y="{y}" width="4" height="16" fill="white"/>',
            f'<text x="{end + 8:.1f}" y="{y + 13}" font-weight="bold">'
            f"{times(row.ratio)}{' missed' if row.missed else ''}</text>",
        ]
        if row.target is not None:
            x = LEFT + row.target * scale - 1
            parts.append(f'<rect x="{x:.1f}" y="{y - 2}" width="2" height="20"/>')
    return "\n".join([*parts, "</svg>", ""])
