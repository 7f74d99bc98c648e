#!/usr/bin/env python3
"""Compiles the platform layer for AMD targets that the interpreter does not run. Checks the waits of a hand-over in
the assembly of each, and that a target which wavesort cannot serve gets one error."""

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
SOURCE = """
#include <wavesort/launch/handover.hpp>
using namespace wavesort::detail;

extern "C" __global__ void lanes(unsigned* words) {
  asm volatile("; wave_size %0" ::"n"(wave_size));
  words[lane_id()] = wave_max(wave_inclusive_sum(shuffle_xor(words[lane_id()], 1))) + barrier_count(words[0] != 0);
}
extern "C" __global__ void give(unsigned* words, unsigned* flag) {
  words[threadIdx.x] = 1;
  block_release([&] { atomicAdd(flag, 1U); });
}
extern "C" __global__ void take(const unsigned* words, unsigned* copies) {
  block_acquire();
  copies[threadIdx.x] = words[threadIdx.x];
}
"""
# What completes a wave's stores and the emptying of its caches, by "Memory Model" in LLVM's AMDGPUUsage.
GFX9 = {"s_waitcnt vmcnt(0)"}
GFX10 = {"s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0"}
GFX12 = {"s_wait_loadcnt 0", "s_wait_storecnt 0"}
WAITS = {
    "gfx803": GFX9,
    "gfx9-generic": GFX9,
    "gfx9-4-generic": GFX9,
    "gfx10-1-generic": GFX10,
    "gfx10-3-generic -mcumode": GFX10,
    "gfx11-generic -mcumode": GFX10,
    "gfx12-generic -mcumode": GFX12,
    "gfx1250": GFX12,
}
REFUSALS = {"gfx1100 -mwavefrontsize64": "Build without -mwavefrontsize64", "gfx700": "gfx8 or later"}
MEMORY_INSTRUCTION = re.compile(r"^\s+(?:buffer|flat|global)_\w+", re.MULTILINE)
INLINE_ASSEMBLY = re.compile(r";;#ASMSTART(.*?);;#ASMEND", re.DOTALL)


def compile_for(rocm: Path, target: str) -> subprocess.CompletedProcess[str]:
    libraries = next(rocm.glob("lib/llvm-*/lib/clang/*/amdgcn/bitcode"))
    command = f"clang++-22 -xhip -std=c++20 -O3 -Wall -Werror --cuda-device-only -S - -o - --offload-arch={target}"
    paths = [f"-I{INCLUDE}", f"-isystem{rocm}/include", f"--rocm-path={rocm}", f"--rocm-device-lib-path={libraries}"]
    return subprocess.run([*command.split(), *paths], input=SOURCE, capture_output=True, text=True, check=False)


def waits_before_barrier(assembly: str, kernel: str) -> set[str]:
    """The library's own waits after the last access. The compiler's do not count, since some versions omit them."""
    before_barrier = assembly.split(f"\n{kernel}:")[1].split("s_barrier", maxsplit=1)[0]
    after_access = MEMORY_INSTRUCTION.split(before_barrier)[-1]
    return {line.strip() for block in INLINE_ASSEMBLY.findall(after_access) for line in block.splitlines()}


def faults(rocm: Path, target: str) -> list[str]:
    result = compile_for(rocm, target)
    if target in REFUSALS:
        errors = re.findall(r"error: .*", result.stderr)
        is_clear = len(errors) == 1 and REFUSALS[target] in errors[0]
        return [] if is_clear else [f"{target} must get the one error '{REFUSALS[target]}', and got {errors}"]
    if result.returncode != 0:
        return [f"{target} does not compile:\n{result.stderr}"]
    found = [
        f"{target} lacks '{wait}' before the barrier of {kernel}"
        for kernel in ("give", "take")
        for wait in sorted(WAITS[target] - waits_before_barrier(result.stdout, kernel))
    ]
    assumed = {int(lanes, 0) for lanes in re.findall(r"; wave_size (\w+)", result.stdout)}
    real = {int(lanes) for lanes in re.findall(r"\.wavefront_size: +(\d+)", result.stdout)}
    if not real or assumed != real:
        found.append(f"{target} has waves of {real} lanes, and wave_size is {assumed}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rocm", type=Path, help="a folder with ROCm 7's headers and device libraries")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda target: faults(arguments.rocm, target), [*WAITS, *REFUSALS])
    errors = [f"error: {fault}" for result in results for fault in result]
    if errors:
        sys.exit("\n".join(errors))
    print("Waits and wave sizes are right:", ", ".join(WAITS))
    print("Refused with one error:", ", ".join(REFUSALS))


if __name__ == "__main__":
    main()
