#!/usr/bin/env bash
# Writes to dist/ an sdist, and from it a wheel for any Linux with glibc 2.17 or later.
#
# A binary needs the glibc that it was linked to, so the compiler and its OpenMP library come from
# conda-forge, with that old glibc. auditwheel adds the OpenMP library to the wheel, and refuses the
# tag if either needs more. PYTHON names an interpreter that has build, auditwheel and patchelf.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
glibc=2.17 machine=$(uname -m) toolchain=$PWD/build/manylinux
platform=linux-${machine#x86_} compiler=$toolchain/bin/$machine-conda-linux-gnu-gcc

tools/conda_forge.sh "$toolchain" "gcc_impl_$platform=12" "sysroot_$platform=$glibc"
rm -rf dist/*.whl dist/*.tar.gz build/dist
# Debian keeps a part of Python's headers among the system's own.
CC=$compiler LDSHARED="$compiler -shared" CPPFLAGS="-idirafter /usr/include" \
    "$python" -m build --quiet --no-isolation --skip-dependency-check --outdir build/dist
PATH=${python%/*}:$PATH LD_LIBRARY_PATH=$toolchain/lib "$python" -m auditwheel repair \
    --plat "manylinux_${glibc/./_}_$machine" --wheel-dir dist build/dist/*.whl
mv build/dist/*.tar.gz dist
