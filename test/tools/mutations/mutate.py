#!/usr/bin/env python3
"""Makes each mutation of mutations.py in a copy of the library, and fails unless its tests then fail."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from mutations import AMD_MUTATIONS, MUTATIONS, Mutation

ROOT = Path(__file__).resolve().parents[3]
FOLDERS = (
    "support",
    "support/instances",
    "contract",
    "unit/compare",
    "unit/groups",
    "unit/primitives",
    "unit/radix",
    "unit/radix/low_memory",
    "unit/radix/segmented",
    "unit/select",
    "unit/table",
)
HANG_SECONDS = 600
PROGRAM_HANG_SECONDS = 60


def pattern_of(mutation: Mutation) -> re.Pattern[str]:
    """Matches the good text however clang-format has wrapped it."""
    return re.compile(r"\s+".join(map(re.escape, mutation.good.split())))


def applies(mutation: Mutation) -> bool:
    header = ROOT / "include/wavesort" / mutation.header
    matches = len(pattern_of(mutation).findall(header.read_text())) if header.exists() else 0
    if matches != 1:
        print(f"{mutation.name}: {mutation.header} holds `{mutation.good}` {matches} times, not once. Update it.")
    return matches == 1


@contextmanager
def mutated(mutation: Mutation, folder: Path) -> Iterator[None]:
    header = folder / "include/wavesort" / mutation.header
    original = header.read_text()
    header.write_text(pattern_of(mutation).sub(lambda _: mutation.bad, original))
    yield
    header.write_text(original)


def words_of(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable, default))


class Workshop:
    """A copy of the tree, and one program of all the tests that mutations name."""

    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder = folder
        shutil.copytree(ROOT / "include", folder / "include")
        shutil.copytree(ROOT / "test", folder / "test")
        found = [source for name in FOLDERS for source in sorted(folder.glob(f"test/{name}/*.cpp"))]
        sources = [source for source in found if source.name != "fast_math_test.cpp"]
        self.objects = [source.with_suffix(".o") for source in sources]
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(self.compile, sources, self.objects))

    def compiler(self, *arguments: str | Path) -> None:
        command = [*words_of("CXX", "g++"), *words_of("CXXFLAGS"), *map(str, arguments)]
        subprocess.run(command, cwd=self.folder, check=True)

    def compile(self, source: Path, target: Path) -> None:
        """Without optimisation nothing is inlined, so every caller reaches the linker's one copy of a kernel."""
        emulator = ("-DWAVESORT_EMULATOR", "-DWAVESORT_EMULATED_WAVE_SIZE=64")
        includes = ("-Iinclude", f"-I{ROOT}/emulator/include", "-Itest")
        self.compiler("-std=c++20", "-O0", "-w", *emulator, *includes, "-c", source, "-o", target)

    def run_tests(self, objects: list[Path], tests: str) -> subprocess.CompletedProcess[str]:
        program = self.folder / "tests"
        libraries = ("-lgtest_main", "-lgmock", "-lgtest", "-lboost_context", "-pthread")
        self.compiler(*objects, *words_of("LDFLAGS"), *libraries, "-o", program)
        command = [str(program), f"--gtest_filter={tests}", "--gtest_fail_fast", "--gtest_color=no"]
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=HANG_SECONDS)

    def catches(self, mutation: Mutation, tests: str) -> bool:
        source = self.folder / "test" / mutation.source
        mutant = self.folder / "mutant.o"
        with mutated(mutation, self.folder):
            self.compile(source, mutant)

        # Of several copies of an inline function, the linker keeps the first.
        result = self.run_tests([mutant, *(each for each in self.objects if each != source.with_suffix(".o"))], tests)
        ran = re.findall(r"^\[ RUN +\] (.*)$", result.stdout, re.MULTILINE)
        failed = re.findall(r"^\[ +FAILED +\] ([^ ,]*)", result.stdout, re.MULTILINE)
        caught = result.returncode != 0 and bool(ran)
        verdict = f"caught by {failed[0] if failed else 'a crash in ' + ran[-1]}" if caught else None
        print(f"{mutation.name:30} {verdict or f'SURVIVED {len(ran)} tests'}", flush=True)
        return caught


def caught_on_emulator(mutations: list[Mutation], folder: Path, jobs: int, tests: str | None) -> int:
    print("Building the tests for the emulator, and running them without a mutation", flush=True)
    workshop = Workshop(folder, jobs)
    clean = workshop.run_tests(workshop.objects, tests or ":".join(mutation.tests for mutation in mutations))
    if clean.returncode != 0:
        sys.exit(f"{clean.stdout}{clean.stderr}The tests fail without a mutation, so their failing would show nothing.")
    return sum(workshop.catches(mutation, tests or mutation.tests) for mutation in mutations)


def failure_of_program(name: str, folder: Path, jobs: int) -> str | None:
    build = ["cmake", "--build", "build", "--parallel", str(jobs), "--target", name]
    subprocess.run(build, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    try:
        program = folder / "build/bin" / name
        result = subprocess.run(program, capture_output=True, text=True, check=False, timeout=PROGRAM_HANG_SECONDS)
    except subprocess.TimeoutExpired:
        return "it hangs"
    return None if result.returncode == 0 else result.stderr.partition("\n")[0] or "a wrong result"


def caught_on_interpreter(mutations: list[Mutation], folder: Path, jobs: int) -> int:
    print("Building the programs for the AMD interpreter, and running them without a mutation", flush=True)
    for name in ("cmake", "examples", "include", "test"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(ROOT / name, folder)
    configure = ["cmake", "--preset=amd-interpreter", "-Bbuild", "-DWAVESORT_INSTALL=OFF"]
    subprocess.run(configure, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for program in {mutation.tests for mutation in mutations}:
        if failure := failure_of_program(program, folder, jobs):
            sys.exit(f"{program} fails without a mutation, so its failing would show nothing: {failure}")
    caught = 0
    for mutation in mutations:
        with mutated(mutation, folder):
            failure = failure_of_program(mutation.tests, folder, jobs)
        print(
            f"{mutation.name:30} {'SURVIVED' if failure is None else f'caught by {mutation.tests}: {failure}'}",
            flush=True,
        )
        caught += failure is not None
    return caught


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run mutations", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=[mutation.name for mutation in MUTATIONS + AMD_MUTATIONS], metavar="MUTATION"
    )
    parser.add_argument("--tests", metavar="FILTER", help="a GoogleTest filter, in place of each mutation's own")
    parser.add_argument("--check", action="store_true", help="build nothing; only check that each mutation applies")
    parser.add_argument("--jobs", type=int, default=1, help="how many compilers run at once")
    options = parser.parse_args()
    mutations = [
        mutation for mutation in MUTATIONS + AMD_MUTATIONS if not options.only or mutation.name in options.only
    ]
    if [mutation for mutation in mutations if not applies(mutation)]:
        return 1
    if options.check:
        return 0

    caught = 0
    with tempfile.TemporaryDirectory(prefix="wavesort-mutations-") as folder:
        if portable := [mutation for mutation in mutations if mutation in MUTATIONS]:
            caught += caught_on_emulator(portable, Path(folder, "emulator"), options.jobs, options.tests)
        if only_amd := [mutation for mutation in mutations if mutation in AMD_MUTATIONS]:
            caught += caught_on_interpreter(only_amd, Path(folder, "amd"), options.jobs)
    print(f"{caught} of {len(mutations)} mutations were caught.")
    return 0 if caught == len(mutations) else 1


if __name__ == "__main__":
    sys.exit(main())
