"""How many causes real files have, how long their text report is, and what finding the causes costs."""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from bench.measure import ELFVET, Command, corpus, print_table

LIBRARIES = "arm64/usr/lib/aarch64-linux-gnu"
FILES = ["arm64/usr/bin/age", "arm64/usr/bin/rg", f"{LIBRARIES}/libcrypto.so.3", f"{LIBRARIES}/libc.so.6"]
# Paths of further files, such as those of npm packages, with colons between them.
MORE_FILES = [Path(path) for path in os.environ.get("CAUSES_FILES", "").split(":") if path]


def output_of(command: Command) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):
        raise subprocess.CalledProcessError(result.returncode, command, stderr=result.stderr)
    return result.stdout


def added_instructions(path: Path) -> float:
    """Those spent on causes, as a share of all the others."""
    with tempfile.NamedTemporaryFile() as profile:
        output_of(["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}",
                   ELFVET, "audit", "-j1", path])
        table = output_of(["callgrind_annotate", "--inclusive=yes", "--threshold=100", "--auto=no",
                           profile.name])

    def count(name: str) -> int:
        # Callgrind takes the jumps between a function and its cold part for recursion, and counts twice.
        numbers = re.findall(rf"^ *([\d,]+) .*{name}(?!.*\.cold)", table, re.MULTILINE)
        return max(int(number.replace(",", "")) for number in numbers)

    return count(":causes_find") / (count("PROGRAM TOTALS") - count(":causes_find"))


def describe(path: Path) -> list[str]:
    (file,) = json.loads(output_of([ELFVET, "audit", "--format", "json", path]))["files"]
    per_check = Counter(cause["check"] for cause in file["causes"])
    lines = output_of([ELFVET, "audit", path]).count("\n")
    counts = [len(file["findings"]), len(file["causes"]), max(per_check.values(), default=0), lines]
    return [path.name, *(f"{count:,}" for count in counts), f"{added_instructions(path):.1%}"]


def main() -> None:
    root = corpus("age:arm64", "ripgrep:arm64", "libssl3t64:arm64", "libc6:arm64")
    print_table("Causes, with the default checks",
                ["File", "Findings", "Causes", "Most of one check", "Lines of text", "Instructions added"],
                [describe(path) for path in [*(root / name for name in FILES), *MORE_FILES]])
