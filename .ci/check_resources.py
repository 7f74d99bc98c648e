#!/usr/bin/env python3
"""Fails on a kernel that spills or has too much LDS, by clang's -Rpass-analysis=kernel-resource-usage or ptxas -v."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REMARK = re.compile(r"remark: +(?P<key>[^:\[]+?)(?: \[[^]]*\])?: (?P<value>\S+) \[-Rpass-analysis")
PTXAS_KERNEL = re.compile(
    r"Compiling entry function '(?P<symbol>\w+)'"
    r".*?(?P<stack>\d+) bytes stack frame, (?P<spilled>\d+) bytes spill stores"
    r".*?Used (?P<registers>\d+) registers",
    re.DOTALL,
)
# The most that a kernel may have. AMD's scalar registers spill to lanes of vector ones, so they fail only by pushing
# those to memory.
LIMITS = {"VGPRs Spill": 0, "ScratchSize": 0, "LDS Size": 64 * 1024, "spilled": 0, "stack": 0}
AMD_COLUMNS = ("VGPRs", "SGPRs Spill", "VGPRs Spill", "ScratchSize", "LDS Size", "Occupancy")
NVIDIA_COLUMNS = ("registers", "spilled", "stack")
# A kernel is a struct of this name, given as the template argument of the one __global__ function.
KERNEL = re.compile(r"^struct (\w+_kernel) \{", re.MULTILINE)


@dataclass
class Kernel:
    symbol: str
    usage: dict[str, int]

    def faults(self) -> list[str]:
        return [f"{key} is {amount}" for key, amount in self.usage.items() if amount > LIMITS.get(key, amount)]


def read_amd_kernels(report: str) -> list[Kernel]:
    functions: dict[str, dict[str, str]] = {}
    for remark in REMARK.finditer(report):
        if remark["key"] == "Function Name":
            usage = functions[remark["value"]] = {}
        usage[remark["key"]] = remark["value"]
    # A device function that was not inlined has no LDS line, and its stack counts toward its caller's scratch.
    return [
        Kernel(symbol, {key: int(usage[key]) for key in AMD_COLUMNS})
        for symbol, usage in functions.items()
        if "LDS Size" in usage
    ]


def read_nvidia_kernels(report: str) -> list[Kernel]:
    return [
        Kernel(found["symbol"], {key: int(found[key]) for key in NVIDIA_COLUMNS})
        for found in PTXAS_KERNEL.finditer(report)
    ]


def declared_kernels(include: Path) -> set[str]:
    names = {name for path in include.rglob("*.hpp") for name in KERNEL.findall(path.read_text(encoding="utf-8"))}
    if not names:
        sys.exit(f"error: {include} declares no kernel")
    return names


def readable(symbol: str) -> str:
    name = subprocess.run(["c++filt", symbol], capture_output=True, text=True, check=True).stdout
    name = re.sub(r"^void |wavesort::(v\w+::)?(detail::)?|\(anonymous namespace\)::|run_kernel<", "", name.strip())
    return name.replace("unsigned int", "u32").replace("unsigned long", "u64")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what the compiler printed")
    parser.add_argument("include", type=Path, help="the library's headers, all of whose kernels must be in the report")
    arguments = parser.parse_args()
    report = arguments.report.read_text(encoding="utf-8")
    kernels = read_amd_kernels(report) or read_nvidia_kernels(report)
    if not kernels:
        sys.exit(f"error: {arguments.report} reports no kernel")

    errors = [
        f"the kernel {name} is not instantiated by test/build/kernels/every_kernel_test.cpp"
        for name in sorted(declared_kernels(arguments.include))
        if not any(f"{len(name)}{name}" in kernel.symbol for kernel in kernels)
    ]
    print(*kernels[0].usage, "kernel", sep="  ")
    for kernel in kernels:
        name = readable(kernel.symbol)
        print(*(f"{amount:{len(key)}}" for key, amount in kernel.usage.items()), f"{name:.78}", sep="  ")
        errors += [f"{fault} in {name}" for fault in kernel.faults()]
    if errors:
        sys.exit("\n".join(f"error: {error}" for error in errors))


if __name__ == "__main__":
    main()
