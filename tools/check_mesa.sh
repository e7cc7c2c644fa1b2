#!/usr/bin/env bash
# Runs tests on Mesa's OpenCL driver, rusticl, with llvmpipe in the place of a GPU. Mesa compiles for
# AMD's and Intel's GPUs through the same front end. The arguments go to pytest.
#
# Debian 12's Mesa gives no device, so this installs Debian 13 in build/mesa and runs the built
# package there. It needs root and debootstrap. MIRROR names a Debian mirror other than the default.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD/build/mesa
packages=mesa-opencl-icd,ocl-icd-libopencl1,libgomp1,gcc,libc6-dev
packages+=,python3-numpy,python3-scipy,python3-tqdm,python3-pytest,python3-pytest-xdist

if [ ! -e "$root/installed" ]; then
    rm -rf "$root"
    debootstrap --variant=minbase --include=$packages trixie "$root" ${MIRROR-} >/dev/null
    touch "$root/installed"
fi
rm -rf "$root/project" && mkdir "$root/project"
cp -r hpdev tests pyproject.toml "$root/project"
cat /proc/meminfo >"$root/proc/meminfo" # from which llvmpipe takes the size of its memory

(($#)) || set -- tests/device/test_short_cases.py tests/device/test_trust.py
chroot "$root" env --ignore-environment --chdir=/project PATH=/usr/bin HOME=/root \
    HPDEV_CACHE_DIR=/root/kernels RUSTICL_ENABLE=llvmpipe RUSTICL_DEVICE_TYPE=gpu \
    RUSTICL_FEATURES=fp64 python3 -m pytest -q -n auto -p no:cacheprovider --targets opencl "$@"
