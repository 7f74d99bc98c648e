#!/usr/bin/env python3
"""Times the Python package against torch.sort and torch.topk. A ratio is PyTorch's time over ours."""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import wavesort
import wavesort.torch

DEVICE = "cpu" if wavesort.platform == "emulator" else "cuda"
DTYPES = (torch.float32, torch.bfloat16, torch.int64)
TURNS = 5
WARM_UPS = 3
SMALL_ITEMS = 10_000  # up to here, the host's time is also summarised
# Each shape, with the axis to sort.
SHAPES: tuple[tuple[tuple[int, ...], int], ...] = (
    *(((n,), 0) for n in (100, 3_000, 50_000, 1 << 20, 10_000_000, 1 << 26)),
    *((shape, 1) for shape in ((8, 100), (16_384, 256), (10_000, 4_096), (32, 128_256), (4, 5_000_000))),
    *((shape, 0) for shape in ((100, 30), (1_000, 10_000), (200_000, 64))),
    ((64, 500, 768), 1),
)


@dataclass(frozen=True)
class Timing:
    total: float  # microseconds from the call until the stream is idle
    host: float  # microseconds until the call returns


@dataclass(frozen=True)
class Row:
    function: str
    items: int
    peer: Timing
    ours: Timing


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def time_once(call: Callable[[], object]) -> Timing:
    wait()
    start = time.perf_counter()
    call()
    returned = time.perf_counter()
    wait()
    return Timing((time.perf_counter() - start) * 1e6, (returned - start) * 1e6)


def timings_of(calls: tuple[Callable[[], object], ...], repeats: int) -> list[Timing]:
    """The calls take turns, so that a change in the host's speed affects them alike."""
    samples: list[list[Timing]] = [[] for _ in calls]
    for _ in range(TURNS):
        for call, own in zip(calls, samples, strict=True):
            own.extend([time_once(call) for _ in range(WARM_UPS + repeats)][WARM_UPS:])
    return [Timing(statistics.median(t.total for t in own), statistics.median(t.host for t in own)) for own in samples]


def contests(x: torch.Tensor, axis: int) -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any]]]:
    """Both sides of each contest write values and int64 indices."""
    yield "sort", partial(torch.sort, x, axis), partial(wavesort.torch.sort, x, axis)
    for k in (8, 50, 2048):
        if 2 * k <= x.size(axis):
            peer = partial(torch.topk, x, k, axis)
            yield f"topk {k}", peer, partial(wavesort.torch.topk, x, k, axis)
            yield f"top_k {k}", peer, partial(wavesort.top_k, x, k, axis=axis)


def measure(shape: tuple[int, ...], axis: int, dtype: torch.dtype, repeats: int) -> Iterator[Row]:
    x = (torch.randn(shape, device=DEVICE) * (1 if dtype.is_floating_point else 2**40)).to(dtype)
    for name, peer, ours in contests(x, axis):
        values, indices = ours()
        if not torch.equal(values, peer()[0]) or not torch.equal(x.gather(axis, indices), values):
            sys.exit(f"{name} of {dtype} {shape} along {axis} gave a wrong result")
        row = Row(name.split()[0], x.numel(), *timings_of((peer, ours), repeats))
        print(
            f"{name:11} {dtype!s:15} {shape!s:18} {axis:4} {row.peer.total:10.1f} {row.ours.total:10.1f}"
            f" {row.peer.total / row.ours.total:6.2f} {row.peer.host:9.1f} {row.ours.host:9.1f}",
            flush=True,
        )
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-items", type=int, default=1 << 26, help="leave out larger arrays")
    parser.add_argument("--repeats", type=int, default=5, help="timed calls in each turn")
    options = parser.parse_args()
    torch.manual_seed(1)
    hardware = torch.cuda.get_device_name() if DEVICE == "cuda" else "the emulator, whose times say nothing of a GPU's"
    print(f"PyTorch {torch.__version__} on {hardware}. Times are medians, in microseconds.")
    print("sort and topk are those of wavesort.torch, and top_k is wavesort.top_k.")
    print(f"{'':11} {'dtype':15} {'shape':18} axis {'PyTorch':>10} {'ours':>10}  ratio  its host  our host")
    rows = [
        row
        for shape, axis in SHAPES
        if math.prod(shape) <= options.max_items
        for dtype in DTYPES
        for row in measure(shape, axis, dtype, options.repeats)
    ]
    for function in sorted({row.function for row in rows}):
        own = [row for row in rows if row.function == function]
        ratios = [row.peer.total / row.ours.total for row in own]
        host = min(row.peer.host / row.ours.host for row in own if row.items <= SMALL_ITEMS)
        print(
            f"{function}: geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}, "
            f"worst for the host's time in a small call {host:.2f}"
        )


if __name__ == "__main__":
    main()
