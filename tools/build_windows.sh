#!/usr/bin/env bash
# Cross-builds the wheel for 64-bit Windows into the folder that the first argument names.
#
# setup.py compiles with Zig, as it does on Windows itself. This script brings what Windows would
# have: Python's headers and LLVM's OpenMP library, which goes into the wheel. Both are conda-forge's,
# so it needs micromamba. PYTHON names an interpreter that has pip, setuptools, NumPy, ziglang, build
# and delvewheel.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
mkdir -p "$1" && wheels=$(cd "$1" && pwd)
work=$PWD/build/windows
root=$work/python tree=$work/tree
export ZIG_GLOBAL_CACHE_DIR=$work/zig ZIG_LOCAL_CACHE_DIR=$work/zig

# The oldest Python that hpdev supports, whose stable ABI the later ones have too.
fetch_python() {
    rm -rf "$root" "$work/numpy"
    tools/conda_forge.sh "$root" --platform win-64 python=3.11 "llvm-openmp>=19"
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --root-user-action ignore --python-version 3.11 --platform win_amd64 --target "$work/numpy" numpy
    "$python" tools/openmp_licence.py "$root" "$root"
}

[ -e "$root/LICENSE.libomp" ] || fetch_python

# The build is in a copy, so that the checkout's own objects stay.
rm -rf "$tree"/{csrc,kernels,hpdev,dist} "$tree"/build/lib.* "$wheels"/*.whl && mkdir -p "$tree"
cp -pr setup.py pyproject.toml README.md csrc kernels hpdev "$root/LICENSE.libomp" "$tree"
cd "$tree"
printf '[%s]\nplat_name = win_amd64\n' build_ext bdist_wheel >setup.cfg
# These headers come before this machine's.
CPPFLAGS="-I'$root/include' -I'$root/Library/include' -isystem '$work/numpy/numpy/_core/include'" \
    LDFLAGS="-L'$root/libs' -L'$root/Library/lib'" CFLAGS=-Werror \
    "$python" -m build --wheel --no-isolation >build.log 2>&1 ||
    { grep -v '/zig cc ' build.log | tail -n 40 >&2 && exit 1; }
"$python" -m delvewheel repair --add-path "$root/Library/bin" --wheel-dir "$wheels" dist/*.whl >/dev/null
ls "$wheels"/*.whl
