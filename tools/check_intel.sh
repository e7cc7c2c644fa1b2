#!/usr/bin/env bash
# Runs tests on Intel's OpenCL runtime for CPUs, with the kernels for CPUs and those for GPUs. The
# arguments go to pytest. PYTHON names the tests' interpreter. The runtime stays in build/intel.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3} prefix=$PWD/build/intel

if [ ! -e "$prefix/vendors/intel.icd" ]; then
    "$python" -m pip install --quiet --disable-pip-version-check --ignore-installed \
        --prefix "$prefix" intel-opencl-rt intel-cmplr-lib-rt
    mkdir -p "$prefix/vendors"
    echo "$prefix/lib/libintelocl.so" >"$prefix/vendors/intel.icd"
fi

(($#)) || set -- tests/device/test_short_cases.py tests/device/test_trust.py
OCL_ICD_VENDORS=$prefix/vendors LD_LIBRARY_PATH=$prefix/lib HPDEV_TEST_REQUIRE='' \
    "$python" -m pytest -q --targets opencl,opencl-scalar "$@"
