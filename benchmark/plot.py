#!/usr/bin/env python3
"""Draws SVG plots of throughput from the JSON that wavesort_benchmark writes."""

import argparse
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# A counter's prefix, its label, its colour and its line. The colours stay apart for colour-blind readers.
SERIES = (
    ("wavesort", "wavesort", "#0072b2", "o-"),
    ("lsd", "forced to LSD", "#56b4e9", "--"),
    ("msb", "forced to MSB", "#009e73", ":"),
    ("peer", "{peer}", "#d55e00", "s-"),
)
SWEEP_ROW = re.compile(r"(?P<table>\w+)/(?P<type>\w+)/(?P<power>2p)?(?P<number>\d+)(/|$)")


@dataclass(frozen=True)
class Point:
    """One row of a sweep: `x` is its size or its segments' length."""

    table: str
    item_type: str
    x: int
    billions_a_second: dict[str, float]


@dataclass(frozen=True)
class Report:
    points: list[Point]
    peer: str
    caption: str


def read_report(path: Path) -> Report:
    document = json.loads(path.read_text(encoding="utf-8"))
    points = []
    for row in document["benchmarks"]:
        name = SWEEP_ROW.match(row["name"])
        # A skipped or failed row has no counters.
        if name and "items" in row and row["run_type"] == "iteration":
            x = 2 ** int(name["number"]) if name["power"] else int(name["number"])
            rates = {key[:-3]: row["items"] / time / 1e6 for key, time in row.items() if key.endswith("_ms")}
            points.append(Point(name["table"], name["type"], x, rates))
    context = document["context"]
    caption = "{library} against {peer} on {gpu}, driver {driver}".format_map(context)
    return Report(sorted(points, key=lambda point: point.x), context["peer"], caption)


def draw_panel(axes: Axes, points: list[Point], peer: str, x_label: str) -> None:
    for key, label, colour, line in SERIES:
        if key in points[0].billions_a_second:
            rates = [point.billions_a_second[key] for point in points]
            axes.plot([point.x for point in points], rates, line, color=colour, ms=3, label=label.format(peer=peer))
    key_type, _, value_type = points[0].item_type.partition("_")
    axes.set_title(f"{key_type} keys" + (f", {value_type} values" if value_type else ""))
    axes.set_xscale("log", base=2)
    axes.set_xlabel(x_label)
    axes.set_ylabel("billion items a second")
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()


def draw(report: Report, tables: set[str], title: str, x_label: str, path: Path) -> None:
    """Draws a panel for each type that has rows in `tables`, and no file if none has."""
    points = [point for point in report.points if point.table in tables]
    item_types = sorted({point.item_type for point in points})
    if not item_types:
        return
    columns = min(len(item_types), 2)
    rows = -(-len(item_types) // columns)
    figure = Figure(figsize=(10, 1 + 3.5 * rows), layout="constrained")
    figure.suptitle(f"{title}\n{report.caption}", fontsize=11)
    for index, item_type in enumerate(item_types, start=1):
        panel = [point for point in points if point.item_type == item_type]
        draw_panel(figure.add_subplot(rows, columns, index), panel, report.peer, x_label)
    figure.savefig(path, metadata={"Date": None})
    print(f"==> Plot: {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file given to --benchmark_out")
    parser.add_argument("folder", type=Path, help="where the plots go")
    arguments = parser.parse_args()
    try:
        report = read_report(arguments.results)
        arguments.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"error: {error}")
    except (KeyError, TypeError, ValueError) as error:
        sys.exit(f"error: {arguments.results} is not the JSON of wavesort_benchmark ({error!r})")
    # Text stays text and ids are repeatable, so that the files are small and diff well.
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wavesort"})
    draw(report, {"radix", "odd"}, "Radix sort of uniform keys", "items", arguments.folder / "size.svg")
    draw(report, {"lengths"}, "Segmented sort", "segment length", arguments.folder / "segment_length.svg")


if __name__ == "__main__":
    main()
