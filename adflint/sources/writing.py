"""Writes a file so that a fault half-way leaves the old one whole."""

import os
import shutil
from contextlib import suppress

from adflint.model.documents import UsageError


def write_file(path: str, content: bytes) -> None:
    """Keeps the file's mode, and writes through a link."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe, such as /dev/stdout, cannot be replaced.
            with open(path, "wb") as stream:
                stream.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror or error}") from None


def _replace(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = os.path.join(os.path.dirname(path), f".adflint-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if os.path.exists(path):
                shutil.copymode(path, temporary)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


def write_text(path: str, text: str) -> None:
    write_file(path, f"{text}\n".encode(errors="backslashreplace"))
