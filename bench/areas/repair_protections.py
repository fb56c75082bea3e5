"""What added signing and landing pads cost and stop, under QEMU with PAuth and BTI enforced.

Instructions are counted within the repaired file alone. Its program must print what it printed before.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.areas._repairs import (FOLDER, PROGRAMS, command_in, cost_in_audits, debian_12_root, emulator,
                                  growth, inputs, outcome_of, preloadable, repair)
from bench.measure import ELFVET, ROOT, Command, corpus, print_table
from oracle.beliefs import Elfvet
from oracle.debian import AARCH64

FIXES = "unwind,pac-ret,bti"
PLUGIN = ROOT / "build" / "tools" / "qemu-plugin" / "elfvet-qemu.so"
COMMANDS = {program.package: program.command for program in PROGRAMS}


@dataclass
class Subject:
    name: str
    root: Path
    original: Path
    packages: list[str]  # whose commands use it

    def run(self, file: Path, package: str, options: Command) -> tuple[int, bytes, bytes]:
        """`file` takes the original's place."""
        command = command_in(self.root, AARCH64, COMMANDS[package],
                             [*emulator(), "-E", f"LD_LIBRARY_PATH={file.parent}", *options])
        return outcome_of([file if word == self.original else word for word in command], inputs())

    def count(self, file: Path, package: str) -> tuple[object, int]:
        counts = FOLDER / "counts.txt"
        outcome = self.run(file, package, ["-plugin", f"{PLUGIN},of={file},counts={counts}"])
        return outcome, int(dict(map(str.split, counts.read_text().splitlines()))["instructions"])

    def corrupt(self, file: Path, how: str) -> tuple[int, bytes, bytes]:
        settings = [f"LD_PRELOAD={preloadable(AARCH64, 'corrupt.c')}", f"SUBJECT={file}", f"CORRUPT={how}"]
        return self.run(file, self.packages[0], [word for setting in settings for word in ("-E", setting)])


def unsigned_functions(path: Path) -> int:
    findings = Elfvet(ELFVET).demand(path, "pac-ret")["findings"]
    return len({finding["function_address"] for finding in findings if finding["address"]})


def added_instructions(subject: Subject, old: Path, new: Path, package: str) -> str:
    (expected, before), (outcome, after) = subject.count(old, package), subject.count(new, package)
    if outcome != expected:
        raise RuntimeError(f"{package} behaves differently with {new}")
    return f"{growth(before, after)} ({package})"


def measure_subject(subject: Subject) -> list[str]:
    old, new = (FOLDER / subject.name / variant / subject.original.name for variant in ("old", "new"))
    for path in (old, new):
        path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(subject.original, old)
    report = repair(old, new, FIXES)
    if not report or b"diverted" not in subject.corrupt(old, "return")[1]:
        raise RuntimeError(f"{old} cannot be tried")
    needed = unsigned_functions(old)
    return [
        subject.name,
        f"{needed - unsigned_functions(new):,} of {needed:,}",
        ", ".join(added_instructions(subject, old, new, package) for package in subject.packages),
        growth(report["old_size"], report["new_size"]),
        "faults" if subject.corrupt(new, "return")[0] < 0 else "runs",
        "faults" if b"stopped at the target" in subject.corrupt(new, "jump")[1] else "runs",
        cost_in_audits(old, FIXES),
    ]


def main() -> None:
    debian_12 = debian_12_root(AARCH64)
    debian_13 = corpus("libc6:arm64", "libgcc-s1:arm64", "libpcre2-8-0:arm64", "ripgrep:arm64") / "arm64"
    libraries = Path("lib", AARCH64.triple)
    subjects = [
        Subject("ripgrep", debian_13, debian_13 / "usr" / "bin" / "rg", ["ripgrep"]),
        Subject("libstdc++", debian_12, debian_12 / "usr" / libraries / "libstdc++.so.6", ["cmake"]),
        Subject("libc", debian_12, debian_12 / libraries / "libc.so.6", ["cmake", "sed", "sqlite3"]),
    ]
    print_table("Debian 13's ripgrep and Debian 12's libraries, with signing and landing pads",
                ["File", "Signed, of those that need it", "Instructions", "Size", "An overwritten return",
                 "A jump past a pad", "CPU, in audits"],
                [measure_subject(subject) for subject in subjects])
