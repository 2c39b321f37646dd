#!/usr/bin/env python3
"""Runs clang-tidy on each C++ and CUDA source, in the first unit that one of the builds compiles it in.

clang-tidy cannot parse the CUDA Toolkit's device headers, so the build lists no nvcc command, and a .cu file is checked
as the emulator compiles it.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

# Passed explicitly: unity sources are in the build directory, which may be outside the source tree.
CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"


def get_unit_sources(unit: Path) -> set[Path]:
    """The files that a unity unit includes, or else the file itself."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name).resolve() for name in re.findall(r'#include "(.+)"', unit.read_text())}


def choose_commands(builds: list[Path], sources: list[Path]) -> dict[Path, dict[str, str]]:
    commands = {}
    unchecked = {source.resolve() for source in sources}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            unit = Path(entry["file"]).resolve()
            if covered := get_unit_sources(unit) & unchecked:
                commands[unit] = entry
                unchecked -= covered
    if unchecked:
        sys.exit(f"no build compiles these, so clang-tidy cannot check them: {' '.join(map(str, sorted(unchecked)))}")
    return commands


def find_gcc_directory() -> Path:
    """clang finds the system's libstdc++ by itself, but not that of a GCC which is installed elsewhere."""
    return Path(subprocess.check_output(["g++", "-print-libgcc-file-name"], text=True).strip()).resolve().parent


def check_unit(unit: Path, database: str) -> bool:
    command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIG}", "-p", database, str(unit)]
    gcc = find_gcc_directory()
    # GCC supplies the OpenMP and sanitizer headers, since Debian cannot install two versions of clang's libomp.
    flags = ["-Wno-unknown-warning-option", f"--gcc-install-dir={gcc}", f"-idirafter{gcc}/include"]
    command += [f"--extra-arg={flag}" for flag in flags]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        print(process.stdout + process.stderr, flush=True)
    return process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, action="append", required=True, help="a configured build directory")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    commands = choose_commands(args.build, args.sources)
    with TemporaryDirectory() as database, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        results = list(pool.map(lambda unit: check_unit(unit, database), commands))
    print(f"clang-tidy: {sum(results)} of {len(results)} units passed, covering {len(args.sources)} files")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
