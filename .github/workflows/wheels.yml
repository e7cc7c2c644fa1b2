# Wheels for Linux, macOS and Windows. Each is installed, and computes a product, a solve and a chart.
#
# THIS WORKFLOW HAS NEVER RUN. Only actionlint has checked it, through `make check-workflow`.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  CIBW_BUILD: cp311-* # with the stable ABI, this wheel serves later Pythons too
  CIBW_SKIP: "*-musllinux_*"
  CIBW_ARCHS: native
  CIBW_TEST_COMMAND: python {project}/tools/three_jobs.py "with OpenMP"
  CIBW_MANYLINUX_X86_64_IMAGE: manylinux_2_28
  CIBW_MANYLINUX_AARCH64_IMAGE: manylinux_2_28

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run "cibuildwheel>=4,<5"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: wheelhouse/*.whl

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      # Apple's compiler has no OpenMP library, and Homebrew's needs a macOS as new as the runner's.
      - uses: mamba-org/setup-micromamba@v2
        id: openmp
        with:
          environment-name: openmp
          create-args: llvm-openmp
      - run: pipx run "cibuildwheel>=4,<5"
        env:
          CPPFLAGS: -I${{ steps.openmp.outputs.environment-path }}/include
          LDFLAGS: >-
            -L${{ steps.openmp.outputs.environment-path }}/lib
            -Wl,-rpath,${{ steps.openmp.outputs.environment-path }}/lib
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-macos
          path: wheelhouse/*.whl

  # This wheel is cross-built, since neither Microsoft's compiler nor GCC can build the core there.
  windows:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: sudo apt-get update && sudo apt-get install -y clang lld gcc-mingw-w64-x86-64-win32
      - run: PATH="$RUNNER_TEMP/bin:$PATH" make dist-windows
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-windows
          path: dist/windows/*.whl

  windows-test:
    needs: windows
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: wheel-windows
      - run: pip install pytest "$(echo hpdev-*.whl)[cc]"
      - run: rm -r hpdev # the source would hide the installed package
      - run: python tools/three_jobs.py "with OpenMP"
      - run: pytest tests/base/test_windows.py tests/device/test_short_cases.py
