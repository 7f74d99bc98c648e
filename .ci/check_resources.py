#!/usr/bin/env python3
"""Reads clang's -Rpass-analysis=kernel-resource-usage, and fails on a kernel that spills or has too much LDS."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

LDS_LIMIT = 64 * 1024
REMARK = re.compile(r"remark: +(?P<key>[^:\[]+?)(?: \[[^]]*\])?: (?P<value>\S+) \[-Rpass-analysis")
# A kernel is a struct of this name, given as the template argument of the one __global__ function.
KERNEL = re.compile(r"^struct (\w+_kernel) \{", re.MULTILINE)


@dataclass
class Kernel:
    symbol: str
    usage: dict[str, int] = field(default_factory=dict)

    def faults(self) -> list[str]:
        """Scalar registers spill to lanes of vector ones, so they fail only by pushing those to memory."""
        limits = {"VGPRs Spill": 0, "ScratchSize": 0, "LDS Size": LDS_LIMIT}
        return [f"{key} is {self.usage[key]}" for key, limit in limits.items() if self.usage[key] > limit]


def read_kernels(report: str) -> list[Kernel]:
    kernels = []
    for remark in REMARK.finditer(report):
        if remark["key"] == "Function Name":
            kernels.append(Kernel(remark["value"]))
        elif remark["value"].isdigit():
            kernels[-1].usage[remark["key"]] = int(remark["value"])
    # A device function that was not inlined has no LDS line, and its stack counts toward its caller's scratch.
    return [kernel for kernel in kernels if "LDS Size" in kernel.usage]


def declared_kernels(include: Path) -> set[str]:
    names = {name for path in include.rglob("*.hpp") for name in KERNEL.findall(path.read_text(encoding="utf-8"))}
    if not names:
        sys.exit(f"error: {include} declares no kernel")
    return names


def readable(symbol: str) -> str:
    name = subprocess.run(["llvm-cxxfilt-19", symbol], capture_output=True, text=True, check=True).stdout
    name = re.sub(r"^void |wavesort::(detail::)?", "", name.strip())
    return name.replace("unsigned int", "u32").replace("unsigned long", "u64")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what the compiler printed")
    parser.add_argument("include", type=Path, help="the library's headers, all of whose kernels must be in the report")
    arguments = parser.parse_args()
    kernels = read_kernels(arguments.report.read_text(encoding="utf-8"))
    if not kernels:
        sys.exit(f"error: {arguments.report} reports no kernel")

    errors = [
        f"the kernel {name} is not instantiated by .ci/kernels.cpp"
        for name in sorted(declared_kernels(arguments.include))
        if not any(f"{len(name)}{name}" in kernel.symbol for kernel in kernels)
    ]
    print("VGPRs  SGPRs spilled    LDS  waves/SIMD  kernel")
    for kernel in kernels:
        name, usage = readable(kernel.symbol), kernel.usage
        print(f"{usage['VGPRs']:5} {usage['SGPRs Spill']:14} {usage['LDS Size']:6} {usage['Occupancy']:11}  {name:.78}")
        errors += [f"{fault} in {name}" for fault in kernel.faults()]
    if errors:
        sys.exit("\n".join(f"error: {error}" for error in errors))


if __name__ == "__main__":
    main()
