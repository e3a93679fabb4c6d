"""The library's table: a row for each clip, with its picture."""

from typing import Any

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.document.entry import LibraryEntry
from studio.panels import thumbnails
from studio.panels.judgement import WORDS, colour_of, draft_limit, judge_version
from studio.session.session import Session
from studio.widgets import theme
from studio.widgets.table import Column, Table

AFFECTED = "terrain changed"

_UNSCORED = "–"
_MARGIN = 3
_PICTURES_MS = 40  # between repaints while thumbnails arrive


class ClipTable(Table):
    def __init__(self, session: Session) -> None:
        self._session = session
        # Searching and sorting ask for every clip's, so each is kept with what it came from.
        self._verdicts: dict[str, tuple[object, float | None, str]] = {}
        super().__init__(self._columns(), key=lambda entry: entry.id, several=True)
        self.thumbnails = thumbnails.Thumbnails()
        self.view.setItemDelegateForColumn(0, _NameCell(self))
        tall = max(thumbnails.HEIGHT, 2 * self.fontMetrics().height()) + 4
        self.view.verticalHeader().setDefaultSectionSize(tall)
        self.view.setVerticalScrollMode(self.view.ScrollMode.ScrollPerPixel)
        self.view.verticalScrollBar().setSingleStep(tall // 2)
        self.view.verticalScrollBar().valueChanged.connect(self.thumbnails.hold)
        repaint = QTimer(self, singleShot=True, interval=_PICTURES_MS)
        repaint.timeout.connect(self.view.viewport().update)
        self.thumbnails.arrived.connect(lambda: repaint.isActive() or repaint.start())
        session.document.replaced.connect(self._verdicts.clear)

    def state(self, entry: LibraryEntry) -> str:
        """The line under its name."""
        if entry.refinement and entry.refinement.is_pending:
            return "refining…"
        if entry.source in self._session.affected.sources:
            return AFFECTED
        if entry.is_edited:
            both = "pushed, " * entry.is_pushed + "edited, refined"
            return both if entry.refined else f"{entry.origin}, edited"
        if entry.refined and entry.origin != "refined":
            return f"{entry.origin}, refined"
        return entry.origin

    def verdict(self, entry: LibraryEntry) -> str:
        source = entry.latest
        if source.problem or entry.source.problem:
            return "Damaged"
        project = self._session.project
        limit = draft_limit(entry, source, project)
        known = self._verdicts.get(source.id)
        if known is None or known[0] is not source.scores or known[1] != limit:
            judged = judge_version(entry, source, project)
            word = judged.word if judged else _UNSCORED
            known = self._verdicts[source.id] = source.scores, limit, word
        return known[2]

    def matching(self, entries: list[LibraryEntry], search: str) -> list[LibraryEntry]:
        """Those with every word in their name, class or state, or as their whole verdict."""
        verdicts = {word.casefold() for word in (*WORDS, "Damaged")}
        for word in search.casefold().split():
            is_verdict = any(word in verdict.split() for verdict in verdicts)
            entries = [
                entry
                for entry in entries
                if word in f"{entry.name} {entry.motion_class} {self.state(entry)}".casefold()
                or (is_verdict and word in self.verdict(entry).casefold())
            ]
        return entries

    def _reason(self, entry: LibraryEntry) -> str:
        judged = judge_version(entry, entry.latest, self._session.project)
        return entry.problem or (judged.sentence if judged else "It has not been scored.")

    def _verdict_colour(self, entry: LibraryEntry) -> str:
        return theme.MUTED if (word := self.verdict(entry)) == _UNSCORED else colour_of(word)

    def _columns(self) -> list[Column]:
        return [
            Column(
                "Name",
                "Double-click a name to change it. Under it is how the clip was made.",
                0,
                lambda entry: entry.name,
                order=lambda entry: entry.name.casefold(),
                detail=lambda entry: f"{entry.name}\n{self.state(entry)}",
                rename=self._session.shelf.rename,
            ),
            Column(
                "Class", "In training, classes are equally likely.", 9, lambda e: e.motion_class
            ),
            Column(
                "Weight",
                "Multiplies its chance of being drawn in training.",
                7,
                lambda entry: f"×{entry.weight:g}",
                order=lambda entry: entry.weight,
                is_number=True,
                colour=lambda entry: theme.MUTED if entry.weight == 1 else None,
            ),
            Column(
                "Length",
                "How long its latest version lasts.",
                7,
                lambda entry: f"{entry.seconds:.1f} s",
                order=lambda entry: entry.seconds,
                is_number=True,
            ),
            Column(
                "Verdict",
                "Of the latest version: pass, or the first reason for failing. A generated clip "
                "that is not refined is a draft: good, fair, or its first gross fault.",
                8,
                self.verdict,
                is_number=True,
                detail=self._reason,
                colour=self._verdict_colour,
            ),
        ]


class _NameCell(QStyledItemDelegate):
    """The thumbnail, and beside it the name over the state."""

    def __init__(self, table: ClipTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        entry, area = self._table.rows[index.row()], option.rect
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if is_selected:
            painter.fillRect(area, theme.shown(theme.SELECTION))
        top = area.center().y() + 1 - thumbnails.HEIGHT // 2
        frame = QRect(area.left() + _MARGIN, top, thumbnails.WIDTH, thumbnails.HEIGHT)
        painter.fillRect(frame, QColor(theme.PANEL))
        if (image := self._table.thumbnails.of(entry.latest)) is not None:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, image)
        words, state = self._words(area), self._table.state(entry)
        tone = theme.WARNING if state == AFFECTED or entry.is_pushed else theme.MUTED
        for text, colour, side in (
            (entry.name, theme.TEXT, Qt.AlignmentFlag.AlignTop),
            (state, tone, Qt.AlignmentFlag.AlignBottom),
        ):
            painter.setPen(theme.shown(colour))
            fitted = option.fontMetrics.elidedText(
                text, Qt.TextElideMode.ElideMiddle, words.width()
            )
            painter.drawText(words, side, fitted)

    def updateEditorGeometry(self, editor: Any, option: QStyleOptionViewItem, index: Any) -> None:
        editor.setGeometry(self._words(option.rect))

    def _words(self, cell: QRect) -> QRect:
        return cell.adjusted(thumbnails.WIDTH + 3 * _MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
