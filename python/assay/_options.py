"""Keyword arguments that many calls share, and how they become the engine's options."""

import enum
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from assay import _core

Path: TypeAlias = str | os.PathLike[str]
Time: TypeAlias = int | str
Patterns: TypeAlias = str | int | Iterable[str | int]
Weight: TypeAlias = Literal["period", "count"]
Choice = TypeVar("Choice", bound=enum.Enum)


class Filters(TypedDict, total=False):
    """Which part of a trace to use. A time is an offset from its start, such as "1.5s", or a timestamp in ns."""

    start: Time
    until: Time
    process: Patterns
    thread: Patterns
    name: Patterns
    tracks: Literal["auto", "threads", "async", "all"]
    samples: bool
    event: str


class LoadOptions(TypedDict, total=False):
    """How to read a trace. `details=False` loads faster, without what SQL, tables, draws and `convert` need."""

    threads: int
    details: bool
    inline: bool
    symfs: Path
    kallsyms: Path
    frequency: int
    offsets: Mapping[str, Time]
    storage_options: Mapping[str, Any]


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(given) - set(known):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the shared ones are {', '.join(known)}")


def choose(choices: type[Choice], word: str) -> Choice:
    try:
        return choices[word.upper()]
    except KeyError:
        raise ValueError(f"{word!r} is none of {', '.join(choices.__members__).lower()}") from None


def patterns(given: Patterns) -> list[str]:
    return [str(each) for each in ([given] if isinstance(given, str | int) else given)]


def moment(time: Time | None) -> _core.Moment | None:
    return None if time is None else _core.Moment.parse(str(time))


def length(time: Time | None) -> int | None:
    if time is None:
        return None
    if (nanoseconds := _core.Moment.parse(str(time)).ns) <= 0:
        raise ValueError(f"a length of time must be above 0, not {time!r}")
    return nanoseconds


def most(limit: int | None) -> int:
    """The engine takes 0 for no limit."""
    if limit is not None and limit < 0:
        raise ValueError(f"a limit cannot be {limit}")
    return limit or 0


def to_filter(filters: Filters) -> _core.Filter:
    refuse_unknown(filters, Filters.__annotations__)
    return _core.Filter(
        moment(filters.get("start")),
        moment(filters.get("until")),
        patterns(filters.get("process", ())),
        patterns(filters.get("thread", ())),
        patterns(filters.get("name", ())),
        choose(_core.Tracks, filters.get("tracks", "auto")),
        filters.get("samples", False),
        filters.get("event"),
    )


def to_load_options(options: LoadOptions) -> _core.LoadOptions:
    refuse_unknown(options, LoadOptions.__annotations__)
    load = _core.LoadOptions()
    load.threads = most(options.get("threads"))
    load.details = options.get("details", True)
    load.inlined_frames = options.get("inline", True)
    load.symfs = os.fspath(options.get("symfs", ""))
    load.kallsyms = os.fspath(options.get("kallsyms", ""))
    load.frequency_hz = options.get("frequency")
    for pattern, time in options.get("offsets", {}).items():
        load.add_offset(pattern, _core.Moment.parse(str(time)).ns)
    return load


def read_budgets(budgets: Path) -> tuple[str, str]:
    """The TOML and its name. Text with a line break is TOML itself, and anything else a path."""
    if isinstance(budgets, str) and "\n" in budgets:
        return budgets, "budgets"
    return _core.read_budget_text(os.fspath(budgets)), os.fspath(budgets)
