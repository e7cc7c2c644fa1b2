#!/usr/bin/env bash
# Cross-compiles the core and a chart's kernel for macOS on arm64, and links them. Neither runs.
#
# Zig has the headers of macOS, and the list of what its C library defines. Python and the OpenMP
# library for macOS come from conda-forge. So every name that the core uses has to exist there.
# PYTHON names an interpreter that has pip, setuptools and hpdev. All of it stays in build/macos.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
work=$PWD/build/macos version=3.12
root=$work/root zig=$work/site/ziglang/zig target=aarch64-macos.11.0
export ZIG_GLOBAL_CACHE_DIR=$work/zig ZIG_LOCAL_CACHE_DIR=$work/zig

pip_install() {
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --root-user-action ignore --target "$work/site" "$@"
}

install_tools() {
    CONDA_OVERRIDE_OSX=11.0 tools/conda_forge.sh "$root" --platform osx-arm64 --no-deps \
        python=$version "llvm-openmp>=19"
    [ -e "$zig" ] || pip_install "ziglang>=0.14"
    [ -e "$work/site/numpy" ] || pip_install --python-version $version --platform macosx_14_0_arm64 numpy
}

# Like Apple's compiler, it takes OpenMP only through -Xpreprocessor. The headers for macOS come
# before this machine's. It does not optimise, which would take several times as long.
write_compiler() {
    cat >"$work/cc" <<END
#!/bin/sh
case " \$* " in *" -Xpreprocessor "*) ;; *" -fopenmp "*) exit 1 ;; esac
exec '$zig' cc -target $target -I '$root/include/python$version' -isystem '$root/include' \\
    -isystem '$work/site/numpy/_core/include' "\$@" -O0 -fno-sanitize=undefined
END
    chmod +x "$work/cc"
}

# In a copy, so that the checkout's own objects stay.
build_core() (
    rm -rf "$work"/tree/{csrc,kernels,hpdev} "$work/hpdev" && mkdir -p "$work/tree"
    cp -pr setup.py pyproject.toml README.md csrc kernels hpdev "$work/tree"
    cd "$work/tree"
    CC=$work/cc CFLAGS=-Werror LDSHARED="$work/cc -shared -rtlib=none" \
        LDFLAGS="-L$root/lib -lpython$version" "$python" setup.py --quiet build_ext --build-lib "$work"
)

# hpdev writes the kernel and chooses its flags. This compiler is called `zig` to get Zig's flags. It
# builds for macOS without this machine's libraries, and then fails, as there is nothing to load.
build_kernel() {
    cat >"$work/site/zig" <<END
#!/usr/bin/env bash
for word; do [[ \$word == *.so.[0-9] || \$word == -DHP_GLIBC* ]] || words+=("\$word"); done
'$zig' "\${words[@]}" -target $target -Wall -Wextra -Werror -o '$work/kernel.so'
exit 1
END
    chmod +x "$work/site/zig"
    rm -f "$work/kernel.so"
    HPDEV_CC=$work/site/zig HPDEV_CACHE_DIR=$work/kernels HPDEV_ISA=portable "$python" - <<'END' >"$work/kernel.log" 2>&1 || true
import hpdev
hpdev.lyapunov(hpdev.ODE("x'' = -sin(x) - tanh(x') + exp(cos(t))"), device="cpu")
END
    [ -e "$work/kernel.so" ] || { cat "$work/kernel.log" >&2 && exit 1; }
}

# A file for arm64 in the Mach-O format, which names a symbol.
check() {
    if [ "$(od -An -tx1 -N8 "$1" | tr -d ' ')" != cffaedfe0c000001 ] || ! grep -q "$2" "$1"; then
        echo "$0: $1 is no library for macOS on arm64 with $2" >&2 && exit 1
    fi
}

install_tools
write_compiler
build_core
check "$work"/hpdev/_core.*so __kmpc_fork_call
build_kernel
check "$work/kernel.so" _tanh
echo "macOS: the core and a kernel compiled and linked for arm64. Neither has run"
