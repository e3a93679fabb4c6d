"""Read an FBX as glTF, so that one reader serves both.

ufbx does it in a process of its own: its bindings miscount references, and crash when collected.
"""

import subprocess
import tempfile
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.formats.glb_file import GlbFile
from parc_lib.storage.children import NO_WINDOW, child_environment, module_command
from parc_lib.storage.limits import MAX_RIG_BYTES
from parc_lib.storage.text import check_file_size

REFUSED = 3  # the status with which that process says why, as its last line
_PATIENCE = 600  # s


def read_fbx(path: Path) -> GlbFile:
    """Its asset's extras name the `images` that were read from beside it, and those `missing`."""
    check_file_size(path, MAX_RIG_BYTES)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "read.glb")
        try:
            run = subprocess.run(
                [*module_command(f"{__package__}.fbx_scene"), str(path), str(out)],
                capture_output=True,
                env=child_environment(),
                creationflags=NO_WINDOW,
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired as error:
            raise InputError(f"It could not be read in {_PATIENCE} s.") from error
        if run.returncode == REFUSED:
            raise InputError(run.stdout.decode(errors="replace").strip())
        if run.returncode:
            lines = run.stderr.decode(errors="replace").strip().splitlines()
            last_words = "".join(lines[-1:] if run.returncode == 1 else lines[:1])
            raise InputError(f"It is damaged, or of a kind that ufbx cannot read. {last_words}")
        return GlbFile(out.read_bytes())
