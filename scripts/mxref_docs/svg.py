"""Just enough SVG for rows of boxes. The colours are in docs/site/mxref.css, for both modes."""

from collections.abc import Sequence
from html import escape

WIDTH = 480
"""Narrow enough that the text stays legible when a phone shrinks the picture."""
ROW = 28


def tone(number: int) -> str:
    """The style of the nth of several things that are to be told apart."""
    return f"tone{number % 4}"


class Picture:
    """Shapes in the order of drawing. The height follows from what is drawn."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._shapes: list[str] = []
        self._height = 0.0

    def text(self, x: float, y: float, words: object, style: str = "") -> None:
        """Writes words whose middle is at height y. The style `centre` also centres them on x."""
        self._add(f'<text x="{x:g}" y="{y:g}" class="{style}">{escape(str(words))}</text>', y + 8)

    def link(self, x: float, y: float, words: str, address: str) -> None:
        """Writes words that lead to a page."""
        self._add(f'<a href="{address}"><text x="{x:g}" y="{y:g}">{escape(words)}</text></a>', y)

    def box(
        self, x: float, y: float, width: float, words: object, style: str, height: float = ROW
    ) -> None:
        """Draws a rectangle with words in its middle."""
        self._add(
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="3" '
            f'class="{style}"/>',
            y + height,
        )
        if words != "":
            self.text(x + width / 2, y + height / 2, words, "centre value")

    def cells(self, x: float, y: float, width: float, cells: Sequence[tuple[object, str]]) -> None:
        """Draws a row of equal boxes, each given as its words and its style."""
        for number, (words, style) in enumerate(cells):
            self.box(x + number * width, y, width, words, style)

    def line(self, x: float, y: float, to_x: float, to_y: float, style: str = "") -> None:
        """Draws a straight line."""
        self._add(f'<path d="M{x:g} {y:g}L{to_x:g} {to_y:g}" class="{style}"/>', max(y, to_y))

    def arrow(self, x: float, y: float, to_x: float, to_y: float) -> None:
        """Draws a line with a head. Complex numbers turn the two barbs."""
        tip = complex(to_x, to_y)
        back = complex(x, y) - tip
        self.line(x, y, to_x, to_y)
        for turn in (6 + 4j, 6 - 4j):
            barb = tip + back / abs(back) * turn
            self.line(barb.real, barb.imag, to_x, to_y)

    def html(self) -> str:
        """The picture, to stand inside a page."""
        return (
            f'<svg class="picture" viewBox="-2 -2 {WIDTH + 4} {self._height + 6:g}">'
            f"<title>{escape(self._description)}</title>\n" + "\n".join(self._shapes) + "</svg>\n"
        )

    def _add(self, shape: str, bottom: float) -> None:
        self._shapes.append(shape)
        self._height = max(self._height, bottom)
