#!/usr/bin/env python3
"""Check that in src/ includes point downward, each file opens with a comment, and ScriptEngine.h has them all."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent

# A part may include itself and the parts of earlier layers. So no front end sees a back end, nor either its twin.
LAYERS = [["support"], ["values"], ["binding"], ["runtime"], ["ir"],
          ["sequence", "daedalus", "interpreter", "jit"], ["debug"], ["engine"]]
LAYER_OF = {part: level for level, parts in enumerate(LAYERS) for part in parts}

# What each folder of src/daedalus/ may include of the others: whole folders, or single files. Only compile.h and load.h
# see all.
DAEDALUS_USES: dict[str, list[str]] = {
    "symbols": [],
    "syntax": ["symbols/data_type.h", "symbols/text_format.h"],
    "runtime": ["symbols/"],
    "check": ["symbols/", "syntax/", "runtime/"],
    "code": ["symbols/", "runtime/", "syntax/tree.h", "syntax/resource_watch.h", "syntax/edition2/escapes.h",
             "check/body_summary.h"],
}


def may_include(name: str, included: str) -> bool:
    part, *rest = name.split("/")
    other = included.split("/")[0]
    if other != part:
        return LAYER_OF.get(other, len(LAYERS)) < LAYER_OF[part]
    if part != "daedalus" or rest in (["compile.h"], ["load.h"]):
        return True
    if rest[0] not in DAEDALUS_USES:
        return False
    return any(included.startswith(f"daedalus/{use}") for use in [f"{rest[0]}/", *DAEDALUS_USES[rest[0]]])


def problems_in(name: str, text: str, joined: str) -> list[str]:
    part = name.split("/")[0]
    if part not in LAYER_OF:
        return [f"src/{name}: {part}/ has no layer in tools/check_includes.py"]
    problems = []
    if not text.startswith("// "):
        problems.append(f"src/{name}:1: the file does not open by saying its job")
    if f"// ---- {name} ----" not in joined:
        problems.append(f"src/{name}: nothing includes this file")
    for number, line in enumerate(text.splitlines(), 1):
        match = re.match(r'\s*#\s*include\s*"([^"]*)', line)
        if match and not may_include(name, match[1]):
            problems.append(f"src/{name}:{number}: this file may not include {match[1]}")
    return problems


def main() -> int:
    joined = (ROOT / "ScriptEngine.h").read_text("utf-8")
    problems = []
    for path in sorted((ROOT / "src").glob("*/**/*.h")):
        problems += problems_in(path.relative_to(ROOT / "src").as_posix(), path.read_text("utf-8"), joined)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
