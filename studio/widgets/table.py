"""A sortable table whose columns are declared as functions of a row."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTableView

from studio.widgets.controls import empty_note, tooltip

_Role = Qt.ItemDataRole


@dataclass(frozen=True)
class Column:
    title: str
    tip: str
    width: int  # in digits; 0 takes what is left
    text: Callable[[Any], str]
    order: Callable[[Any], Any] | None = None  # by default, the text's
    is_number: bool = False
    detail: Callable[[Any], str] | None = None
    colour: Callable[[Any], str | None] | None = None
    swatch: Callable[[Any], str | None] | None = None
    rename: Callable[[Any, str], None] | None = None


class _Model(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: list[Any] = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        answers: dict[int, Any] = {
            _Role.DisplayRole: column.title,
            _Role.ToolTipRole: tooltip(column.tip),
            _Role.TextAlignmentRole: _alignment(column),
        }
        return answers.get(role)

    def data(self, index: Any, role: int = 0) -> Any:
        if (answer := _ANSWERS.get(role)) is None:
            return None
        return answer(self.columns[index.column()], self.rows[index.row()])

    def flags(self, index: Any) -> Qt.ItemFlag:
        return _EDITABLE if self.columns[index.column()].rename else _SELECTABLE

    def setData(self, index: Any, value: Any, role: int = 0) -> bool:
        if rename := self.columns[index.column()].rename:
            rename(self.rows[index.row()], value)
        return rename is not None


def _alignment(column: Column) -> int:
    return _RIGHT if column.is_number else _LEFT


def _colour(choose: Callable[[Any], str | None] | None, row: Any) -> QColor | None:
    return QColor(name) if choose and (name := choose(row)) else None


_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _SELECTABLE | Qt.ItemFlag.ItemIsEditable
_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
# Qt asks for seven roles of every cell that it paints, so the answer is found by one look-up.
_ANSWERS: dict[int, Callable[[Column, Any], Any]] = {
    _Role.DisplayRole: lambda column, row: column.text(row),
    _Role.EditRole: lambda column, row: column.text(row),
    _Role.ToolTipRole: lambda column, row: tooltip((column.detail or column.text)(row)),
    _Role.TextAlignmentRole: lambda column, row: _alignment(column),
    _Role.ForegroundRole: lambda column, row: _colour(column.colour, row),
    _Role.DecorationRole: lambda column, row: _colour(column.swatch, row),
}


class Table(QStackedWidget):
    """`key` names a row across refills. With no rows, the label `empty` takes the table's place."""

    chosen = Signal(object)  # the row that the user selected

    def __init__(self, columns: Sequence[Column], key: Callable[[Any], Hashable]) -> None:
        super().__init__()
        self._model, self._key = _Model(columns), key
        self._unsorted: Sequence[Any] = ()
        self._is_filling = False
        self.empty = empty_note()
        self.view = view = QTableView()
        view.setModel(self._model)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setAlternatingRowColors(True)
        view.setTabKeyNavigation(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setEditTriggers(QTableView.EditTrigger.DoubleClicked)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(16)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for index, column in enumerate(columns):
            header.resizeSection(index, column.width * self.fontMetrics().horizontalAdvance("0"))
            if not column.width:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        header.sortIndicatorChanged.connect(lambda: self.show_rows(self._unsorted, self.selected))
        view.selectionModel().selectionChanged.connect(self._announce)
        self.addWidget(self.empty)
        self.addWidget(view)
        self.setMinimumHeight(110)

    @property
    def rows(self) -> list[Any]:
        """In the order shown."""
        return self._model.rows

    @property
    def selected(self) -> Hashable | None:
        lines = self.view.selectionModel().selectedRows()
        return self._key(self.rows[lines[0].row()]) if lines else None

    def neighbour(self) -> Hashable | None:
        """The row to select if the selected one goes."""
        keys = [self._key(row) for row in self.rows]
        line = keys.index(self.selected) if self.selected in keys else -1
        return next(iter(keys[line + 1 :] or keys[:line][::-1]), None)

    def show_rows(self, rows: Sequence[Any], selected: Hashable | None) -> None:
        self._unsorted, ordered = rows, list(rows)
        header = self.view.horizontalHeader()
        if 0 <= header.sortIndicatorSection() < len(self._model.columns):
            column = self._model.columns[header.sortIndicatorSection()]
            descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            ordered.sort(key=column.order or column.text, reverse=descending)
        keys = [self._key(row) for row in ordered]
        self._is_filling = True
        if keys == [self._key(row) for row in self.rows]:
            self._model.rows = ordered  # no reset, which would end an edit or a double click
            self.view.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.rows = ordered
            self._model.endResetModel()
        if selected in keys and selected != self.selected:
            flag = QItemSelectionModel.SelectionFlag
            index = self._model.index(keys.index(selected), 0)
            self.view.selectionModel().setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)
        self._is_filling = False
        self.setCurrentWidget(self.view if rows else self.empty)

    def _announce(self, selection: QItemSelection) -> None:
        if not self._is_filling and selection.indexes():
            self.chosen.emit(self.rows[selection.indexes()[0].row()])
