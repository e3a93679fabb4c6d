"""Draw stages into pictures, with no window and no display. Not for a process that has a window."""

import os
import sys
from importlib import import_module
from typing import Any

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.render.camera import Camera

_SAMPLES = 4
_ADVICE = (
    "On Debian or Ubuntu, `sudo apt install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri` is "
    "enough, with or without a display. Elsewhere, install your graphics card's driver."
)


class Offscreen:
    """Use it in a `with` block, on one thread. vispy takes it for a canvas."""

    def __init__(self, character: Character, size: tuple[int, int]) -> None:
        self.size, self._opengl = size, _open_context()
        from vispy.gloo.context import GLContext, set_current_canvas

        from parc_lib.render.scene import Scene

        self.context, self._backend = GLContext(), self
        self._smooth, self._plain = _framebuffer(size, _SAMPLES), _framebuffer(size, 0)
        set_current_canvas(self)
        self.scene = Scene(character)

    def __enter__(self) -> "Offscreen":
        return self

    def __exit__(self, *_: object) -> None:
        from vispy.gloo.context import forget_canvas

        forget_canvas(self)
        self._opengl.free()

    def picture(self, camera: Camera) -> np.ndarray:
        """(height, width, 3) bytes: what `scene` was last prepared to show."""
        from OpenGL import GL

        self.scene.draw(camera, self.size[1] / camera.size[1])
        self.context.flush_commands()
        whole = (0, 0, *self.size)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, self._plain)
        GL.glBlitFramebuffer(*whole, *whole, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._plain)
        pixels = GL.glReadPixels(*whole, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._smooth)
        return np.frombuffer(pixels, np.uint8).reshape(*self.size[::-1], 4)[::-1, :, :3].copy()

    def _vispy_get_fb_bind_location(self) -> int:
        return self._smooth


def _open_context() -> Any:
    """MuJoCo has one for each system. Linux's, EGL, needs no display."""
    kind = {"linux": "egl", "darwin": "cgl"}.get(sys.platform, "glfw")
    before = os.environ.pop("PYOPENGL_PLATFORM", None)  # MuJoCo sets it, and PyOpenGL reads it once
    try:
        context = import_module(f"mujoco.{kind}").GLContext(16, 16)
        context.make_current()
        import_module("OpenGL.GL")
        import_module("vispy.gloo")
    except Exception as error:  # a missing library or driver fails in a different way each time
        raise ParcError(f"Cannot start OpenGL to draw with: {error}\n{_ADVICE}") from error
    finally:
        os.environ.pop("PYOPENGL_PLATFORM", None)
        os.environ.update({} if before is None else {"PYOPENGL_PLATFORM": before})
    return context


def _framebuffer(size: tuple[int, int], samples: int) -> int:
    """vispy's own has neither smoothing nor more than 16 bits of depth."""
    from OpenGL import GL

    largest = int(GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE))
    if max(size) > largest:
        raise ParcError(f"This machine draws at most {largest:,} pixels a side.")
    samples = min(samples, int(GL.glGetIntegerv(GL.GL_MAX_SAMPLES)))
    framebuffer = int(GL.glGenFramebuffers(1))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    for place, layout in (
        (GL.GL_COLOR_ATTACHMENT0, GL.GL_RGBA8),
        (GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT24),
    ):
        buffer = GL.glGenRenderbuffers(1)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
        GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, layout, *size)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, place, GL.GL_RENDERBUFFER, buffer)
    return framebuffer
