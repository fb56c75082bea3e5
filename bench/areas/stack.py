"""What the stack checks cost beside pac-ret, and what they find in the corpus."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from bench.measure import ELFVET, Command, corpus, cpu_ratio, in_turns, print_table

ARM64 = "arm64/usr/lib/aarch64-linux-gnu/"
AMD64 = "amd64/usr/lib/x86_64-linux-gnu/"
CHECKS = "stack-clash,stack-protector"
RULES = ["unprobed-gap", "unbounded-allocation", "unchecked-exit", "exposed-return-address"]
TIMED = ["libcrypto.so.3", "libsqlite3.so.0", "libc.so.6"]
SURVEYED = [ARM64 + "libc.so.6", ARM64 + "libstdc++.so.6", ARM64 + "libcrypto.so.3", ARM64 + "libssl.so.3",
            ARM64 + "libsqlite3.so.0", "arm64/usr/bin/bash", AMD64 + "libc.so.6", AMD64 + "libcrypto.so.3",
            AMD64 + "libsqlite3.so.0", "amd64/usr/bin/bash"]


def cost_row(path: Path) -> list[str]:
    commands: list[Command] = [[ELFVET, "audit", "-j1", "--checks", checks, path]
                               for checks in ("pac-ret", "pac-ret," + CHECKS)]
    alone, together = in_turns(commands, 9, (0, 1))
    return [path.name, cpu_ratio(together, alone)]


def findings_row(root: Path, name: str) -> list[str]:
    output = subprocess.run([ELFVET, "audit", "--checks", CHECKS, "--format", "json", root / name],
                            check=False, stdout=subprocess.PIPE).stdout
    counts = Counter(finding["rule"].split("/")[1] for finding in json.loads(output)["files"][0]["findings"])
    return [f"{Path(name).parts[0]} {Path(name).name}", *(str(counts[rule]) for rule in RULES)]


def main() -> None:
    root = corpus("cpu")
    print_table("CPU time on arm64", ["File", "pac-ret and both stack checks, over pac-ret alone"],
                [cost_row(root / ARM64 / name) for name in TIMED])
    print_table("Stack findings", ["File", *RULES], [findings_row(root, name) for name in SURVEYED])
