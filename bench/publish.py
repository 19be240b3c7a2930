"""Writes the figures of runs (bench/run.sh --json FILE) into docs/performance.md, docs/speed.svg and README.md.

Each figure is the median of the runs that have its row. Every ratio and verdict comes from the figures as shown.
"""
import argparse
import json
import re
import statistics
import sys
from html import escape
from pathlib import Path

from rows import BACK_ENDS, GROUPS, MEAN_TARGETS, PEERS, RELEASE, ROWS, TEN_PROGRAMS, Figures, Row, mean_ratio, show

ROOT = Path(__file__).resolve().parent.parent
LABELS = {"Lua": "Lua 5.4", "-joff": "LuaJIT -joff"}
CHARTED = ["sequence-99", "host-calls-struct", "fib", "sieve"]
HEADLINES = {
    "sequence-99": "A script calls the host",
    "host-calls-caller": "The host calls a script function that calls on",
    "host-calls-struct": "The host calls a script function with a bound struct",
    "integer-loop": "A step of an integer loop",
}
Results = dict[str, Figures]  # By row.


def medians(runs: list[Figures]) -> Figures:
    """Rounded as they are shown, so that a reader who divides two of them gets the ratio beside them."""
    return {name: float(show(statistics.median(run[name] for run in runs)).replace(",", "")) for name in runs[0]}


def label(name: str) -> str:
    return LABELS.get(name, name)


def markdown(lines: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def target_cell(row: Row, back_end: str, figures: Figures) -> str:
    target = row.targets().get(back_end)
    if not target:
        return ""
    ratio = target.ratio(back_end, figures)
    outcome = "met" if ratio <= target.limit else "**missed**"
    if not target.peer:
        return f"≤ {target.limit:g}, {outcome}"
    return f"{ratio:.2f}× {target.peer} (≤ {target.limit:g}), {outcome}"


def table(rows: list[Row], results: Results) -> str:
    names = [name for name in PEERS + BACK_ENDS if any(name in results[row.name] for row in rows)]
    ours = [name for name in names if name in BACK_ENDS]
    lines = [["Workload", "Unit", *map(label, names), *(f"{name}'s target" for name in ours)],
             ["---", "---", *["--:"] * len(names), *["---"] * len(ours)]]
    for row in rows:
        figures = results[row.name]
        lines.append([row.title, row.unit, *(show(figures.get(name)) for name in names),
                      *(target_cell(row, name, figures) for name in ours)])
    return markdown(lines)


def means(results: Results) -> str:
    lines = [["Geometric mean of the ten", "Ratio", "Target"], ["---", "--:", "---"]]
    for name, target in MEAN_TARGETS:
        ratio = mean_ratio(name, target, results)
        outcome = "met" if ratio <= target.limit else "**missed**"
        lines.append([f"{name} against {label(str(target.peer))}", f"{ratio:.2f}", f"≤ {target.limit:g}, {outcome}"])
    return markdown(lines)


def rows_that_peers_win(results: Results) -> str:
    lines = [["Engine", "Workload", "Unit", "Its figure", "JIT"], ["---", "---", "---", "--:", "--:"]]
    for peer in PEERS:
        for row in ROWS.values():
            figures = results[row.name]
            if peer not in ("C++", RELEASE) and peer in figures and figures[peer] < figures["JIT"]:
                lines.append([label(peer), row.title, row.unit, show(figures[peer]), show(figures["JIT"])])
    return markdown(lines)


def headlines(processor: str, results: Results) -> str:
    names = ["C++", *BACK_ENDS, "LuaJIT", "Lua"]
    return markdown([[f"Nanoseconds, on {processor}", *map(label, names)], ["---", *["--:"] * len(names)],
                     *([title, *(show(results[row][name]) for name in names)] for row, title in HEADLINES.items())])


def panel(row: Row, figures: Figures, left: int, top: int) -> list[str]:
    """Bars on a linear scale, fastest first."""
    title = escape(f"{row.title.replace('`', '')} ({row.unit})")
    parts = [f'<text x="{left}" y="{top}" font-weight="bold">{title}</text>']
    for place, (name, figure) in enumerate(sorted(figures.items(), key=lambda entry: entry[1])):
        y = top + 12 + place * 22
        width = max(1.0, 210 * figure / max(figures.values()))
        caption = f"ScriptEngine {name.replace('Interpreter', 'interpreter')}" if name in BACK_ENDS else label(name)
        colour = "#0969da" if name in BACK_ENDS else "#8c959f"
        parts += [f'<text x="{left + 160}" y="{y + 13}" text-anchor="end">{caption}</text>',
                  f'<rect x="{left + 168}" y="{y}" width="{width:.1f}" height="17" fill="{colour}"/>',
                  f'<text x="{left + 174 + width:.1f}" y="{y + 13}">{show(figure)}</text>']
    return parts


def chart(results: Results) -> str:
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 380" font-family="sans-serif" font-size="13">',
             "<title>Time taken by ScriptEngine and its peers; shorter is faster</title>",
             '<rect width="900" height="380" fill="white"/>']
    for place, name in enumerate(CHARTED):
        parts += panel(ROWS[name], results[name], 16 + place % 2 * 444, 28 + place // 2 * 184)
    return "\n".join([*parts, "</svg>\n"])


def replaced(page: Path, pattern: str, text: str) -> str:
    changed, count = re.subn(pattern, lambda _: text, page.read_text("utf-8"), flags=re.MULTILINE)
    if count != 1:
        sys.exit(f"{page} must have one place for the figures, which matches {pattern}")
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    documents = [json.loads(path.read_text()) for path in parser.parse_args().files]
    runs = {name: [document["rows"][name] for document in documents if name in document["rows"]] for name in ROWS}
    if missing := [name for name in ROWS if not runs[name]]:
        parser.error(f"no file has these rows: {' '.join(missing)}")
    results = {name: medians(runs[name]) for name in ROWS}
    machine = documents[0]["machine"]
    sections = ["<!-- figures -->", f"Measured by `bench/run.sh` on: {machine}."]
    for title, rows in GROUPS.items():
        count = min(len(runs[row.name]) for row in rows)
        source = "One run" if count == 1 else f"The median of {count} runs"
        sections.append(f"### {title}\n\n{source}.\n\n{table(rows, results)}")
        if rows is TEN_PROGRAMS:
            sections.append(means(results))
    sections += ["### Rows in which another engine beats the JIT", rows_that_peers_win(results),
                 "<!-- end of figures -->"]
    manual, readme = ROOT / "docs/performance.md", ROOT / "README.md"
    pages = {
        manual: replaced(manual, r"<!-- figures -->[\s\S]*<!-- end of figures -->", "\n\n".join(sections)),
        readme: replaced(readme, r"^\| Nanoseconds.*(\n\|.*)*", headlines(machine.split(",")[0], results)),
        ROOT / "docs/speed.svg": chart(results),
    }
    for path, text in pages.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
