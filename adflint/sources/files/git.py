"""What git knows: where a repository's root is, what it ignores and tracks, and its earlier revisions."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from adflint.model.documents import ReadError, UsageError
from adflint.sources.files.trees import read_bytes

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Definitions, archives, notebooks, SQL and stage files. All in a revision is tracked, so no ignore file applies.
_READ = (".json", ".platform", ".zip", ".py", ".ipynb", ".sql", ".csv", ".schedules")
# Of the others, a diff says only that they changed.
ENDINGS = (*_READ, ".pq", ".kql", ".scala", ".r", ".bicep", ".tf")


def repository_root(path: str) -> str | None:
    """`path` is absolute."""
    if os.path.exists(os.path.join(path, ".git")):
        return path
    parent = os.path.dirname(path)
    return None if parent == path else repository_root(parent)


def repository_path(path: str) -> str:
    """The path as code hosts want it: from the repository's root, links resolved. Outside one, from here."""
    real = os.path.realpath(path)
    try:
        real = os.path.relpath(real, repository_root(os.path.dirname(real)) or os.path.realpath("."))
    except ValueError:
        # It is on another drive.
        return real.replace(os.sep, "/")
    return real.replace(os.sep, "/")


class Ignores(NamedTuple):
    """The patterns in force in one folder, each set with the folder that it counts from, innermost first.

    Git never ignores a file that it tracks, and Studio commits files whatever .gitignore says. So `tracked`, which asks
    git about the files under `root`, overrules the patterns. `within_ignored` is true inside an ignored folder.
    """

    specs: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    root: str = ""
    tracked: Callable[[], Collection[str] | None] = tuple
    within_ignored: bool = False

    @staticmethod
    def above(folder: str) -> Ignores:
        """What the folders above say. A folder that was asked for by name is read even if they ignore it."""
        ignores, root = Ignores(), repository_root(folder)
        if root is None or root == folder:
            return ignores
        for name in os.path.relpath(folder, root).split(os.sep):
            ignores, root = ignores.inside(root), os.path.join(root, name)
        return ignores._replace(specs=()) if ignores._matches(folder + "/") else ignores

    def inside(self, folder: str) -> Ignores:
        """With the folder's own patterns."""
        ignores, git = self, os.path.join(folder, ".git")
        if os.path.exists(git):
            # In a worktree or a submodule, .git is a file that names the real folder.
            git = os.path.join(folder, os.fsdecode(_content(git)).removeprefix("gitdir:").strip() or ".git")
            ignores = Ignores((), folder, cache(partial(_tracked, folder, git)))
            ignores = ignores._with(folder, os.path.join(git, "info", "exclude"))
        return ignores._with(folder, os.path.join(folder, ".gitignore"))

    def entering(self, folder: str) -> Ignores | None:
        """None if there is nothing to read in the folder."""
        if not self._matches(folder + "/"):
            return self
        return (
            self._replace(within_ignored=True) if self._is_tracked(folder + "/") or self._is_tracked(folder) else None
        )

    def hides(self, file: str) -> bool:
        return self._matches(file) and not self._is_tracked(file)

    def _is_tracked(self, path: str) -> bool:
        """Where git cannot say, reading too much is safer than passing over a pipeline."""
        paths = self.tracked()
        return paths is None or _relative(path, self.root) in paths

    def _matches(self, path: str) -> bool:
        if self.within_ignored:
            return True
        for base, spec in self.specs:
            if (verdict := spec.check_file(_relative(path, base)).include) is not None:
                return verdict
        return False

    def _with(self, base: str, file: str) -> Ignores:
        lines = _content(file).decode("utf-8-sig", "replace").splitlines()
        if not (lines := [line for line in lines if line.strip() and not line.startswith("#")]):
            return self
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in lines:
            # Git passes over a pattern that it cannot read.
            with suppress(ValueError, re.error):
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        return self._replace(specs=((base, GitIgnoreSpec(patterns)), *self.specs))


def _relative(path: str, base: str) -> str:
    return path[len(base) :].replace(os.sep, "/").lstrip("/")


def _content(file: str) -> bytes:
    with suppress(ReadError):
        return read_bytes(file, file) if os.path.isfile(file) else b""
    return b""


def _tracked(root: str, git: str) -> Collection[str] | None:

    return tracked_paths(root) if os.path.exists(os.path.join(git, "index")) else ()


@contextmanager
def checked_out(revision: str, path: str) -> Iterator[tuple[str, str]]:
    """Gives the root of a copy of the repository at that revision, and what `path` is there. It may not exist."""
    from tempfile import TemporaryDirectory

    real = os.path.realpath(path)
    root = repository_root(real)
    if root is None:
        raise UsageError(f"{path} is not in a git repository.")
    tree = (
        _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}", revision=revision)
        .decode()
        .strip()
    )
    files = {}
    for entry in _git(root, "ls-tree", "-r", "-z", tree).split(b"\0")[:-1]:
        about, _, name = entry.partition(b"\t")
        mode, _, blob = about.split()
        parts = os.fsdecode(name).split("/")
        # Links and submodules are left out, and so is any name that would lead out of the folder.
        if mode.startswith(b"100") and parts[-1].lower().endswith(ENDINGS) and not {"..", ".git", ""} & set(parts):
            files[os.path.join(*parts)] = blob
    contents = _git(root, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob in files.values()))
    with TemporaryDirectory(prefix="adflint-") as temporary:
        folder = Path(temporary).resolve()
        (folder / ".git").mkdir()
        at = 0
        for file in files:
            start = contents.index(b"\n", at) + 1
            size = int(contents[at:start].split()[2])
            at = start + size + 1
            if (target := (folder / file).resolve()).is_relative_to(folder):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(contents[start : start + size])
        yield str(folder), os.path.normpath(folder / os.path.relpath(real, root))


def checked_out_commit(path: str) -> str | None:
    """The commit that is checked out, if it has this absolute path in it. The files may have been edited since."""
    if root := repository_root(path):
        with suppress(UsageError):
            return _git(root, "rev-parse", "HEAD", f"HEAD:{_relative(path, root)}").split()[0].decode()
    return None


def tracked_paths(root: str) -> set[str] | None:
    """The files that git tracks and their folders, each of those with a closing slash. None if git cannot say."""
    try:
        listed = _git(root, "ls-files", "-z", "--cached")
    except UsageError:
        return None
    paths = set(os.fsdecode(listed).split("\0"))
    folders = {path.rpartition("/")[0] for path in paths}
    return paths | {f"{path[:at]}/" for path in folders for at, mark in enumerate(f"{path}/") if mark == "/"}


def _git(root: str, *args: str, stdin: bytes = b"", revision: str = "") -> bytes:
    import subprocess

    # In a partial clone git would fetch what is missing, and adflint never uses the network.
    environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    # A hook's variables would lead to another repository's index. A file system monitor is a program of the
    # repository's choosing, and must not be run.
    environment = {key: value for key, value in environment.items() if key not in ("GIT_INDEX_FILE", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", root, "--git-dir=.git", "-c", "core.fsmonitor=false", *args],
            input=stdin,
            capture_output=True,
            env=environment,
        )
    except OSError as error:
        raise UsageError(f"git could not be run: {error.strerror}") from None
    if done.returncode or (stdin and b" missing\n" in done.stdout[:100]):
        cause = done.stderr.decode(errors="replace").strip()
        unknown = f'git does not know the revision "{revision}"; in a shallow clone, fetch it first ({cause}).'
        raise UsageError(unknown if revision else f"git could not read the revision: {cause or 'objects are missing'}")
    return done.stdout
