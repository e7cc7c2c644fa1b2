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

  windows:
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v4
      - run: pipx run "cibuildwheel>=4,<5"
        env:
          # Microsoft's compiler lacks the vector types that the core is written in.
          CIBW_CONFIG_SETTINGS: --build-option=build_ext --build-option=--compiler=mingw32
          CIBW_TEST_EXTRAS: cc
          HPDEV_CC: zig
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-windows
          path: wheelhouse/*.whl
