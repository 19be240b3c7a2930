#!/usr/bin/env python3
"""Join src/ into the single header ScriptEngine.h. Each file appears once, where it is first included."""

import argparse
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
LOCAL_INCLUDE = re.compile(r'#include "([^"]+)"')


def expand(name: str, seen: set[str]) -> list[str]:
    """The lines of one file of src/, with its own includes in place."""
    if name in seen:
        return []
    seen.add(name)
    included: list[str] = []
    own = [f"// ---- {name} ----"] if "/" in name else []
    for line in (ROOT / "src" / name).read_text("utf-8").splitlines():
        if match := LOCAL_INCLUDE.match(line):
            # The parts include unconditionally, so their needs can go first; only the root's order matters.
            (included if "/" in name else own).extend(expand(match[1], seen))
        elif line != "#pragma once":
            own.append(line)
    return [*included, *own, ""]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if ScriptEngine.h is out of date; write nothing")
    check = parser.parse_args().check
    lines = ["// Generated from src/ by tools/amalgamate.py. Edit those files, not this one.", "//"]
    lines += [f"// {line}".rstrip() for line in (ROOT / "LICENSE").read_text("utf-8").splitlines()]
    lines += ["", *expand("ScriptEngine.h", set())]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).encode("utf-8")
    header = ROOT / "ScriptEngine.h"
    if not check:
        header.write_bytes(text)
    elif header.read_bytes() != text:
        print("ScriptEngine.h does not match src/; run tools/amalgamate.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
