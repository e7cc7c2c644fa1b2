#!/usr/bin/env bash
# Cross-builds the wheel for 64-bit Windows into the folder that the first argument names. Further
# arguments go to the compiler, after all others.
#
# Clang compiles, since GCC for Windows does not align the stack for AVX. It needs Debian's clang,
# lld and gcc-mingw-w64-x86-64-win32, and micromamba: Python's headers and LLVM's OpenMP library,
# which goes into the wheel, are conda-forge's. PYTHON names an interpreter that has pip,
# setuptools, NumPy, build and delvewheel.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
mkdir -p "$1" && wheels=$(cd "$1" && pwd)
work=$PWD/build/windows
root=$work/python tree=$work/tree${2-} target=x86_64-w64-mingw32

# The oldest Python that hpdev supports, whose stable ABI the later ones have too.
fetch_python() {
    rm -rf "$root" "$work/numpy"
    tools/conda_forge.sh "$root" --platform win-64 python=3.11 llvm-openmp
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
        --root-user-action ignore --python-version 3.11 --platform win_amd64 --target "$work/numpy" numpy
    "$python" - "$root" <<'END'
import json, pathlib, shutil, sys
(record,) = pathlib.Path(sys.argv[1]).glob("conda-meta/llvm-openmp-*.json")
package = pathlib.Path(json.loads(record.read_text())["extracted_package_dir"])
shutil.copy(next(package.glob("info/licenses/**/LICENSE.TXT")), f"{sys.argv[1]}/LICENSE.libomp")
END
}

# MinGW would replace these by slow versions of its own. The system's are those that kernels call.
write_math_imports() {
    local names=(acos asin atan atan2 cbrt ceil cos cosh exp exp2 expm1 floor fmax fmin fmod log)
    names+=(log10 log1p log2 pow remainder round sin sinh sqrt tan tanh)
    printf '%s\n' "LIBRARY api-ms-win-crt-math-l1-1-0.dll" EXPORTS "${names[@]}" >math.def
    $target-dlltool --input-def math.def --output-lib libmath.a
}

# Writes a script that runs Clang with these flags after its own arguments. It drops those that match
# the first, which are what setuptools adds for this machine's Python.
write_tool() {
    cat <<END
#!/usr/bin/env bash
for word; do [[ \$word =~ ^($1)\$ ]] || words+=("\$word"); done
exec clang --target=$target "\${words[@]}" $(printf '%q ' "${@:2}")
END
}

for program in clang ld.lld $target-gcc; do
    command -v $program >/dev/null || { echo "$0: $program is missing: see the top of this file" >&2 && exit 1; }
done
[ -e "$root/LICENSE.libomp" ] || fetch_python
# With -fno-builtin-cos, no call becomes MinGW's sincos.
compiler=$(write_tool '-I/.*|-isystem|/.*/numpy/_core/include|-fPIC' -D_UCRT -DMS_WIN64 -fno-builtin-cos -isystem "$root/include" \
    -isystem "$work/numpy/numpy/_core/include" -isystem "$root/Library/include" "${@:2}")
linker=$(write_tool '-L/.*|-Wl,-R.*|-Wl,-rpath.*|-fopenmp' -shared -fuse-ld=lld -s -static-libgcc \
    -L "$(dirname "$($target-gcc -print-libgcc-file-name)")" "$root/libs/python3.lib" \
    "$root/Library/lib/libomp.lib" libmath.a -lucrt)

# The build is in a copy, which keeps its objects for as long as the compiler stays the same.
[ "$compiler" = "$(cat "$tree/cc" 2>/dev/null)" ] || rm -rf "$tree"
rm -rf "$tree"/{csrc,kernels,hpdev,dist} "$tree"/build/lib.* "$wheels"/*.whl && mkdir -p "$tree"
cp -pr setup.py pyproject.toml README.md csrc kernels hpdev "$root/LICENSE.libomp" "$tree"
cd "$tree"
echo "$compiler" >cc && echo "$linker" >ld && chmod +x cc ld
write_math_imports
printf '[%s]\nplat_name = win_amd64\n' build_ext bdist_wheel >setup.cfg
CC=./cc LDSHARED=./ld CFLAGS="-Werror -DNDEBUG" CPPFLAGS= LDFLAGS= \
    "$python" -m build --wheel --no-isolation >build.log 2>&1 || { grep -v '^\./cc' build.log | tail -n 40 >&2 && exit 1; }
"$python" -m delvewheel repair --add-path "$root/Library/bin" --wheel-dir "$wheels" dist/*.whl >/dev/null
ls "$wheels"/*.whl
