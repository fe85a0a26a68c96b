"""Writes a file whole or not at all, and never over source code."""

from __future__ import annotations

import contextlib
import os
import sys

from tilelab.errors import BadFd

_SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".pyw", ".pyx", ".ipynb", ".sh"),
    *(".c", ".cc", ".cce", ".cpp", ".cu", ".h", ".hpp", ".asc"),
)


def replace_file(path: str | os.PathLike[str], text: str) -> None:
    """Permissions and symbolic links are kept."""
    target = destination(path)
    content = text.encode("utf-8", "surrogateescape")
    staged = os.path.join(os.path.dirname(target), f".tilelab-{os.urandom(8).hex()}")
    try:
        with open(staged, "xb") as file:
            with contextlib.suppress(OSError):  # It may be new, or its owner not ours to give.
                old = os.stat(target)
                os.fchmod(file.fileno(), old.st_mode & 0o777)
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(staged, target)
    except OSError as error:
        raise BadFd(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(staged)


def destination(path: str | os.PathLike[str]) -> str:
    """The real path of a file that may be replaced. Refuses any other."""
    target = os.path.realpath(path)
    folder, exists = os.path.dirname(target), os.path.exists(path) or os.path.lexists(target)
    if (exists and not os.path.isfile(target)) or os.fspath(path).endswith(os.sep):
        cause = "it is no regular file"
    elif not os.path.isdir(folder):
        cause = "its folder does not exist"
    elif not os.access(folder, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        cause = "permission denied"
    elif exists and _is_source(target):
        cause = "that would replace a source file"
    else:
        return target
    raise BadFd(f"cannot write {os.fspath(path)}: {cause}")


def is_named_as_source(path: str) -> bool:
    return path.lower().endswith(_SOURCE_SUFFIXES)


def first_bytes(path: str) -> bytes:
    """Enough of a file to tell its kind. Nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(1024)
    except OSError:
        return b""


def _is_source(target: str) -> bool:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return (
        is_named_as_source(target)
        or first_bytes(target).startswith(b"#!")
        or (script is not None and os.path.realpath(script) == target)
    )
