"""Copies the licence of LLVM's OpenMP library into a folder, for a wheel that carries the library.

The arguments are a conda environment that has llvm-openmp, and the folder.
"""

import json
import shutil
import sys
from pathlib import Path

environment, folder = map(Path, sys.argv[1:])
(record,) = environment.glob("conda-meta/llvm-openmp-*.json")
package = Path(json.loads(record.read_text())["extracted_package_dir"])
shutil.copy(next(package.glob("info/licenses/**/LICENSE.TXT")), folder / "LICENSE.libomp")
