"""Short ways to write events. Times are microseconds, as in the format."""


def event(ph, name, ts, **fields):
    """A field that is None is left out."""
    whole = {"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": 1} | fields
    return {key: value for key, value in whole.items() if value is not None}


def span(name, ts, dur, **fields):
    return event("X", name, ts, dur=dur, **fields)


def meta(kind, pid=1, tid=1, **args):
    return event("M", kind, None, pid=pid, tid=tid, args=args)
