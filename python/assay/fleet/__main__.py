"""The command assay-fleet."""

import argparse
import signal
import sys

from assay import Error, Filters, Fleet, FleetResult, _core

EXAMPLES = """examples:
  assay-fleet summary runs/
  assay-fleet outliers 'job/rank-*.json.gz'
  assay-fleet check nightly/ --budgets budgets.toml
  assay-fleet query 's3://traces/*.pftrace' 'select count(*) from slice' --scheduler tcp://head:8786 -o all.parquet
"""
TEXT_ROWS = 200


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "assay-fleet",
        description="Asks one question of many traces, and gives one table.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.add_argument("traces", nargs="+", metavar="TRACE", help="Files, folders of them, globs or fsspec URLs")
        command.add_argument("--workers", type=int, metavar="N", help="Local processes; one for each core by default")
        command.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers")
        command.add_argument("--format", choices=["text", "json", "csv", "markdown"], default="text", type=str.lower)
        command.add_argument("-o", "--output", metavar="FILE", help="Write to a file; .parquet gives Parquet")
        return command

    add("summary", "A row for each trace, with its verdict")
    add("query", "The rows of a query on each trace").add_argument("sql", metavar="SQL")
    check = add("check", "Is every trace within its budgets? Sets the exit status")
    check.add_argument("--budgets", required=True, metavar="FILE")
    check.add_argument("--allow", action="append", default=[], metavar="CODE", help="Excuse these findings")
    for command in (add("top", "The heaviest names of each"), add("outliers", "Which trace differs, and in what")):
        for flag in ("--process", "--thread", "--name"):
            command.add_argument(flag, action="append", default=[], metavar="GLOB")
    return parser


def ask(fleet: Fleet, arguments: argparse.Namespace) -> FleetResult:
    if arguments.command == "summary":
        return fleet.summary()
    if arguments.command == "query":
        return fleet.query(arguments.sql)
    if arguments.command == "check":
        return fleet.check(arguments.budgets, allow=[code for codes in arguments.allow for code in codes.split(",")])
    filters: Filters = {"process": arguments.process, "thread": arguments.thread, "name": arguments.name}
    return fleet.top(**filters) if arguments.command == "top" else fleet.outliers(**filters)


def deliver(result: FleetResult, output: str | None, form: str) -> None:
    if output and output.lower().endswith(".parquet"):
        return result.to_parquet(output)
    report = result.report(TEXT_ROWS if form == "text" and not output else None)._report
    text = report.text(0) if form == "text" else getattr(report, form)()
    if output:
        _core.write_file(output, text)
    else:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        sys.stdout.write(text)


def run(arguments: argparse.Namespace) -> int:
    fleet = Fleet(arguments.traces, workers=arguments.workers, scheduler=arguments.scheduler)
    if arguments.output:
        for trace in fleet.traces:
            _core.refuse_to_replace(trace, arguments.output)
    result = ask(fleet, arguments)
    deliver(result, arguments.output, arguments.format)
    for caveat in result.caveats:
        print("note:", _core.printable(caveat), file=sys.stderr)
    if arguments.command == "check" or not result.verdicts:
        return {"pass": 0, "fail": 1}.get(result.verdict or "", 3)
    return 0


def main() -> int:
    try:
        return run(make_parser().parse_args())
    except (Error, ImportError, OSError, ValueError) as error:
        print("assay-fleet:", _core.printable(str(error)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
