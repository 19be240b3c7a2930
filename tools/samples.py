#!/usr/bin/env python3
"""Cut the samples out of the manual's pages, and write the CMake file that builds and tests them.

  ```cpp                a whole program, which must exit with 0
  ```seq, ```daedalus   a script, which must pass `scriptengine check`
  <!-- file: NAME -->   before any block: it is saved under that name, for the page's programs to read
  <!-- output -->       before a block: what the last program or script must print
"""

import argparse
import dataclasses
import pathlib
import re

BLOCK = re.compile(r"^(?:<!-- (file: (?P<name>\S+)|(?P<output>output)) -->\n+)?```(?P<kind>\S*)\n(?P<text>.*?)^```$",
                   re.MULTILINE | re.DOTALL)
SUFFIXES = {"cpp": ".cpp", "seq": ".seq", "daedalus": ".d"}


@dataclasses.dataclass
class Sample:
    path: pathlib.Path
    has_output: bool = False


def save(path: pathlib.Path, text: str) -> None:
    """Leaves an unchanged file alone, so that it is not compiled again."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def cut(page: pathlib.Path, folder: pathlib.Path) -> list[Sample]:
    samples: list[Sample] = []
    for block in BLOCK.finditer(page.read_text("utf-8")):
        if block["name"]:
            save(folder / block["name"], block["text"])
        elif block["output"]:
            save(samples[-1].path.with_suffix(".txt"), block["text"])
            samples[-1].has_output = True
        elif block["kind"] in SUFFIXES:
            name = f"{page.stem}_{len(samples) + 1}"
            samples.append(Sample(folder / (name + SUFFIXES[block["kind"]])))
            save(samples[-1].path, block["text"])
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("pages", type=pathlib.Path, nargs="+")
    arguments = parser.parse_args()
    samples = [sample for page in arguments.pages for sample in cut(page, arguments.folder / page.stem)]
    save(arguments.folder / "samples.cmake",
         "".join(f'add_sample(sample "{sample.path}" {sample.has_output})\n' for sample in samples))


if __name__ == "__main__":
    main()
