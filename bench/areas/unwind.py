"""`unwind dump` beside readelf, and its agreement with llvm-dwarfdump on the corpus."""

import subprocess
import sys
from pathlib import Path

from bench.measure import ELFVET, ROOT, Command, corpus, cpu_ratio, describe, in_turns, print_table

LIBRARY_FOLDERS = {"arm64": "usr/lib/aarch64-linux-gnu", "amd64": "usr/lib/x86_64-linux-gnu"}
LIBRARIES = ["libc.so.6", "libcrypto.so.3", "libssl.so.3", "libsqlite3.so.0", "libstdc++.so.6",
             "libgcrypt.so.20", "libgcc_s.so.1", "libm.so.6", "libLLVM.so.19.1"]


def speed_row(name: str, path: Path) -> list[str]:
    commands: list[Command] = [[ELFVET, "unwind", "dump", path],
                               ["readelf", "--debug-dump=frames-interp", path]]
    ours, readelf = in_turns(commands, 5)
    return [name, describe(ours), describe(readelf), cpu_ratio(readelf, ours)]


def agreement_row(name: str, folder: Path) -> list[str]:
    paths = [folder / library for library in LIBRARIES if (folder / library).exists()]
    rows = differing = 0
    for path in paths:
        counts = subprocess.run([sys.executable, ROOT / "tests" / "support" / "dwarfdump.py", ELFVET, path],
                                check=True, stdout=subprocess.PIPE).stdout.split()
        rows += int(counts[0])
        differing += int(counts[1])
    return [name, str(len(paths)), f"{rows:,}", str(differing)]


def main() -> None:
    root = corpus("cpu", "large")
    folders = {name: root / name / folder for name, folder in LIBRARY_FOLDERS.items()}
    print_table("Dumping libLLVM's unwind rows (CPU time, peak memory)",
                ["Machine", "elfvet", "readelf", "Speed-up"],
                [speed_row(name, folder / "libLLVM.so.19.1") for name, folder in folders.items()])
    print_table("Agreement with llvm-dwarfdump", ["Machine", "Libraries", "Rows", "Functions that differ"],
                [agreement_row(name, folder) for name, folder in folders.items()])
