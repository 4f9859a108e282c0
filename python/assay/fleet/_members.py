"""Which traces a fleet has."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from assay._options import Path
from assay._sources import is_url

STORED_TABLE = "slice.parquet"  # A job may have a manifest.json of its own.


class Member(NamedTuple):
    name: str  # As the user would write it.
    location: str  # The same from any working folder.


def in_natural_order(paths: Iterable[str]) -> list[str]:
    """So that rank 2 comes before rank 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))


def matches(filesystem: Any, path: str) -> list[str]:
    """Empty if the path is itself one trace, or names nothing."""
    if not filesystem.exists(path):
        return list(filesystem.glob(path))
    if not filesystem.isdir(path) or filesystem.exists(posixpath.join(path, STORED_TABLE)):
        return []
    entries = (entry.rstrip("/") for entry in filesystem.ls(path, detail=False))
    return [entry for entry in entries if not posixpath.basename(entry).startswith(".")]


def find_members(sources: Iterable[Path], storage_options: Mapping[str, Any]) -> Iterator[Member]:
    import fsspec

    for source in (os.fspath(each) for each in sources):
        if is_url(source):
            filesystem, path = fsspec.core.url_to_fs(source, **storage_options)
            first, chained, rest = source.partition("::")
            # A URL may hold a host or a user that the file system's own paths leave out.
            prefix = first[: first.rindex(path)] if path and path in first else None
            found = in_natural_order(matches(filesystem, path))
            urls = [filesystem.unstrip_protocol(each) if prefix is None else prefix + each for each in found]
            yield from (Member(url + chained + rest, url + chained + rest) for url in urls or [first])
        else:
            path = os.path.abspath(source)
            for each in in_natural_order(matches(fsspec.filesystem("file"), path)) or [path]:
                yield Member(source if each == path else each if os.path.isabs(source) else os.path.relpath(each), each)
