"""Draws the icons. Each state has its own outline as well as its own colour, and needs no font.

Coordinates are on a 16 by 16 grid, so that strokes land on whole pixels at the smallest size.
"""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from tray_monitor.core.records import State

Point = tuple[float, float]
Strokes = Sequence[Sequence[Point]]

_WHITE, _INK = "#ffffff", "#1f2328"
# Mid tones, which stand out from both a light and a dark taskbar.
_AMBER, _RED, _GREEN, _BLUE, _GREY = "#f5a300", "#e0323c", "#179a4c", "#2376ec", "#7d848e"

_SIGNS: dict[State, Strokes] = {
    State.NEEDS_YOU: [[(8, 3), (8, 6.5)], [(8, 10)]],
    State.FAILED: [[(5.5, 5.5), (10.5, 10.5)], [(10.5, 5.5), (5.5, 10.5)]],
    State.DONE: [[(4.5, 8.3), (7, 10.8), (11.5, 5.6)]],
    State.WORKING: [[(4, 8)], [(8, 8)], [(12, 8)]],
    State.UNKNOWN: [[(6, 5.2), (7, 4), (9, 4), (10, 5), (10, 6.3), (8, 8), (8, 8.6)], [(8, 12)]],
    State.INTERRUPTED: [[(6, 5.5), (6, 10.5)], [(10, 5.5), (10, 10.5)]],
    State.IDLE: [[(4.6, 5.6), (7, 8), (4.6, 10.4)], [(9.5, 11), (11.5, 11)]],
}
_DIGITS: dict[int, Strokes] = {
    2: [[(6, 4.8), (7, 4), (9, 4), (10, 5), (10, 6.6), (6, 11), (6, 12), (10, 12)]],
    3: [[(6, 4), (9, 4), (10, 5), (10, 6.8), (8.8, 8), (10, 9.2), (10, 11), (9, 12), (6, 12)], [(7.6, 8), (8.8, 8)]],
    4: [[(6, 4), (6, 9), (10, 9)], [(10, 4), (10, 12)]],
    5: [[(10, 4), (6, 4), (6, 7.6), (9, 7.6), (10, 8.6), (10, 11), (9, 12), (6, 12)]],
    6: [[(9.5, 4), (7.4, 4), (6, 5.6), (6, 11), (7, 12), (9, 12), (10, 11), (10, 9), (9, 8), (6, 8)]],
    7: [[(6, 4), (10, 4), (10, 5), (7.2, 12)]],
    8: [
        [(7, 8), (6, 7), (6, 5), (7, 4), (9, 4), (10, 5), (10, 7), (9, 8), (7, 8)],
        [(7, 8), (6, 9), (6, 11), (7, 12), (9, 12), (10, 11), (10, 9), (9, 8)],
    ],
    9: [[(6.5, 12), (8.6, 12), (10, 10.4), (10, 5), (9, 4), (7, 4), (6, 5), (6, 7), (7, 8), (10, 8)]],
}
_PLUS: Strokes = [[(9.9, 8), (12.7, 8)], [(11.3, 6.6), (11.3, 9.4)]]


class Canvas:
    """Draws large and scales down, since Pillow does not smooth edges."""

    _OVERSAMPLING = 8

    def __init__(self, size: int) -> None:
        self._image = Image.new("RGBA", (size * self._OVERSAMPLING,) * 2)
        self._draw = ImageDraw.Draw(self._image)
        self._unit = self._image.width / 16

    def box(self, left: float, top: float, right: float, bottom: float, radius: float, colour: str) -> None:
        corners = (left * self._unit, top * self._unit, right * self._unit - 1, bottom * self._unit - 1)
        self._draw.rounded_rectangle(corners, radius * self._unit, colour)

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self._draw.polygon(self._scaled(points), colour)
        self.strokes([[*points, points[0]]], colour)

    def strokes(self, strokes: Strokes, colour: str, width: float = 2) -> None:
        radius = width * self._unit / 2
        for points in map(self._scaled, strokes):
            self._draw.line(points, colour, round(2 * radius))
            for x, y in points:
                self._draw.ellipse((x - radius, y - radius, x + radius - 1, y + radius - 1), colour)

    def finish(self) -> Image.Image:
        return self._image.reduce(self._OVERSAMPLING)

    def _scaled(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self._unit, y * self._unit) for x, y in points]


def state_icon(state: State, count: int, size: int) -> Image.Image:
    """One conversation shows the state's sign; several show their number."""
    canvas = Canvas(size)
    ink = _draw_outline(canvas, state)
    rise = 1 if state is State.NEEDS_YOU else 0  # Above the speech bubble's tail.
    if count <= 1:
        canvas.strokes(_SIGNS[state], ink, 2.6 if state is State.WORKING else 2)
    elif count in _DIGITS:
        canvas.strokes(_raised(_DIGITS[count], rise), ink, 1.9)
    else:
        nine = [[(x * 0.85 - 1.2, y * 0.8 + 1.6) for x, y in stroke] for stroke in _DIGITS[9]]
        canvas.strokes(_raised([*nine, *_PLUS], rise), ink, 1.5)
    return canvas.finish()


def _draw_outline(canvas: Canvas, state: State) -> str:
    """Returns the colour that can be read on it."""
    match state:
        case State.NEEDS_YOU:
            canvas.box(0, 0, 16, 13, 3.5, _AMBER)
            canvas.polygon([(2, 10), (2, 15), (7, 11)], _AMBER)
            return _INK
        case State.FAILED:
            canvas.polygon([(8, 0.3), (15.7, 8), (8, 15.7), (0.3, 8)], _RED)
        case State.DONE:
            canvas.box(0, 0, 16, 16, 8, _GREEN)
        case State.WORKING:
            canvas.box(0, 1, 16, 15, 2, _BLUE)
        case State.UNKNOWN:
            canvas.polygon([(8, 1), (14, 4.4), (14, 11.6), (8, 15), (2, 11.6), (2, 4.4)], "#8662d6")
        case State.INTERRUPTED:
            canvas.box(2, 0, 14, 16, 2, _GREY)
        case State.IDLE:
            canvas.box(0, 1, 16, 15, 3, _GREY)
            canvas.box(1.5, 2.5, 14.5, 13.5, 1.6, "#7d848e00")
            return _GREY
    return _WHITE


def _raised(strokes: Strokes, rise: float) -> Strokes:
    return [[(x, y - rise) for x, y in stroke] for stroke in strokes]
