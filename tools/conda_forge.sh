#!/usr/bin/env bash
# Installs packages from conda-forge into a folder, unless it has them already.
#
#   tools/conda_forge.sh FOLDER [options of micromamba] PACKAGE...
set -euo pipefail
folder=$(realpath -m "$1")
shift
grep -sqxF -- "$*" "$folder/installed" && exit
if ! command -v micromamba >/dev/null; then
    echo "$0: micromamba is missing, and must fetch $* from conda-forge. See docs/install.md" >&2
    exit 1
fi
# --quiet would hide its errors too.
micromamba create --yes --log-level error --no-pyc --override-channels --channel conda-forge \
    --prefix "$folder" "$@" >/dev/null
echo "$*" >"$folder/installed"
