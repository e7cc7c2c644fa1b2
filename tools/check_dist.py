"""The sdist and the wheel in dist/ hold what they should, and nothing else."""

import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

BUILD_FILES = {"MANIFEST.in", "README.md", "pyproject.toml", "setup.py"}
NEWEST_GLIBC = 28  # 2.28, that of RHEL 8


def sources(*folders: str) -> set[str]:
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if path.suffix not in (".pyc", ".so")}


def compare(archive: Path, held: set[str], wanted: set[str]) -> None:
    if held != wanted:
        sys.exit(f"{archive} lacks {sorted(wanted - held)}, and has {sorted(held - wanted)} extra")
    print(f"{archive}: {len(held)} files, {archive.stat().st_size // 1024} KB")


def check_sdist() -> None:
    (sdist,) = Path("dist").glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {member.name.partition("/")[2] for member in archive if member.isfile()}
    held = {name for name in names if ".egg-info/" not in name} - {"PKG-INFO", "setup.cfg"}
    compare(sdist, held, BUILD_FILES | sources("hpdev", "csrc", "kernels"))


def check_glibc(wheel: Path) -> None:
    """auditwheel reads the symbols of the core, and of the OpenMP library beside it."""
    command = [sys.executable, "-m", "auditwheel", "show", wheel]
    verdict = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.search(r'platform\s+tag:\s+"(manylinux_2_(\d+)_\w+)"', verdict)
    if not found or found[1] not in wheel.name or int(found[2]) > NEWEST_GLIBC:
        sys.exit(f"{wheel} does not suit glibc 2.{NEWEST_GLIBC}, or its own tag:\n{verdict}")
    print(f"auditwheel confirms {found[1]}")


def check_wheel() -> None:
    (wheel,) = Path("dist").glob("*.whl")
    if "-cp311-abi3-manylinux" not in wheel.name:
        sys.exit(f"{wheel} is not tagged for the stable ABI and for manylinux")
    with zipfile.ZipFile(wheel) as archive:
        names = {member.filename for member in archive.filelist if not member.is_dir()}
    runtime = {name for name in names if name.startswith("hpdev.libs/lib") and "omp" in name}
    if not runtime:
        sys.exit(f"{wheel} has no OpenMP library, which a machine without a compiler lacks too")
    held = {name for name in names - runtime if ".dist-info/" not in name}
    compare(wheel, held, sources("hpdev") | {"hpdev/_core.abi3.so"})
    check_glibc(wheel)


if __name__ == "__main__":
    check_sdist()
    check_wheel()
