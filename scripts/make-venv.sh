#!/bin/sh
# Make .venv, unless a working one is there. PYTHON names the interpreter to use.
set -eu
. "$(dirname "$0")/apt.sh"

if .venv/bin/python -m pip --version >/dev/null 2>&1; then
    exit 0
fi

for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14}; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    if [ "$("$python" -c 'import platform as p; print(p.system(), p.machine())')" = "Darwin x86_64" ]; then
        is_intel=yes
        continue
    fi
    if has_apt && ! "$python" -c 'import ensurepip' 2>/dev/null; then
        install_missing "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    fi
    exec "$python" -m venv .venv
done

if [ -n "${is_intel:-}" ]; then
    echo "PARC Studio cannot run on an Intel Mac: torch, MuJoCo and numba have no builds for it." >&2
    echo "On Apple silicon, name an arm64 Python: make PYTHON=/path/to/python" >&2
    exit 1
fi
echo "PARC Studio needs Python 3.11 or newer. Install one, or name it: make PYTHON=/path/to/python" >&2
exit 1
