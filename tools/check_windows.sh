#!/usr/bin/env bash
# Cross-builds the wheel for Windows, installs it beside conda-forge's Windows Python, and runs tests
# there under Wine. The arguments go to pytest.
#
# It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, and what build_windows.sh needs.
# WINDOWS_PACKAGES names more libraries for the tests. All of it stays in build/windows.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
work=$PWD/build/windows libraries="tqdm colorama pytest threadpoolctl ${WINDOWS_PACKAGES-}"
# The package, the tests, the cache and the temporary files all lie under a name that has a space,
# and that no one code page can spell.
user="Zoë Ли 空"
home=$work/$user

subset=(tests/base/test_windows.py tests/base/test_process.py::test_{thread_control,subnormals_survive_a_chart})
subset+=(tests/project/test_portability.py::test_a_chart_flushes_subnormals_and_then_restores_the_mode)
subset+=(tests/project/test_portability.py::test_the_simd_level_is_the_widest_that_numpy_finds)
subset+=(tests/device/test_short_cases.py tests/charts/io/test_{files,checkpoints,finished_work}.py)
subset+=(tests/linalg/test_{gemm,solve,inverse_and_determinant,plain_calls}.py)
subset+=(tests/language/test_{language,pasted_forms,pasted_numbers,xppaut_files}.py)
# These would take too long. Each kind of chart and each SIMD level still has some tests.
left_out=(opencl scalar "test_chart_ and (avx2 or portable)" round_trip shards_add_up)
left_out+=(any_sweep_and_start damaged_files_load)
# These need matplotlib.
left_out+=(.png .jpg .pdf .svg .eps picture job_array other_names)
# These need links, which Wine lacks, or the pipes, signals, modes, names and tools of Unix.
left_out+=(links_are by_a_part head.npz pipe damaged_tiles killed_as_it_writes permissions)
left_out+=(reach_the_disk any_name_of_a_file dotless_i)

install() {
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --root-user-action ignore --python-version 3.11 --platform win_amd64 --target "$@"
}

# hpdev finds this as it would the package of hpdev[cc].
install_zig() {
    mkdir "$home/site/ziglang" && touch "$home/site/ziglang/__init__.py"
    x86_64-w64-mingw32-gcc -municode -o "$home/site/ziglang/zig.exe" tests/support/windows/zig.c
    HPDEV_TEST_ZIG=$("$python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
    export HPDEV_TEST_ZIG
}

command -v wine >/dev/null || { echo "$0: wine is missing: see the top of this file" >&2 && exit 1; }
tools/build_windows.sh "$work/wheel"
if ! grep -sqxF "$libraries" "$work/site/libraries"; then
    rm -rf "$work/site"
    install "$work/site" --no-deps scipy
    install "$work/site" $libraries
    echo "$libraries" >"$work/site/libraries"
fi
rm -rf "$home" && mkdir "$home"
install "$home/site" --no-deps "$work"/wheel/*.whl
install_zig
cp -pr pyproject.toml tests "$home"

# Wine's own C library lacks some of Microsoft's, which comes with that Python. Wine must neither
# offer to fetch .NET or a browser, nor add to the desktop's menus.
export LC_ALL=C.UTF-8 USER=$user WINEPREFIX=$work/wine WINEDEBUG=-all
export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
unset DISPLAY WAYLAND_DISPLAY HPDEV_CC HPDEV_CACHE_DIR HPDEV_TEST_REQUIRE HPDEV_TEST_MATRICES
trap 'wineserver --wait' EXIT
[ -e "$WINEPREFIX/system.reg" ] || wine winecfg -v win10 >/dev/null 2>&1

cd "$home"
(($#)) || set -- --part everyday -k "$(printf 'not (%s) and ' "${left_out[@]}") test" "${subset[@]}"
# Wine's Python takes no plain file for a standard stream.
true | WINEDLLOVERRIDES+=";ucrtbase=n" PYTHONPATH="Z:$home/site;Z:$work/site;Z:$work/numpy" \
    OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
    wine "$work/python/python.exe" -m pytest -q -p no:cacheprovider --capture=sys "$@" 2>&1 | cat
