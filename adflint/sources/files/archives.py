"""Zip files, read in memory. A member's path is the archive's with the member's name after it."""

import os
import re
import zipfile
import zlib

from adflint.model.documents import Document, ReadError
from adflint.sources.files.json import MAX_VALUES
from adflint.sources.files.trees import Listing, Tree, error_in, is_json, read_limited

MAX_UNPACKED = 256 << 20
MAX_MEMBERS = 50_000
_MAX_PARTS = 64
_FAULTS = (OSError, EOFError, ValueError, RuntimeError, OverflowError, zipfile.BadZipFile, zlib.error)


class Archive(Tree):
    """Holds only the members that may be definitions. Raises `ReadError` if it cannot be opened."""

    fix_instead = "Studio, or the files that this archive was packed from"

    def __init__(self, file: str, path: str) -> None:
        self._file = file
        self._path = path
        self._values = 0
        try:
            self._zip = zipfile.ZipFile(file)
        except _FAULTS as error:
            cause = error.strerror if isinstance(error, OSError) else None
            raise ReadError(path, cause or "not a zip file, or a damaged one") from None
        self.members: dict[str, zipfile.ZipInfo] = {}
        self._listings: dict[str, Listing] = {}
        for member in sorted(self._zip.infolist(), key=lambda member: member.filename):
            # Older Windows tools separate names with backslashes.
            parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".", "..")]
            if 0 < len(parts) <= _MAX_PARTS and (is_json(parts[-1]) or parts[-1] in (".platform", ".schedules")):
                self._add(parts, member)

    def _add(self, parts: list[str], member: zipfile.ZipInfo) -> None:
        folder = self._file
        listing = self._listings.setdefault(folder, Listing([], []))
        for part in parts[:-1]:
            folder += os.sep + part
            if folder not in self._listings:
                listing.folders.append(part)
            listing = self._listings.setdefault(folder, Listing([], []))
        if (file := folder + os.sep + parts[-1]) not in self.members:
            listing.files.append(parts[-1])
        self.members[file] = member

    def close(self) -> None:
        self._zip.close()

    def require_limits(self) -> None:
        if len(self.members) > MAX_MEMBERS:
            raise ReadError(self._path, f"holds more than the limit of {MAX_MEMBERS:,} JSON files")
        if sum(member.file_size for member in self.members.values()) > MAX_UNPACKED:
            raise ReadError(self._path, f"its JSON unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB")

    def listing(self, folder: str) -> Listing:
        return self._listings.get(folder, Listing([], []))

    def content(self, file: str) -> bytes:
        member = self.members[file]
        document = Document(self._path, "", member=member.filename)
        if member.flag_bits & 1:
            raise error_in(document, "protected by a password. Unpack the archive first")
        # The other methods cannot be stopped at a given size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise error_in(document, "packed by a method other than Deflate. Unpack the archive first")
        try:
            with self._zip.open(member) as stream:
                content = read_limited(stream)
        except _FAULTS:
            raise error_in(document, "the packed data is damaged") from None
        self._values += sum(map(content.count, b",[{"))
        if self._values > 2 * MAX_VALUES:
            raise error_in(document, f"the archive holds more than the limit of {2 * MAX_VALUES:,} values")
        return content

    def address(self, file: str) -> tuple[str, str]:
        return self._path, self.members[file].filename

    def is_top(self, folder: str) -> bool:
        return len(folder) <= len(self._file)
