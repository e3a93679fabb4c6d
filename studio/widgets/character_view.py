"""A character in its zero pose, as the outlines of its shapes, whose bodies can be clicked."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF

from parc_lib.character import rotations
from parc_lib.character.roles import Roles
from parc_lib.character.skeleton import Character
from parc_lib.render import palette
from studio.widgets import theme
from studio.widgets.turntable import Turntable

_MARGIN = 30  # pixels
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_OUTWARD = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class CharacterView(Turntable):
    def __init__(self, character: Character) -> None:
        super().__init__("Click a body to give it the marked role.", 0.4)
        self.setMinimumSize(300, 380)
        self._names, (pos, rot) = character.body_names, character.zero_pose
        self._balls = []  # of each shape: its body, their centres and their radii
        for shape in character.looks or character.shapes:
            centres = pos[shape.body] + rotations.rotate(rot[shape.body], shape.balls[:, :3])
            self._balls.append((shape.body, centres, shape.balls[:, 3:]))
        points = np.vstack([centres for _, centres, _ in self._balls])
        self._middle = (points.min(0) + points.max(0)) / 2
        self._extent = np.ptp(points, axis=0) + 0.1  # m, with room for the radii
        self._roles, self._marked = Roles(), ""

    def show_roles(self, roles: Roles, marked: str) -> None:
        self._roles, self._marked = roles, marked
        self.update()

    def outlines(self) -> list[tuple[int, QPolygonF]]:
        """Each shape's body and convex outline, the farthest first."""
        cos, sin = np.cos(self._turn), np.sin(self._turn)
        axes, size = np.array([[-sin, cos, 0], [0, 0, -1]]), np.array([self.width(), self.height()])
        scale = min((size - 2 * _MARGIN) / [self._extent[:2].max(), self._extent[2]])
        found = []
        for body, centres, radii in sorted(self._balls, key=lambda b: b[1].mean(0) @ [cos, sin, 0]):
            seen = (centres - self._middle) @ axes.T
            outmost = (seen @ _OUTWARD.T + radii).argmax(0)
            corners = size / 2 + scale * (seen[outmost] + radii[outmost] * _OUTWARD)
            found.append((body, QPolygonF([QPointF(*one) for one in corners.tolist()])))
        return found

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, outlines = QPainter(self), self.outlines()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), theme.shown(theme.WELL))
        painter.setPen(QPen(theme.shown(theme.WELL), 1))
        sides = {body: role.partition("_")[0] for role, body in self._roles.items()}
        for body, outline in outlines:
            colour = theme.ink(palette.SIDES.get(sides.get(body, ""), palette.SIDES["middle"]))
            painter.setBrush(colour if body in sides else theme.shown(theme.DISABLED))
            painter.drawPolygon(outline)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme.shown(theme.ACCENT), 3))
        for body, outline in outlines:
            if body in (self._roles.get(self._marked), self._hovered):
                painter.drawPolygon(outline)
        if self._hovered is not None:
            painter.setPen(theme.shown(theme.TEXT))
            painter.drawText(10, self.height() - 10, self._names[self._hovered])

    def _part_at(self, place: QPointF) -> int | None:
        nearest, rule = reversed(self.outlines()), Qt.FillRule.OddEvenFill
        return next((body for body, outline in nearest if outline.containsPoint(place, rule)), None)
