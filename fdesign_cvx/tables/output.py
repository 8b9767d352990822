"""Writing files: whole or not at all, and never over a user's work.

A file is replaced only if it is ours and untouched. To know that of a CSV file, which has no room for a remark, as of
any other, each file is stamped: the last digits of its modification time are a checksum of its bytes. Saving the file
changes both. Where the stamp is lost, as in a copy, the file counts as the user's, which is the safe mistake. The
content alone would not do: a blank run sheet whose settings were edited looks just like one of ours.
"""

import hashlib
import os
import stat
import time
from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, argument
from ..labels import show
from .formats import File

TICK_NS = 100  # the finest time that Windows keeps
STAMP_NS = 100_000_000  # a million stamps, which move a file's time by under a tenth of a second


def write_bytes(path: File, data: bytes, *, overwrite: bool = False) -> None:
    """Write a file in one step, so that a failure leaves the old one. A file that is replaced keeps its mode.

    Unless ``overwrite`` is set, only our own untouched output is replaced; any other file is an `InputError`.
    """
    require_replaceable(path, overwrite=overwrite)
    target = destination(path)
    draft = target.with_name(f".fdesign-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                _copy_access(target, draft)  # before there is anything to read
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _stamp(draft, data)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def require_replaceable(path: File, *, overwrite: bool = False) -> None:
    """Raise the error that `write_bytes` would raise for this name, so that it can come before the work."""
    target = destination(path)
    try:
        if not target.parent.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(f"{path} must be a file in a folder that exists.")
        if not os.access(target.parent, os.W_OK):
            raise InputError(f"{path} cannot be written: its folder is read-only.")
        if overwrite or not target.exists():
            return
        if not target.stat().st_mode & stat.S_IWUSR:
            reason = "is read-only"
        elif target.stat().st_size and not _is_stamped(target):
            reason = "exists, and is not as fdesign wrote it: what it holds would be lost"
        else:
            return
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    raise InputError(f"{path} {reason}. Choose another name, or give {argument('overwrite', True)} to replace it.")


def destination(path: File) -> Path:
    """Return the file that a write would replace. Checks must look there: ``absent/../a.csv`` does not "exist"."""
    return Path(os.path.realpath(path))


def _checksum_ns(digest: bytes) -> int:
    return int.from_bytes(digest) * TICK_NS % STAMP_NS


def _stamp(path: Path, data: bytes) -> None:
    now = time.time_ns()
    stamped = now - (now - _checksum_ns(hashlib.sha256(data).digest())) % STAMP_NS
    with suppress(OSError):  # some network drives do not let a time be set
        os.utime(path, ns=(now, stamped))


def _is_stamped(path: Path) -> bool:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    return path.stat().st_mtime_ns % STAMP_NS == _checksum_ns(digest)


def _copy_access(old: Path, new: Path) -> None:
    """Give a new file the group and the mode of the one that it replaces, as far as the system allows."""
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
    with suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))


def plain(value: Any) -> Any:
    """Return nested arrays and containers in JSON's own types, with None for what is not finite."""
    if isinstance(value, np.ndarray):
        finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if finite else [plain(part) for part in value]
    if isinstance(value, dict):
        return {show(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(part) for part in value]
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value
