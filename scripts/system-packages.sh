#!/bin/sh
# Install what Qt, OpenGL and the tests' virtual screen need. Does nothing where there is no apt.
set -eu
. "$(dirname "$0")/apt.sh"
has_apt || exit 0

qt="libdbus-1-3 libfontconfig1 libglib2.0-0 libx11-xcb1 libxcb-cursor0 libxcb-glx0 libxcb-icccm4
    libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-shm0
    libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1 libxkbcommon-x11-0 fonts-dejavu-core"
wayland="libwayland-client0 libwayland-cursor0 libwayland-egl1"
mesa="libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libglx-mesa0"
screen="xauth xvfb"

# Debian's Python cannot make a virtual environment alone. Ask now, so that one line installs all.
python=
if [ ! -x .venv/bin/python ] && ! "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null; then
    python=python3-venv
fi

# shellcheck disable=SC2086
install_missing $qt $wayland $mesa $screen $python
