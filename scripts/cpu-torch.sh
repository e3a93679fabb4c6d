#!/bin/sh
# Put torch's CPU build in .venv. On Linux alone, the build on PyPI brings gigabytes of CUDA with it.
set -eu
[ "$(uname -s)" = Linux ] || exit 0

pip=".venv/bin/python -m pip --disable-pip-version-check"
wanted="$(sed -n 's/^torch==//p' constraints.txt)+cpu"
case "$($pip list --format freeze | sed -n 's/^torch==//p')" in
    "$wanted") exit 0 ;;
    "" | *+cpu) ;;
    *) exit 0 ;; # a build for GPUs, which someone chose
esac

# First wherever pip is set to look, since a mirror may have it. Its dependencies come from there too.
$pip install -q --no-deps "torch==$wanted" 2>/dev/null ||
    $pip install -q --no-deps --retries 2 --timeout 20 "torch==$wanted" \
        --index-url https://download.pytorch.org/whl/cpu ||
    echo "torch's CPU build is out of reach, so PyPI's is used, with about 3 GB of CUDA." >&2
