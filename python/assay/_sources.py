"""Inputs that are not local files."""

import contextlib
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from assay._options import Path


def is_url(path: Path) -> bool:
    return isinstance(path, str) and re.match(r"(\w[\w+]*::)*\w[\w+]*://", path) is not None


@contextlib.contextmanager
def local_path(path: Path, storage_options: Mapping[str, Any]) -> Iterator[str]:
    """The engine reads files at random and side by side, so what fsspec serves is copied for as long as it loads."""
    if not is_url(path):
        os.stat(path)  # For Python's own FileNotFoundError.
        yield os.fspath(path)
        return
    import fsspec

    filesystem, inner = fsspec.core.url_to_fs(path, **storage_options)
    if getattr(filesystem, "local_file", False):
        yield inner
        return
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        name = posixpath.basename(inner.rstrip("/").partition("?")[0])
        copy = os.path.join(folder, name if name.strip(".") else "trace")
        if filesystem.info(inner)["type"] == "directory":
            filesystem.get(inner, copy, recursive=True)
        else:
            filesystem.get_file(inner, copy)
        yield copy
