"""SFrame: lookups beside libsframe, and `sframe add`."""

import json
import os
import subprocess
from pathlib import Path
from typing import Optional, Sequence, Union

from bench.measure import ELFVET, ROOT, WORK, Command, corpus, describe, in_turns, print_table, with_range

SOURCES = ROOT / "bench" / "sframe"
FOLDER = WORK / "sframe"
NO_MICROMAMBA = 3
LIBRARIES = {
    f"{name} {arch}": f"{arch}/usr/lib/{triple}-linux-gnu/{file}"
    for arch, triple in [("amd64", "x86_64"), ("arm64", "aarch64")]
    for name, file in [("libc", "libc.so.6"), ("libcrypto", "libcrypto.so.3"), ("libLLVM", "libLLVM.so.19.1")]
}
ROUNDS = 5


def output(*command: Union[str, Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def newest_binutils() -> Optional[Path]:
    fetched = subprocess.run([ROOT / "tools" / "get-binutils"], stdout=subprocess.PIPE)
    if fetched.returncode == NO_MICROMAMBA:
        return None
    fetched.check_returncode()
    return Path(os.fsdecode(fetched.stdout.strip()))


def compile_program(name: str, extra: Command) -> Path:
    output("gcc", "-O2", "-I", ROOT / "include", SOURCES / f"{name}.c", "-o", FOLDER / name,
           ROOT / "build" / "src" / "sframe" / "libelfvet-sframe.a", *extra)
    return FOLDER / name


def find_section(path: Path, name: str) -> tuple[int, int, int]:
    """Its offset, size and address."""
    listing = json.loads(output("llvm-readobj-22", "--sections", "--elf-output-style=JSON", path))
    sections = (entry["Section"] for entry in listing[0]["Sections"])
    found = next(section for section in sections if section["Name"]["Name"] == name)
    return found["Offset"], found["Size"], found["Address"]


def lookup_row(program: Path, label: str, rewritten: Path) -> list[str]:
    _, code_size, code_start = find_section(rewritten, ".text")
    numbers = [*find_section(rewritten, ".sframe"), code_start, code_start + code_size]
    rounds = [map(float, output(program, rewritten, *map(str, numbers)).split()) for _ in range(ROUNDS)]
    theirs, in_place, indexed, opening, indexing = zip(*rounds)

    def speed_up(costs: Sequence[float]) -> str:
        ratios = [their / our for their, our in zip(theirs, costs)]
        return with_range(ratios, "{:.1f}") if theirs[0] else "not run"

    return [label, with_range(indexed, "{:.0f}"), speed_up(in_place), speed_up(indexed),
            *(with_range([time / 1e6 for time in times], "{:.1f}") for times in (opening, indexing))]


def add_row(label: str, original: Path, rewritten: Path) -> list[str]:
    """Leaves the version 3 copy in `rewritten`."""
    left_out = []
    for version in "23":
        add: Command = [ELFVET, "sframe", "add", original, "-o", rewritten, "--sframe-version", version]
        report = json.loads(output(*add, "--format", "json"))
        left_out.append(str(len(report["left_out"])))
    costs = in_turns([add, [ELFVET, "sframe", "check", rewritten]], ROUNDS)
    return [label, f"{report['table']['function_count'] + len(report['left_out']):,}", *left_out,
            f"{report['table']['size'] / 1024:,.0f}",
            *map(describe, costs)]


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    root = corpus("cpu", "large")
    binutils = newest_binutils()
    peer: Command = ["-DWITH_LIBSFRAME", "-idirafter", binutils / "include",
                     binutils / "lib" / "libsframe.a"] if binutils else []
    program = compile_program("lookup", peer)
    rewritten = FOLDER / "rewritten.so"
    additions, lookups = [], []
    for label, path in LIBRARIES.items():
        additions.append(add_row(label, root / path, rewritten))
        lookups.append(lookup_row(program, label, rewritten))
    rewritten.unlink()

    print_table("sframe add", ["Library", "Functions", "Left out of v2", "Left out of v3", "Table, KiB",
                               "`add`", "`check`"], additions)
    print_table("Random SFrame lookups", ["Library", "Indexed, ns", "Speed-up in place", "Speed-up indexed",
                                          "Open, ms", "Index, ms"], lookups)
