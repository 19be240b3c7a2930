"""Builds the measuring program, and takes one row's figures by that row's method."""
import functools
import os
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Callable

from rows import BACK_ENDS, RELEASE, Figures, Row

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BENCH_BUILD", BENCH.parent / "build-bench")).resolve()
COMPILER = os.environ.get("CXX", "c++")
DIVISORS = {"ns": 1, "µs": 1e3, "ms": 1e6, "B": 1, "KiB": 1024}


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def program(bits: int) -> Path:
    folder = BUILD / str(bits)
    if not (folder / "build.ninja").exists():
        output_of("cmake", "-S", BENCH, "-B", folder, "-G", "Ninja", f"-DCMAKE_CXX_FLAGS=-m{bits}")
    subprocess.run(["cmake", "--build", str(folder)], check=True, stdout=sys.stderr)
    return folder / "measure"


def measure(row: Row, mode: str, size: int, contender: str = "", tool: tuple[str, ...] = ()) -> Figures:
    lines = output_of(*tool, program(row.bits), mode, row.workload, size, *([contender] if contender else []))
    return {name: float(figure) for name, figure in (line.split("\t") for line in lines.splitlines())}


def instructions(row: Row, size: int, contender: str, profile: Path) -> float:
    """For one unit of the row. Leaves callgrind's profile in that file."""
    tool = ("valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no", f"--callgrind-out-file={profile}")
    units = measure(row, "count", size, contender, tool)
    total = re.search(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
    if not total or contender not in units:
        raise RuntimeError(f"{contender} does not take part in {row.name}")
    return int(total[1]) / units[contender]


def time_or_memory(row: Row) -> Figures:
    return {name: figure / DIVISORS[row.unit] for name, figure in measure(row, row.method, row.size).items()}


def time_against_making(row: Row) -> Figures:
    """As a multiple of the time in which the interpreter makes the same game."""
    making = measure(replace(row, workload="make_game"), "time", row.size)["Interpreter"]
    return {name: figure / making for name, figure in measure(row, "time", row.size).items()}


def time_with_debug(row: Row) -> Figures:
    """As a multiple of the interpreter's usual time."""
    times = measure(row, "debug", row.size)
    return {name: times[name] / times["Usual"] for name in BACK_ENDS}


def growth_of_instructions(row: Row) -> Figures:
    program(row.bits)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = {(name, size): pool.submit(instructions, row, size, name, Path(folder) / f"{name}{size}")
                  for size in (row.size * 10, row.size) for name in BACK_ENDS}
        return {name: counts[name, row.size * 10].result() / counts[name, row.size].result() for name in BACK_ENDS}


def growth_of_memory(row: Row) -> Figures:
    # Containers double, so one size alone gives 8 or 16. These four are spread over one doubling.
    sizes = [round(row.size * 2 ** (step / 4)) for step in range(4)]
    small, large = ([measure(row, "memory", size * factor) for size in sizes] for factor in (1, 10))
    return {name: sum(peaks[name] for peaks in large) / sum(peaks[name] for peaks in small) for name in BACK_ENDS}


def compile_seconds(name: str, headers: Path = BENCH.parent) -> float:
    """The compiler's processor time for a file of build_cost/, with the ScriptEngine.h of that folder."""
    BUILD.mkdir(parents=True, exist_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(COMPILER, "-std=c++17", "-O2", "-DSCRIPTENGINE_JIT", "-DASMJIT_STATIC", "-I", headers, "-c",
              BENCH / "build_cost" / f"{name}.cpp", "-o", BUILD / f"{name}.o")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compile_time(row: Row) -> Figures:
    """The least of ten tries, which take turns with those of the baseline."""
    tries = [(compile_seconds("baseline"), compile_seconds(row.workload)) for _ in range(10)]
    return {"C++": min(baseline for baseline, _ in tries), "JIT": min(ours for _, ours in tries)}


@functools.cache
def times_against_release(name: str) -> Figures:
    """One try with each header, since a try takes many seconds. It leaves the object file of the present one."""
    released = BUILD / "released"
    released.mkdir(parents=True, exist_ok=True)
    (released / "ScriptEngine.h").write_text(output_of("git", "-C", BENCH, "show", f"{RELEASE}:ScriptEngine.h"))
    return {RELEASE: compile_seconds(name, released), "JIT": compile_seconds(name)}


def compile_time_against_release(row: Row) -> Figures:
    return times_against_release(row.workload)


def file_size(row: Row) -> Figures:
    times_against_release(row.workload)
    linked = BUILD / row.workload
    output_of(COMPILER, "-s", f"{linked}.o", "-lasmjit", "-o", linked)
    if output_of(linked) != "Hello, world!\n":
        raise RuntimeError(f"{linked} did not greet the world")
    return {"JIT": linked.stat().st_size / DIVISORS[row.unit]}


METHODS: dict[str, Callable[[Row], Figures]] = {
    "time": time_or_memory,
    "time against making": time_against_making,
    "time with debug": time_with_debug,
    "pause": time_or_memory,
    "memory": time_or_memory,
    "growth of instructions": growth_of_instructions,
    "growth of memory": growth_of_memory,
    "compile time": compile_time,
    "compile time against the release": compile_time_against_release,
    "file size": file_size,
}
