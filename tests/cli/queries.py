"""Several queries in one run of the program, and those that the tests of Perfetto and ftrace share."""

SLICES = "select name, ts, dur, depth, tid, pid from thread_slice order by ts, depth"
ASYNC = "select name, ts, dur, pid from process_slice order by ts, name"
COUNTERS = "select name, ts, value from counter join counter_track t on t.id = track_id order by name, ts"
CPU_COUNTERS = "select name, cpu, ts, value from counter join cpu_counter_track t on t.id = track_id order by ts"
THREADS = """select tid, t.name, pid, p.name as process from thread t left join process p using (upid)
             where tid > 0 order by tid, utid"""
SCHED = """select ts, dur, cpu, tid, end_state, priority from sched join thread using (utid)
           where tid > 0 order by ts, cpu"""
LOSSES = "select ts, dur, cpu, records from loss order by ts, cpu"
FINDINGS = "select code, count from finding order by code"


def arguments(table):
    return f"select key, display_value from {table} join args using (arg_set_id) order by key"


def ask(assay, trace, *queries, options=()):
    """The rows of each query."""
    report = assay.json("query", trace, ";".join(queries), *options)
    keys = [*(f"rows_{number}" for number in range(1, len(queries))), "rows"]
    return [[tuple(row.values()) for row in report[key]] for key in keys]
