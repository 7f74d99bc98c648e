#!/usr/bin/env python3
"""Searches the shapes of the radix sorts' kernels on the GPU at hand, and prints rows for include/wavesort/tuning/."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
STAGES = ("pass", "class0", "class1", "class2", "class3", "class4")
LONGEST_SMALL_SEGMENT = 256
MOST_THREADS = 1024
NOISE = 1.02  # a shape replaces the present one only if it is this much faster when both are timed again


class Shape(NamedTuple):
    threads: int
    items: int
    blocks: int

    @property
    def capacity(self) -> int:
        return self.threads * self.items

    def __str__(self) -> str:
        return f"{{{self.threads}, {self.items}, {self.blocks}}}"


Row = tuple[int, int]  # the bytes of a key and of a value
Table = dict[Row, list[Shape]]


def read_tables() -> dict[str, Table]:
    text = "".join(path.read_text(encoding="utf-8") for path in (INCLUDE / "wavesort/tuning").glob("*.hpp"))
    tables: dict[str, Table] = {}
    for name, body in re.findall(r"tuning_row (\w+)_table\[\] = \{(.*?)\n\};", text, re.DOTALL):
        rows = [[int(n) for n in re.findall(r"\d+", line)] for line in re.findall(r"^ *\{.*", body, re.MULTILINE)]
        tables[name] = {(n[0], n[1]): [Shape(*n[i : i + 3]) for i in range(2, len(n), 3)] for n in rows}
    return tables


def look_up(table: Table, row: Row) -> list[Shape]:
    return next(shapes for (key, value), shapes in table.items() if row[0] <= key and row[1] <= value)


@dataclass
class Search:
    """For one stage of one row. No shape holds fewer than `least` items, so scratch does not grow."""

    row: Row
    stage: str
    present: Shape
    least: int
    lengths: list[int]
    times: dict[Shape, float | None] = field(default_factory=dict)  # None for a shape that was dropped

    def best(self) -> Shape:
        return min(self.times, key=lambda shape: self.times[shape] or float("inf"), default=self.present)

    def far_shapes(self) -> list[Shape]:
        """Other ways to divide the work of a multiprocessor, whose registers allow about as much as it now has."""
        now = self.present
        if self.stage == "pass":
            splits = [(256, 2), (256, 3), (256, 4), (384, 1), (384, 2), (384, 3), (512, 1), (512, 2)]
            return [Shape(t, now.capacity * now.blocks // (2 * t * b) * 2, b) for t, b in splits]
        # On chip a thread's bins are padded to 2 modulo 4, so other counts of items waste some.
        sizes = [(-(-self.least // (64 * items)) * 64, items) for items in range(6, 27, 4)]
        shapes = [Shape(t, i, max(min(now.blocks, now.blocks * now.threads * 5 // 4 // t), 1)) for t, i in sizes]
        return [shape for shape in shapes if shape.capacity <= self.least * 5 // 4]

    def near_shapes(self) -> list[Shape]:
        best = self.best()
        if self.stage == "pass":
            return [best._replace(items=best.items + step) for step in (-8, -4, -2, 2, 4, 8)]
        return [best._replace(blocks=best.blocks + sign * max(best.blocks // 4, 1)) for sign in (-1, 1)]

    def may_fit(self, shape: Shape, shared_limit: int) -> bool:
        """Saves compiling a shape whose staged items and counters alone overfill shared memory."""
        counters = shape.threads * 64 if self.stage == "pass" else shape.capacity * 4
        fits = shape.capacity * max(self.row) + counters <= shared_limit
        return fits and shape.capacity >= self.least and shape.threads <= MOST_THREADS and shape.blocks >= 1


def plan_search(tables: dict[str, Table], family: str, row: Row, stage: str, items: int) -> Search:
    index, shapes = STAGES.index(stage), look_up(tables[family], row)
    if stage == "pass":
        return Search(row, stage, shapes[0], min(look_up(table, row)[0].capacity for table in tables.values()), [items])
    low, high = shapes[index - 1].capacity if index > 1 else LONGEST_SMALL_SEGMENT, shapes[index].capacity
    return Search(row, stage, shapes[index], high, [low + (high - low) * sixths // 6 for sixths in (1, 3, 5)])


class DroppedError(Exception):
    """Says why a candidate is of no use."""


class Tuner:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.folder, self.jobs, self.items = folder, options.jobs, 1 << options.log2_items
        if options.platform == "amd":
            self.compiler = ["hipcc", "-O3", "-fPIC", "-fvisibility=hidden"]
        else:
            # nvcc optimises device code unasked, and its -O would only slow the compilation of host code.
            nvcc = os.environ.get("CUDACXX", "nvcc")
            libraries = Path(shutil.which(nvcc) or nvcc).resolve().parent.parent / "lib64"
            self.compiler = [nvcc, "-x=cu", "-arch=native", "-cudart=shared", f"-Xlinker=-rpath={libraries}"]
            self.compiler += ["-Xcompiler=-fPIC,-fvisibility=hidden"]
        self.compile("driver.cpp", folder / "driver", "-ldl")
        self.start_driver()

    def compile(self, source: str, output: Path, *flags: str) -> None:
        command = ["nice", *self.compiler, "-std=c++20", f"-I{INCLUDE}", str(HERE / source), *flags]
        done = subprocess.run([*command, "-o", str(output)], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            error = re.search(r"error.*", done.stderr)
            raise DroppedError(f"{source} does not compile: {error[0] if error else done.stderr}")

    def start_driver(self) -> None:
        self.driver = subprocess.Popen(self.folder / "driver", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.family, limit, self.gpu = self.ask("").split(maxsplit=2)
        self.shared_limit = int(limit)

    def ask(self, request: str) -> str:
        assert self.driver.stdout is not None
        if request:
            print(request, file=self.driver.stdin, flush=True)
        answer: str = self.driver.stdout.readline().strip()
        if not answer or answer.startswith("error"):
            raise DroppedError(f"{answer or 'it crashed or hung'} (status {self.driver.wait()})")
        return answer

    def library(self, search: Search, shape: Shape) -> Path:
        return self.folder / ("_".join(map(str, (*search.row, search.stage, *shape))) + ".so")

    def build(self, search: Search, shape: Shape) -> None:
        names = ("KEY_BYTES", "VALUE_BYTES", "ON_CHIP", "THREADS", "ITEMS", "BLOCKS")
        values = (*search.row, int(search.stage != "pass"), *shape)
        definitions = (f"-DTUNE_{name}={value}" for name, value in zip(names, values, strict=True))
        self.compile("candidate.cpp", self.library(search, shape), "-shared", *definitions)

    def measure(self, search: Search, shape: Shape) -> list[float]:
        if self.driver.poll() is not None:
            self.start_driver()
        request = (*search.row, self.items, len(search.lengths), *search.lengths, self.library(search, shape))
        return [float(time) for time in self.ask(" ".join(map(str, request))).split()]

    def try_shapes(self, title: str, wanted: list[tuple[Search, list[Shape]]]) -> None:
        with ThreadPoolExecutor(self.jobs) as pool:
            builds = {
                pool.submit(self.build, search, shape): (search, shape)
                for search, shapes in wanted
                for shape in dict.fromkeys(shapes)
                if shape not in search.times and search.may_fit(shape, self.shared_limit)
            }
            try:
                for done, build in enumerate(as_completed(builds), 1):
                    search, shape = builds[build]
                    try:
                        build.result()
                        times = self.measure(search, shape)
                        search.times[shape] = geometric_mean(times)
                        result = " ".join(f"{time:.3f}" for time in times) + " ms"
                    except DroppedError as reason:
                        search.times[shape], result = None, f"dropped: {reason}"
                    print(f"[{title}, {done}/{len(builds)}] {label(search)} {shape}: {result}", file=sys.stderr)
            finally:
                pool.shutdown(cancel_futures=True)

    def choose(self, search: Search) -> Shape:
        """The least of many times is biased low, so the winner is timed afresh, in turn with the present shape."""
        best, present = search.best(), search.present
        if search.times.get(present) is None:
            raise DroppedError(f"the present shape of {label(search)}, {present}, was dropped")
        rounds = [
            [geometric_mean(self.measure(search, s)) for s in (present, best)] for _ in range(3 * (best != present))
        ]
        gain = median(old / new for old, new in rounds) if rounds else 1
        verdict = f"gives way to {best}, {gain:.3f} times as fast" if gain >= NOISE else "stays"
        print(f"// {label(search)}: {present} {verdict}")
        return best if gain >= NOISE else present


def label(search: Search) -> str:
    return f"{search.row[0]}+{search.row[1]} {search.stage}"


def parse_row(text: str) -> Row:
    if not (match := re.fullmatch(r"(1|2|4|8|16)\+(0|4|8|16)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY+VALUE, with 1, 2, 4, 8 or 16 and 0, 4, 8 or 16 bytes")
    return int(match[1]), int(match[2])


def tune(tuner: Tuner, options: argparse.Namespace) -> None:
    tables = read_tables()
    table = tables[tuner.family]
    # The first row that fits is taken, so rows without values come ahead of the narrower keys that have them.
    rows = {row: list(look_up(table, row)) for row in sorted(options.rows or table, key=lambda row: row[::-1])}
    stages = [stage for stage in STAGES if stage in options.stages]
    searches = [plan_search(tables, tuner.family, row, stage, tuner.items) for row in rows for stage in stages]
    tuner.try_shapes(
        "survey", [(s, [s.present, *(s.near_shapes() if options.quick else s.far_shapes())]) for s in searches]
    )
    for step in range(0 if options.quick else options.steps):
        tuner.try_shapes(f"step {step + 1}", [(search, search.near_shapes()) for search in searches])

    for search in searches:
        rows[search.row][STAGES.index(search.stage)] = tuner.choose(search)
    print(f"// For {tuner.family}_table. Measured on: {tuner.gpu}")
    for (key, value), shapes in rows.items():
        classes = ", ".join(map(str, shapes[1 : len(STAGES)]))
        pipelined = "".join(f", {shape}" for shape in shapes[len(STAGES) :])  # kept as it is
        print(f"    {{{key}, {value}, {{{shapes[0]}, {{{classes}}}{pipelined}}}}},")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run tune", description=__doc__)
    add = parser.add_argument
    add("--platform", choices=("amd", "nvidia"), required=True, help=argparse.SUPPRESS)
    add("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    add("--jobs", type=int, required=True, help=argparse.SUPPRESS)
    add("--rows", type=parse_row, nargs="+", metavar="KEY+VALUE", help="in bytes, as 4+0 8+4 (default: the table's)")
    add("--stages", choices=STAGES, nargs="+", default=STAGES, help="the pass or on-chip classes (default: all)")
    add("--quick", action="store_true", help="try only the neighbours of the present shapes")
    add("--steps", type=int, default=4, help="how often to try the neighbours of the best shape (default: 4)")
    add("--log2-items", type=int, choices=range(16, 31), default=26, metavar="16..30", help="(default: 26)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.build_dir) as folder:
        try:
            tuner = Tuner(options, Path(folder))
            tune(tuner, options)
            tuner.driver.communicate()
        except DroppedError as reason:
            sys.exit(f"error: {reason}")


if __name__ == "__main__":
    main()
