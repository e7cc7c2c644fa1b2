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

  # Neither Apple's compiler nor Zig has an OpenMP library, so these wheels carry conda-forge's.
  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        id: openmp
        with:
          environment-name: openmp
          create-args: llvm-openmp>=19
      - run: |
          python tools/openmp_licence.py "$FOLDER" .
          echo "OPENMP=$(tr '\134' / <<<"$FOLDER")" >>"$GITHUB_ENV" # no backslashes
        env:
          FOLDER: ${{ steps.openmp.outputs.environment-path }}
      - run: pipx run "cibuildwheel>=4,<5"
        env:
          CIBW_ENVIRONMENT_MACOS: >-
            CPPFLAGS="-I$OPENMP/include" LDFLAGS="-L$OPENMP/lib -Wl,-rpath,$OPENMP/lib"
          CIBW_ENVIRONMENT_WINDOWS: >-
            CPPFLAGS="-I$OPENMP/Library/include" LDFLAGS="-L$OPENMP/Library/lib"
          CIBW_REPAIR_WHEEL_COMMAND_WINDOWS: >-
            delvewheel repair --add-path "%OPENMP%/Library/bin" --wheel-dir {dest_dir} {wheel}
          CIBW_TEST_EXTRAS_WINDOWS: cc
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: wheelhouse/*.whl
