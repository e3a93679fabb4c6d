"""Find out, before any canvas is made, whether this machine can draw and how well."""

import ctypes.util
import sys
from dataclasses import dataclass

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext

from parc_lib.errors import ParcError

_GL_RENDERER = 0x1F01
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "software", "swiftshader")

ADVICE = (
    "PARC Studio needs OpenGL 2.1 or newer, and could not start it.\n\n"
    "On Debian or Ubuntu:  sudo apt install libgl1 libglx-mesa0 libgl1-mesa-dri libegl1\n"
    "On Fedora:  sudo dnf install mesa-libGL mesa-dri-drivers\n"
    "Elsewhere, install your graphics card's driver. The `parc` command needs no OpenGL."
)


@dataclass(frozen=True)
class Graphics:
    renderer: str

    @property
    def is_software(self) -> bool:
        return any(name in self.renderer.lower() for name in _SOFTWARE_RENDERERS)


def probe_graphics() -> Graphics:
    """Needs a running QApplication."""
    surface, context = QOffscreenSurface(), QOpenGLContext()
    lacks_library = sys.platform == "linux" and not ctypes.util.find_library("GL")
    if lacks_library or not context.create():
        raise ParcError(ADVICE)
    surface.create()
    if context.format().version() < (2, 1) or not context.makeCurrent(surface):
        raise ParcError(ADVICE)
    renderer = str(context.functions().glGetString(_GL_RENDERER))
    context.doneCurrent()
    return Graphics(renderer)
