"""The one way in which files are written: whole, or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from .host_os import expand_home, replace

SEPARATORS = (os.sep, "/")
FileName = str | os.PathLike[str]


def as_path(name: FileName) -> Path:
    """Makes a Path, with ~ expanded.

    Path.expanduser would refuse "~draft.npz", as there is no such user.
    """
    return Path(expand_home(os.fsdecode(name)))


def as_file(name: FileName) -> Path:
    """Makes a Path for a file, and refuses a name that ends with a slash.

    A Path would drop the slash that makes "results/" the name of a folder.
    """
    if (text := os.fsdecode(name)).endswith(SEPARATORS):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), text)
    return as_path(name)


def write_text(name: FileName, text: str) -> None:
    """Replaces a file with the text, or just writes to a pipe or a terminal."""
    path, contents = as_file(name), text.encode()
    if path.exists() and not path.is_file():
        path.write_bytes(contents)
    else:
        check_replaceable(path)
        write_whole(path, lambda file: file.write(contents))


def check_replaceable(path: Path) -> None:
    """Refuses a target that is not a writable regular file, which renaming would not notice."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot save to {str(path)!r}: it is not a regular file")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def write_whole(path: Path, write: Callable[[BinaryIO], object], is_durable: bool = True) -> None:
    """Writes a draft beside the file, and renames it into place.

    Through a link, it replaces the linked file. A durable file outlasts a power cut once this
    returns.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".hpdev-{os.urandom(16).hex()}.part"
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            write(file)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        replace(draft, target)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    if is_durable:
        _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Flushes a folder's entries to disk, where the file system can do that."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
