"""Waivers and baselines at sizes where a cost that grows faster than its input would show."""

import io
import statistics
import subprocess
import tarfile
from pathlib import Path
from typing import Callable

from bench.measure import ELFVET, WORK, Command, print_table, run_timed

FOLDER = WORK / "gate"
AUDIT: Command = [ELFVET, "audit", "-j1", "--require", "pac-ret"]
RUNS = 7


def unprotected_object(functions: int) -> Path:
    """Each function has one gap. One more is signed, so that the file uses pac-ret."""
    def function(name: str, sign: str = "", authenticate: str = "") -> str:
        return (f".type {name}, %function\n{name}: {sign}\nstp x29, x30, [sp, -16]!\nbl puts\n"
                f"ldp x29, x30, [sp], 16\n{authenticate}\nret\n.size {name}, . - {name}\n")

    source = function("signed", "paciasp", "autiasp") + "".join(function(f"f{n}") for n in range(functions))
    path = FOLDER / "gaps.o"
    subprocess.run(["aarch64-linux-gnu-as", "-o", path], input=source, text=True, check=True)
    return path


def package(name: str, numbers: range) -> Path:
    member = unprotected_object(1).read_bytes()
    with tarfile.open(FOLDER / name, "w") as archive:
        for number in numbers:
            entry = tarfile.TarInfo(f"part-{number}.o")
            entry.size = len(member)
            archive.addfile(entry, io.BytesIO(member))
    return FOLDER / name


def waivers(line: str, count: int) -> Command:
    path = FOLDER / "waivers.txt"
    path.write_text("".join(line.format(number) + " accepted\n" for number in range(count)))
    return ["--waivers", path]


def waivers_by_name(count: int) -> Command:
    return [*AUDIT, unprotected_object(count), *waivers("pac-ret gaps.o f{}", count)]


def waivers_by_pattern(count: int) -> Command:
    return [*AUDIT, unprotected_object(count), *waivers("pac-ret *.o *f{}", count)]


def waivers_by_member(count: int) -> Command:
    return [*AUDIT, package("p.tar", range(count)), *waivers("pac-ret part-{}.o f0", count)]


def renumbered_members(count: int) -> Command:
    baseline = FOLDER / "baseline.json"
    run_timed([*AUDIT, package("p_1.0.tar", range(count)), "--format", "json", "-o", baseline], [1])
    return [*AUDIT, "--strict", package("p_1.1.tar", range(count, 2 * count)), "--baseline", baseline]


def measure_case(title: str, prepare: Callable[[int], Command], count: int) -> list[str]:
    """The run must exit with 0, which shows that every finding was covered."""
    command = prepare(count)
    milliseconds = [1000 * run_timed(command, [0])[0] for _ in range(RUNS)]
    median = statistics.median(milliseconds)
    return [title, f"{count:,}", f"{median:.0f} ({min(milliseconds):.0f} to {max(milliseconds):.0f})",
            f"{1000 * median / count:.1f}"]


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    cases = [
        ("Waivers for one file, by name", waivers_by_name, 10_000),
        ("Waivers for one file, by pattern", waivers_by_pattern, 10_000),
        ("Waivers, one for each member", waivers_by_member, 10_000),
        ("Renumbered members against a baseline", renumbered_members, 4_000),
    ]
    print_table(f"The whole audit on one thread: the median of {RUNS} runs, and their range",
                ["Case", "Count", "CPU ms", "µs each"],
                [measure_case(title, prepare, size) for title, prepare, count in cases
                 for size in (count // 4, count, count * 4)])
