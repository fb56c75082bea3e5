"""Rewrites every file in a root of Debian 12's x86-64 programs. Each must behave as before, or the run fails.

First all become counting builds. Then all are optimized with every block hot. Last, a compiler that is
optimized in that way must build elfvet to the same bytes.
"""

import json
import os
import random
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

from bench.areas._native import output_of, words_of
from bench.areas._repairs import PROGRAMS, command_in, debian_12_root, inputs, outcome_of
from bench.areas.repair_programs import is_linked_file
from bench.measure import ELFVET, ROOT, WORK, Command, print_table
from oracle.debian import X86_64

FOLDER = WORK / "optimize-programs"
RUNS = 1000  # of each block that has a counter


def instrument(path: Path, output: Path) -> bool:
    """False for a refusal."""
    done = subprocess.run([ELFVET, "instrument", path, "-o", output], capture_output=True)
    if done.returncode and b"cannot be " not in done.stderr:
        raise RuntimeError(done.stderr.decode())
    return done.returncode == 0


def all_hot_profile(counting: Path) -> Path:
    """Counts in which every block runs, and every branch is taken a random share of the time."""
    profile = FOLDER / "profile"
    output_of(["llvm-objcopy-22", "-O", "binary", "-j", ".rodata.counting", counting, profile])
    description = profile.read_bytes()
    size, _, counters_offset, _, function_count = struct.unpack_from("<5Q", description, 8)
    blocks = description[description.index(0, 48) + 1 + 24 * function_count:]
    generator = random.Random(1)
    counts = []
    for _, flags in struct.iter_unpack("<II", blocks):
        counts += [RUNS] * (flags >> 30 & 1) + [generator.randint(1, RUNS)] * (flags >> 31)
    counters = struct.pack(f"<{len(counts)}Q", *counts)
    profile.write_bytes((description.ljust(counters_offset, b"\0") + counters).ljust(size, b"\0"))
    return profile


def optimize_all_of(path: Path, counting: Path, output: Path) -> Counter[str]:
    command: Command = [ELFVET, "optimize", path, "--profile", all_hot_profile(counting), "-o", output]
    done = subprocess.run([*command, "--format", "json"], capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{path}: {done.stderr.decode()}")
    report = json.loads(done.stdout)
    return Counter(
        files=1,
        blocks=report["blocks_moved"],
        weight=report["profile"]["weight_in_file"],
        moved=report["profile"]["weight_moved"],
    )


def rewrite_root(root: Path, counting_root: Path, optimized_root: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for copy in counting_root, optimized_root:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(root, copy, symlinks=True)
    for path in sorted(filter(is_linked_file, root.rglob("*"))):
        name = path.relative_to(root)
        if instrument(path, counting_root / name):
            counts += optimize_all_of(path, counting_root / name, optimized_root / name)
        else:
            counts["refused"] += 1
    return counts


def changed_programs(root: Path, other: Path, prefix: Command) -> list[str]:
    """Messages may hold a program's path, so the other root takes the place of the first for its turn."""
    folder, aside = inputs(), FOLDER / "aside"
    commands = [command_in(root, X86_64, program.command) for program in PROGRAMS]
    before = [outcome_of(command, folder) for command in commands]
    root.rename(aside)
    other.rename(root)
    after = [outcome_of([*prefix, *command], folder) for command in commands]
    root.rename(other)
    aside.rename(root)
    return [
        program.package
        for program, old, new in zip(PROGRAMS, before, after)
        if new != old or old[0] != program.status
    ]


def build_elfvet(compiler: str) -> bytes:
    build = FOLDER / "build"
    shutil.rmtree(build, ignore_errors=True)
    subprocess.run(
        ["meson", "setup", "-Db_lto=false", build, ROOT],
        env={**os.environ, "CC": compiler},
        check=True,
        stdout=subprocess.DEVNULL,
    )
    output_of(["ninja", "-C", build, "elfvet"])
    return (build / "elfvet").read_bytes()


def builds_the_same() -> bool:
    [cc1] = map(Path, words_of(["gcc", "-print-prog-name=cc1"]))
    (FOLDER / "gcc").mkdir(exist_ok=True)
    instrument(cc1, FOLDER / "cc1")
    optimize_all_of(cc1, FOLDER / "cc1", FOLDER / "gcc" / "cc1")
    compiler = ["gcc", f"-B{FOLDER / 'gcc'}"]
    if words_of([*compiler, "-print-prog-name=cc1"]) != [str(FOLDER / "gcc" / "cc1")]:
        raise RuntimeError("gcc does not use the optimized cc1")
    return build_elfvet(" ".join(compiler)) == build_elfvet("gcc")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    root, counting, optimized = debian_12_root(X86_64), FOLDER / "counting", FOLDER / "optimized"
    counts = rewrite_root(root, counting, optimized)
    (FOLDER / "counts").unlink(missing_ok=True)
    changed = changed_programs(root, counting, ["env", f"ELFVET_PROFILE={FOLDER / 'counts'}"])
    changed += changed_programs(root, optimized, [])
    if changed:
        raise RuntimeError(f"these behave differently: {' '.join(changed)}")
    if not builds_the_same():
        raise RuntimeError("the optimized cc1 builds another elfvet")
    print_table(
        "Debian 12's x86-64 programs, with every block of every file hot",
        ["Programs that behave as before", "Files optimized", "Refused", "Blocks moved", "Profile moved"],
        [
            [
                str(len(PROGRAMS)),
                str(counts["files"]),
                str(counts["refused"]),
                f"{counts['blocks']:,}",
                f"{100 * counts['moved'] / counts['weight']:.1f}%",
            ]
        ],
    )
