"""Measures ScriptEngine against its peers, and says of each target whether it is met.

It builds in $BENCH_BUILD, or else in build-bench/.
"""
import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from measuring import BUILD, COMPILER, METHODS, instructions, measure, output_of
from rows import BACK_ENDS, MEAN_TARGETS, PEERS, ROWS, TEN_PROGRAMS, Figures, Row, mean_ratio, show, verdict

CONTENDERS = PEERS + BACK_ENDS


def print_line(name: str, unit: str, figures: list[str], verdicts: list[str]) -> None:
    cells = [f"{name:<30}{unit:<4}", *(f"{figure:>{max(8, len(title) + 1)}}" for figure, title in
                                       zip(figures, CONTENDERS)), *(f"  {text:<28}" for text in verdicts)]
    print("".join(cells).rstrip(), flush=True)


def describe_machine() -> str:
    cpus = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{cpus[0]}, {len(cpus)} cores; {output_of(COMPILER, '--version').splitlines()[0]}"


def run_rows(rows: list[Row], json_path: Path | None) -> int:
    results: dict[str, Figures] = {}
    met: list[bool] = []
    for row in rows:
        try:
            figures = METHODS[row.method](row)
            ratios = {name: target.ratio(name, figures) for name, target in row.targets().items()}
        except (subprocess.CalledProcessError, RuntimeError, KeyError) as error:
            print(f"{row.name}: could not be measured: {error!r}", flush=True)
            continue
        if not results:
            print_line("", "", CONTENDERS, BACK_ENDS)
        results[row.name] = figures
        met += [ratios[name] <= target.limit for name, target in row.targets().items()]
        print_line(row.name, row.unit, [show(figures.get(name)) for name in CONTENDERS],
                   [verdict(target, ratios[name]) for name, target in row.targets().items()])
    if all(row.name in results for row in TEN_PROGRAMS):
        for name, target in MEAN_TARGETS:
            ratio = mean_ratio(name, target, results)
            met.append(ratio <= target.limit)
            print(f"geometric mean of the ten programs, {name}: {verdict(target, ratio)}")
    print(f"{sum(met)} of {len(met)} targets met; {len(results)} of {len(rows)} rows measured")
    if json_path:
        json_path.write_text(json.dumps({"machine": describe_machine(), "rows": results}, indent=2) + "\n")
    return 0 if len(results) == len(rows) else 1


def profile_with_callgrind(row: Row, contender: str) -> None:
    path = BUILD / "callgrind.out"
    count = instructions(row, row.size, contender, path)
    print("\n".join(output_of("callgrind_annotate", "--auto=no", path).splitlines()[:60]))
    print(f"{row.name}, {contender}: {show(count)} instructions a unit; the profile is {path}")


def profile_with_perf(row: Row, contender: str) -> None:
    path = BUILD / "perf.data"
    measure(row, "time", row.size, contender, ("perf", "record", "--quiet", "-o", str(path)))
    print(output_of("perf", "report", "--stdio", "--percent-limit", "0.5", "-i", path))
    print(f"the profile is {path}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run.sh", description=__doc__, epilog="rows: " + " ".join(ROWS))
    parser.add_argument("filters", nargs="*", metavar="ROW", help="a row's name, or a regular expression for several")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures there, for publish.py")
    parser.add_argument("--callgrind", choices=CONTENDERS, help="count one contender's instructions")
    parser.add_argument("--perf", choices=CONTENDERS, help="sample one contender")
    options = parser.parse_args()
    rows: list[Row] = []
    for text in options.filters or [""]:
        try:
            matches = [ROWS[text]] if text in ROWS else [row for row in ROWS.values() if re.search(text, row.name)]
        except re.error as error:
            parser.error(f"'{text}' is not a regular expression: {error}")
        if not matches:
            parser.error(f"no row matches '{text}'")
        rows += [row for row in matches if row not in rows]
    if not options.callgrind and not options.perf:
        return run_rows(rows, options.json)
    for row in rows:
        if options.callgrind:
            profile_with_callgrind(row, options.callgrind)
        if options.perf:
            profile_with_perf(row, options.perf)
    return 0


if __name__ == "__main__":
    sys.exit(main())
