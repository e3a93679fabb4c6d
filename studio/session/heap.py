"""Hand freed memory back to the system.

glibc keeps what is freed in the middle of its heap. Frame buffers and plots of many sizes come and
go there, so the window would otherwise hold tens of megabytes that it does not use.
"""

import ctypes
import sys

from PySide6.QtCore import QTimer

_TRIM_MS = 5000


class HeapTrimmer(QTimer):
    """It does nothing with another C library."""

    def __init__(self) -> None:
        super().__init__(interval=_TRIM_MS)
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            self.timeout.connect(lambda: trim(ctypes.c_size_t(0)))
            self.start()
