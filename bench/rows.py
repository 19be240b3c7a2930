"""The rows of the benchmark: what each measures, and what each back end must reach."""
import statistics
from dataclasses import dataclass
from typing import Optional

RELEASE = "de06712"  # The released commit that build costs are compared with.
PEERS = ["C++", "LuaJIT", "-joff", "Lua", RELEASE]  # The third is LuaJIT with its JIT off.
BACK_ENDS = ["JIT", "Interpreter"]
Figures = dict[str, float]  # By contender.


@dataclass(frozen=True)
class Target:
    """At most `limit` times a peer's figure or, without a peer, at most `limit`."""
    limit: float
    peer: Optional[str] = None

    def ratio(self, back_end: str, figures: Figures) -> float:
        return figures[back_end] / (figures[self.peer] if self.peer else 1)

    def __str__(self) -> str:
        return f"{self.limit:g}× {self.peer}" if self.peer else f"{self.limit:g}"


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    unit: str
    workload: str  # As workloads.cpp names it.
    size: int
    jit: Optional[Target]
    interpreter: Optional[Target]
    method: str = "time"  # One of METHODS in measuring.py.
    bits: int = 64

    def targets(self) -> dict[str, Target]:
        return {name: target for name, target in zip(BACK_ENDS, (self.jit, self.interpreter)) if target}


def cpp(limit: float) -> Target:
    return Target(limit, "C++")


def luajit(limit: float) -> Target:
    return Target(limit, "LuaJIT")


def lua(limit: float) -> Target:
    return Target(limit, "Lua")


def release(limit: float) -> Target:
    return Target(limit, RELEASE)


def stack(workload: str, title: str, limit: float) -> Row:
    return Row("stack-" + workload.replace("_", "-"), title, "ns", workload, 20000, lua(limit), lua(limit))


def growth(what: str, title: str) -> list[Row]:
    return [Row(f"growth-{what}-{measured}", f"{title}: {measured}", "×", "grow_" + what, size, Target(12), Target(12),
                "growth of " + measured) for measured, size in (("instructions", 2000), ("memory", 20000))]


def ordinary(workload: str, title: str, unit: str, size: int) -> Row:
    return Row("ten-" + workload.replace("_", "-"), title, unit, workload, size, luajit(1), Target(0.8, "-joff"))


TEN_PROGRAMS = [
    ordinary("n_body", "Five bodies, per step", "ns", 3000),
    ordinary("mandelbrot", "Mandelbrot set, per point", "ns", 80),
    ordinary("spectral_norm", "Spectral norm, per element", "ns", 80),
    ordinary("fannkuch", "Fannkuch of 7", "µs", 7),
    ordinary("queens", "Eight queens", "µs", 8),
    ordinary("matrix", "Matrix product, per multiplication", "ns", 64),
    ordinary("grid_search", "Search on a grid, per cell", "ns", 128),
    ordinary("particles", "Particles in arrays, per move", "ns", 100),
    ordinary("guards", "State machine with small methods, per step", "ns", 1000),
    ordinary("crowd", "The host lets 2,000 bound structs think, per call", "ns", 50000),
]
# For the geometric mean over the ten programs.
MEAN_TARGETS = [("JIT", cpp(1.5)), ("JIT", luajit(0.65)), ("Interpreter", Target(0.5, "-joff"))]


def mean_ratio(back_end: str, target: Target, results: dict[str, Figures]) -> float:
    return statistics.geometric_mean(target.ratio(back_end, results[row.name]) for row in TEN_PROGRAMS)


GROUPS: dict[str, list[Row]] = {
    "Ten ordinary programs": TEN_PROGRAMS,
    "Calls": [
        Row("sequence-99", "Sequence of 99 calls, per call", "ns", "sequence", 99, cpp(1.15), lua(0.25)),
        Row("sequence-1000", "Sequence of 1,000 calls", "ns", "sequence", 1000, cpp(1.25), lua(0.25)),
        Row("sequence-10000", "Sequence of 10,000 calls", "ns", "sequence", 10000, cpp(1.25), lua(0.25)),
        Row("x86-32-stdcall", "Sequence of 99 stdcall calls on x86-32", "ns", "sequence", 99, cpp(1.3), None, bits=32),
        Row("call-loop", "Host function called in a loop", "ns", "call_loop", 50000, luajit(1.3), lua(0.25)),
        Row("repeat", "Routine in `Repeat` passes its parameters to the host", "ns", "repeat", 50000, cpp(2), lua(0.4)),
        Row("host-calls-leaf", "Host calls a leaf, `a + b`", "ns", "add", 50000, cpp(2), lua(0.4)),
        Row("host-calls-caller", "Host calls a function that calls on", "ns", "add_calling", 50000, cpp(5), lua(0.4)),
        Row("host-calls-struct", "Host calls a function with a bound struct", "ns", "think", 50000, cpp(3), lua(0.4)),
        Row("resume", "Coroutine resume and yield", "ns", "resume", 20000, lua(1), lua(1)),
    ],
    "More programs": [
        Row("fib", "fib(32)", "ms", "fib", 32, luajit(1), lua(0.6)),
        Row("integer-loop", "Integer loop, per step", "ns", "integer_loop", 200000, luajit(1), lua(0.6)),
        Row("sieve", "Sieve of 100,000, per element", "ns", "sieve", 100000, luajit(1), lua(0.6)),
        Row("host-struct", "Host struct: 3 reads, 2 writes", "ns", "host_struct", 50000, luajit(1), lua(0.1)),
        Row("sort", "Heapsort of 10,000, per element", "ns", "sort", 10000, luajit(1), lua(0.6)),
        Row("mutual-recursion", "Mutual recursion", "ms", "mutual_recursion", 70, luajit(1), lua(0.6)),
        Row("state-machine", "State machine over host structs, per step", "ns", "state_machine", 32000, luajit(1),
            lua(0.6)),
        Row("dialogue", "Dialogue with strings, per line", "ns", "dialogue", 10000, luajit(1), lua(0.6)),
    ],
    "Edition 2": [
        Row("lists", "Fill, walk and sort a list of 10,000, per item", "ns", "lists", 10000, luajit(1), lua(0.6)),
        Row("list-walk", "The same without sorting", "ns", "list_walk", 10000, luajit(1), lua(0.6)),
        Row("integer-map", "Map with integer keys, per round", "ns", "integer_map", 30000, luajit(1), lua(0.8)),
        Row("string-map", "Map with string keys, per round", "ns", "string_map", 30000, luajit(1), lua(0.8)),
        Row("strings", "Format, split and join a line", "ns", "strings", 2000, luajit(1), lua(0.8)),
        Row("trees", "Binary trees of 60,000 objects", "ms", "trees", 12, luajit(0.7), lua(0.5)),
        Row("methods", "Overridden methods and function values, per call", "ns", "methods", 100000, luajit(1),
            lua(0.5)),
        *(Row(f"{name}-loop-width", f"A loop on `{name}`, per step", "ns", f"{name}_loop", 200000, None, None)
          for name in ("int", "long", "float", "double")),
    ],
    "Host types": [
        Row("host-type", "A method, two reads and a write of a host's class", "ns", "host_type", 100000, cpp(1.3),
            lua(0.15)),
        Row("host-calls-object", "Host calls a function with an object of its class", "ns", "think_object", 50000,
            cpp(3), lua(0.4)),
        Row("vectors", "An operator of the host's `Vec3`", "ns", "vectors", 20000, cpp(2), lua(0.1)),
    ],
    "Tasks and saves": [
        Row("tasks", "10,000 tasks that each yield once a frame, per task", "ns", "tasks", 10000, luajit(1), lua(0.6)),
        Row("task-memory", "One of 200,000 sleeping tasks", "B", "sleeping", 200000, Target(256), Target(256),
            "memory"),
        *(Row(step, f"`{step.title()}` of 100,000 objects and 10,000 tasks, against making them", "×", step + "_game",
              100000, Target(5), Target(5), "time against making") for step in ("save", "load")),
    ],
    "Objects": [
        Row("object-memory", "An object of two ints and a reference", "B", "objects", 1000000, Target(64), Target(64),
            "memory"),
        Row("pause", "The collector's longest pause, with a million objects in a list", "µs", "garbage", 1000000,
            lua(1), lua(1), "pause"),
    ],
    "With `debug` and no breakpoint, against the interpreter's usual time": [
        Row(row.name.replace("ten-", "debug-"), row.title.split(", per ")[0], "×", row.workload, row.size, Target(3),
            Target(3), "time with debug") for row in TEN_PROGRAMS
    ],
    "Compiling and starting": [
        Row("compile-10000", "Compile and run 10,000 calls, per call", "ns", "compile_long", 10000, lua(1), luajit(1)),
        Row("compile-10", "Compile and run 10 calls", "µs", "compile_short", 10, lua(1.5), lua(1)),
        Row("start-up", "New engine and 100 registrations", "µs", "start_up", 1, lua(1), lua(1)),
        Row("start-up-memory", "Memory of that new engine", "KiB", "start_up", 1000, Target(32), Target(32), "memory"),
        Row("big-program", "10 MB of Daedalus, all translated, per byte", "ns", "big_program", 8650, lua(2.5),
            lua(1.2)),
        Row("big-program-memory", "Peak memory, all translated, per byte", "B", "big_program", 8650, Target(10),
            Target(10), "memory"),
        Row("big-program-lazy", "10 MB of Daedalus, translated on first call, per byte", "ns", "big_program_lazy", 8650,
            lua(1), lua(1)),
        Row("big-program-lazy-memory", "Peak memory, translated on first call, per byte", "B", "big_program_lazy", 8650,
            Target(10), Target(10), "memory"),
        Row("coroutine-memory", "One of 200,000 suspended coroutines", "B", "suspend", 200000, Target(512),
            Target(512), "memory"),
    ],
    "Stack API": [
        stack("push_pop", "Push and pop", 0.5),
        stack("set_field", "`SetField`", 1),
        stack("get_field", "`GetField`", 1),
        stack("raw_set", "`RawSetI`", 0.7),
        stack("raw_get", "`RawGetI`", 0.7),
        stack("index_chain", "`GetField` through three `__index` tables", 1),
        stack("pcall", "`PCall`", 1),
        stack("new_table", "New table with 2 fields", 1),
    ],
    "Growth at ten times the input": [
        *growth("calls", "Calls"),
        *growth("labels", "Labels"),
        *growth("buffers", "Buffers"),
        *growth("names", "Registered names"),
        *growth("instances", "Instances"),
        *growth("table", "Table entries"),
        *growth("list", "Items of a list"),
        *growth("map", "Entries of a map"),
        *growth("game", "Objects and tasks, saved and loaded"),
        Row("growth-files-instructions", "Files in a folder: instructions", "×", "grow_files", 100, Target(12),
            Target(12), "growth of instructions"),
    ],
    "Build cost": [
        Row("build-separate", "Ten registrations with `SCRIPTENGINE_SEPARATE`", "s", "ten_functions", 0, cpp(2), None,
            "compile time"),
        Row("build-types", "Ten types of ten members with `SCRIPTENGINE_SEPARATE`", "s", "ten_types", 0, cpp(8), None,
            "compile time"),
        Row("build-hello", "Hello world with the plain include", "s", "hello", 0, release(1.25), None,
            "compile time against the release"),
        Row("build-nothing", "The plain include, with nothing used", "s", "nothing", 0, release(0.5), None,
            "compile time against the release"),
        Row("build-size", "Hello world, stripped", "KiB", "hello", 0, Target(700), None, "file size"),
    ],
}
ROWS = {row.name: row for rows in GROUPS.values() for row in rows}


def show(figure: Optional[float]) -> str:
    """Three significant digits, without an exponent."""
    if figure is None:
        return ""
    return f"{figure:,.0f}" if figure >= 99.95 else f"{figure:.1f}" if figure >= 9.995 else f"{figure:.2f}"


def verdict(target: Target, ratio: float) -> str:
    reached = f"{ratio:.2f} of " if target.peer else "at most "
    return f"{reached}{target}: {'met' if ratio <= target.limit else 'MISSED'}"
