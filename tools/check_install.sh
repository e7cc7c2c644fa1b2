#!/usr/bin/env bash
# Installs hpdev into an empty environment outside the checkout, and uses it there.
#
#   wheel   the one in dist/, with hpdev[cc], on a PATH without a compiler and with no home folder
#   sdist   the one in dist/, built by a Clang without OpenMP, with warnings as errors
#   git     the last commit, built by the default compiler
#
# PYTHON names an interpreter that has pip.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH HPDEV_CC
export HPDEV_CACHE_DIR=$scratch/kernels

install() {
    "$python" -m venv --without-pip venv
    "$python" -m pip --python venv/bin/python --disable-pip-version-check \
        install --quiet --no-compile --prefer-binary "$@"
}

# All that a user does with an install. The arguments are patterns for what show_config() prints.
use() {
    venv/bin/python "$checkout/tools/three_jobs.py" "$@"
    venv/bin/hpdev chart henon --sweep a=1.4
}

from_wheel() {
    install "$(echo "$checkout"/dist/*.whl)[cc]"
    PATH=$scratch/venv/bin HOME=/dev/null XDG_CACHE_HOME='' use "with OpenMP" "compiler .*ziglang/zig"
}

# A Clang as it is without libomp, so that the build has to find that out for itself. Its warnings
# do not depend on optimising, which would take most of the time, so only kernels are optimised.
write_clang_without_openmp() {
    cat >"$1" <<'END'
#!/bin/sh
case " $* " in *" -fopenmp "*) echo "this compiler has no OpenMP" >&2; exit 1 ;; esac
exec clang "$@" -O0
END
    chmod +x "$1"
}

from_sdist() {
    write_clang_without_openmp cc
    # pip would keep the wheel, and take it again for a later sdist of the same name.
    CC=$scratch/cc CFLAGS=-Werror install --no-cache-dir "$checkout"/dist/*.tar.gz
    HPDEV_CC=clang use "Clang.*without OpenMP"
}

from_git() {
    install "git+file://$checkout"
    use
}

case ${1-} in
wheel | sdist | git) "from_$1" ;;
*) echo "usage: $0 wheel|sdist|git" >&2 && exit 2 ;;
esac
echo "$1: the install ran the three jobs"
