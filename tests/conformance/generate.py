#!/usr/bin/env python3
"""Write C++ functions of seeded signatures, and a table of them, for conformance_test.cpp."""

import pathlib
import random
import sys

COUNT = 1200
MOST_PARAMETERS = 20
REGISTERED_EVERY = 23  # Register costs a template for each signature, so only some also go that way.

INTEGERS = {f"{sign}int{bits}": f"std::{sign}int{bits}_t" for bits in (8, 16, 32, 64) for sign in ("", "u")}
FLOATS = {"float": "float", "double": "double"}
TYPES = {"bool": "bool", **INTEGERS, **FLOATS, "pointer": "void*"}
PROMOTED = {"bool": "int32", "int8": "int32", "uint8": "int32", "int16": "int32", "uint16": "int32", "float": "double"}
RESULTS = {"void": "void", **TYPES}
CONVENTIONS = ["cdecl", "stdcall", "fastcall", "thiscall", "variadic"]


def case(number: int, dice: random.Random) -> tuple[str, str]:
    """One function and its row of the table. Results and conventions go in rotation, so every pair occurs."""
    result = list(RESULTS)[number % len(RESULTS)]
    convention = CONVENTIONS[number % len(CONVENTIONS)]
    # An even mix would seldom use up the floating-point registers.
    choices = list(TYPES) + list(FLOATS) * dice.choice([0, 2, 20])
    passed = dice.choices(choices, k=dice.randint(convention == "variadic", MOST_PARAMETERS))
    named = passed
    if convention == "variadic":
        last = dice.randrange(min(len(passed), 10))
        passed[last] = PROMOTED.get(passed[last], passed[last])  # As va_start requires.
        named = passed[: last + 1]
    parameters = [f"{TYPES[word]} a{index}" for index, word in enumerate(named)]
    body = ["Arrived(__builtin_dwarf_cfa());", *(f"Got(a{index});" for index in range(len(named)))]
    words = list(named)
    if convention == "variadic":
        convention = "cdecl"
        parameters.append("...")
        words.append("...")
        body.append(f"std::va_list rest; va_start(rest, a{len(named) - 1});")
        body += [f"Got(va_arg(rest, {TYPES[PROMOTED.get(word, word)]}));" for word in passed[len(named):]]
        body.append("va_end(rest);")
    if result != "void":
        body.append(f"return Pooled<{TYPES[result]}>({number});")
    name = f"F{number}"
    function = f"{RESULTS[result]} CALLED({convention}) {name}({', '.join(parameters)}) {{ {' '.join(body)} }}"
    typed = f'[](Engine& engine) {{ return engine.Register("F", {name}); }}'
    row = (f'{{"{convention} {result}({", ".join(words)})", "{result}", "{" ".join(passed)}", '
           f'reinterpret_cast<void*>({name}), {typed if number % REGISTERED_EVERY == 0 else "nullptr"}}},')
    return function, row


def main() -> None:
    dice = random.Random(1)
    functions, rows = zip(*(case(number, dice) for number in range(COUNT)))
    lines = ['#include "conformance/callees.h"', "namespace conformance {", *functions,
             "const Case kCases[] = {", *rows, "};", "const std::size_t kCaseCount = std::size(kCases);", "}"]
    pathlib.Path(sys.argv[1]).write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
