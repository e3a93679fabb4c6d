"""Find out, before any canvas is made, whether this machine can draw and how well.

Qt alone chooses between GLX and EGL. vispy calls libGL, which follows whichever context is current.
PyOpenGL makes a choice of its own, so the window never imports it.
"""

import ctypes.util
import sys
from dataclasses import dataclass

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat

from parc_lib.errors import ParcError

_GL_RENDERER = 0x1F01
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "software", "swiftshader")

ADVICE = (
    "PARC Studio needs OpenGL 2.1 or newer, and could not start it.\n\n"
    "On Debian or Ubuntu:  sudo apt install libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 "
    "libegl-mesa0\n"
    "On Fedora:  sudo dnf install mesa-libGL mesa-libEGL mesa-dri-drivers\n"
    "Elsewhere, install your graphics card's driver. The `parc` command needs no OpenGL."
)


@dataclass(frozen=True)
class Graphics:
    renderer: str

    @property
    def is_software(self) -> bool:
        return any(name in self.renderer.lower() for name in _SOFTWARE_RENDERERS)


def desktop_opengl(wanted: QSurfaceFormat) -> QSurfaceFormat:
    """On EGL, Qt may otherwise choose OpenGL ES, which cannot compile the scene's shaders."""
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    return wanted


def probe_graphics() -> Graphics:
    """Needs a running QApplication."""
    QSurfaceFormat.setDefaultFormat(desktop_opengl(QSurfaceFormat.defaultFormat()))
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
