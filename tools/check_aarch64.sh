#!/usr/bin/env bash
# Cross-compiles hpdev for aarch64 and runs tests under qemu-user, with Debian's arm64 Python and
# NumPy's own wheel. Charts are compiled by the cross compiler. The arguments go to pytest.
#
# It needs Debian, with qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross. PYTHON names an
# interpreter that has pip, setuptools and NumPy. ARM_PACKAGES names more libraries for the
# tests. All of it stays in build/aarch64: the machine's own packages are not touched.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
work=$PWD/build/aarch64 compiler=aarch64-linux-gnu-gcc
root=$work/root libraries="numpy tqdm pytest ${ARM_PACKAGES-}"

fail() { echo "$0: $*" >&2 && exit 1; }

# The machine's mirrors, with lists and a package database of its own, and without its hooks.
arm_apt() {
    mkdir -p "$work"/apt/{lists,archives}/partial
    touch "$work/apt/status"
    cat >"$work/apt/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
#clear DPkg;
APT { Architecture "arm64"; Architectures { "arm64"; }; Sandbox::User "$(id -un)"; };
Dir { Cache "$work/apt"; State::Lists "$work/apt/lists"; State::status "$work/apt/status"; };
Acquire::Languages "none";
END
    apt-get -qq --config-file "$work/apt/apt.conf" "$@"
}

unpack_python() {
    arm_apt update || fail "apt's mirrors gave no arm64 packages. Debian's have them, Ubuntu's do not"
    arm_apt install --download-only --no-install-recommends python3 libpython3-dev libgomp1 libstdc++6
    mkdir -p "$root/usr/lib" && ln -sfn usr/lib "$root/lib"
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
    rm -r "$work/apt"
}

# With this script as sys.executable, tests can start Python again, and the kernel needs no binfmt.
# The processor is a plain ARMv8.0, which is also the quickest to emulate.
write_launchers() {
    cat >"$root/usr/bin/emulated-python" <<'END'
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a72 -L "${0%/usr/bin/*}" -0 "$0" "${0%/*}/python3" "$@"
END
    chmod +x "$root/usr/bin/emulated-python"
    mkdir -p "$work/bin"
    printf '#!/bin/sh\nexec %s "$@"\n' $compiler >"$work/bin/cc"
    chmod +x "$work/bin/cc"
}

install_libraries() {
    local version
    version=$(readlink "$root/usr/bin/python3")
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --root-user-action ignore --target "$work/site" --python-version "${version#python}" \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        $libraries
}

# In a copy, so that the checkout's own extension stays. The target's headers come first.
cross_compile() {
    rm -rf "$work"/tree/{csrc,kernels,hpdev,tests} && mkdir -p "$work/tree"
    cp -pr setup.py pyproject.toml README.md csrc kernels hpdev tests "$work/tree"
    cd "$work/tree"
    rm -f hpdev/*.so
    local headers=(-I "$root"/usr/include/python3.* -isystem "$work/site/numpy/_core/include")
    # The last level counts, and -O3 would take twice as long to build.
    printf '#!/bin/sh\nexec %s "$@" -O1\n' "$compiler" >"$work/cc" && chmod +x "$work/cc"
    CC=$work/cc LDSHARED="$compiler -shared" \
        CFLAGS="-Werror $(printf '%q ' "${headers[@]}" -idirafter "$root/usr/include")" \
        "$python" setup.py --quiet build_ext --inplace
}

for program in qemu-aarch64 $compiler apt-get; do
    command -v $program >/dev/null || fail "$program is missing: the top of this file lists what it needs"
done
if [ ! -e "$work/ready" ]; then
    rm -rf "$work"
    unpack_python
    write_launchers
    touch "$work/ready"
fi
if ! grep -sqxF "$libraries" "$work/site/libraries"; then
    rm -rf "$work/site"
    install_libraries
    echo "$libraries" >"$work/site/libraries"
fi
cross_compile

(($#)) || set -- --targets portable tests/device/test_short_cases.py tests/project/test_portability.py \
    tests/kernel/test_own_functions.py
unset HPDEV_CC HPDEV_TEST_REQUIRE
PATH=$work/bin:$PATH PYTHONPATH=$work/site:$work/tree HPDEV_CACHE_DIR=$work/kernels \
    OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
    "$root/usr/bin/emulated-python" -m pytest -q -p no:cacheprovider "$@"
