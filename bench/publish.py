"""Writes the figures of runs (bench/run.sh --json FILE) into docs/performance.md, and draws docs/speed.svg.

Each figure is the median of the runs. A target counts as met only if every run met it.
"""
import argparse
import json
import statistics
from html import escape
from pathlib import Path

from rows import BACK_ENDS, GROUPS, PEERS, ROWS, Figures, Row, show

DOCS = Path(__file__).resolve().parent.parent / "docs"
LABELS = {"Lua": "Lua 5.4"}
CHARTED = ["sequence-99", "host-calls-leaf", "fib", "sieve"]
Run = dict[str, Figures]  # By row.


def runs_with(rows: list[Row], runs: list[Run]) -> list[Run]:
    return [run for run in runs if all(row.name in run for row in rows)]


def medians(runs: list[Run], row: str) -> Figures:
    return {name: statistics.median(run[row][name] for run in runs) for name in runs[0][row]}


def target_cell(row: Row, back_end: str, runs: list[Run]) -> str:
    target = row.targets().get(back_end)
    if not target:
        return ""
    ratios = [target.ratio(back_end, run[row.name]) for run in runs]
    misses = sum(ratio > target.limit for ratio in ratios)
    outcome = "met" if not misses else "**missed**" if misses == len(runs) else f"**missed in {misses} of {len(runs)}**"
    if not target.peer:
        return f"≤ {target.limit:g}, {outcome}"
    return f"{statistics.median(ratios):.2f}× {target.peer} (≤ {target.limit:g}), {outcome}"


def table(rows: list[Row], runs: list[Run]) -> str:
    names = [name for name in PEERS + BACK_ENDS if any(name in runs[0][row.name] for row in rows)]
    ours = [name for name in names if name in BACK_ENDS]
    lines = [["Workload", "Unit", *(LABELS.get(name, name) for name in names), *(f"{name}'s target" for name in ours)],
             ["---", "---", *["--:"] * len(names), *["---"] * len(ours)]]
    for row in rows:
        figures = medians(runs, row.name)
        lines.append([row.title, row.unit, *(show(figures.get(name)) for name in names),
                      *(target_cell(row, name, runs) for name in ours)])
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def panel(row: Row, figures: Figures, left: int, top: int) -> list[str]:
    """Bars on a linear scale, fastest first."""
    title = escape(f"{row.title.replace('`', '')} ({row.unit})")
    parts = [f'<text x="{left}" y="{top}" font-weight="bold">{title}</text>']
    for place, (name, figure) in enumerate(sorted(figures.items(), key=lambda entry: entry[1])):
        y = top + 12 + place * 22
        width = max(1.0, 210 * figure / max(figures.values()))
        label = f"ScriptEngine {name.replace('Interpreter', 'interpreter')}" if name in BACK_ENDS else name
        colour = "#0969da" if name in BACK_ENDS else "#8c959f"
        parts += [f'<text x="{left + 160}" y="{y + 13}" text-anchor="end">{LABELS.get(label, label)}</text>',
                  f'<rect x="{left + 168}" y="{y}" width="{width:.1f}" height="17" fill="{colour}"/>',
                  f'<text x="{left + 174 + width:.1f}" y="{y + 13}">{show(figure)}</text>']
    return parts


def chart(runs: list[Run]) -> str:
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 380" font-family="sans-serif" font-size="13">',
             "<title>Time taken by ScriptEngine and its peers; shorter is faster</title>",
             '<rect width="900" height="380" fill="white"/>']
    for place, name in enumerate(CHARTED):
        parts += panel(ROWS[name], medians(runs_with([ROWS[name]], runs), name), 16 + place % 2 * 444,
                       28 + place // 2 * 184)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    files = parser.parse_args().files
    documents = [json.loads(path.read_text()) for path in files]
    runs: list[Run] = [document["rows"] for document in documents]
    sections = [f"Measured by `bench/run.sh` on: {documents[0]['machine']}."]
    for title, rows in GROUPS.items():
        whole = runs_with(rows, runs)
        if not whole:
            parser.error(f"no file has all of these rows: {' '.join(row.name for row in rows)}")
        source = "One run" if len(whole) == 1 else f"The median of {len(whole)} runs"
        sections.append(f"### {title}\n\n{source}.\n\n{table(rows, whole)}")
    page = DOCS / "performance.md"
    before, start, rest = page.read_text().partition("<!-- figures -->")
    _, end, after = rest.partition("<!-- end of figures -->")
    if not end:
        parser.error(f"{page} lacks the two comments that mark the place for the figures")
    page.write_text("\n\n".join([before + start, *sections, end + after]))
    (DOCS / "speed.svg").write_text(chart(runs))


if __name__ == "__main__":
    main()
