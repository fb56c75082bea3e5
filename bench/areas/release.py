"""The audit's CPU time beside that of the last release, with that release's checks."""

import os
import subprocess
from pathlib import Path
from statistics import median

from bench.measure import ELFVET, ROOT, WORK, corpus, on_one_core, print_table, run_timed

RELEASE = "4678659"
ROUNDS = 21
ARM64 = "arm64/usr/lib/aarch64-linux-gnu/"
AMD64 = "amd64/usr/lib/x86_64-linux-gnu/"
CASES = [
    (ARM64 + "libcrypto.so.3", "pac-ret"),
    (ARM64 + "libcrypto.so.3", "pac-ret,bti,stack-clash,stack-protector,unwind"),
    (ARM64 + "libstdc++.so.6", "pac-ret,bti,stack-clash,stack-protector,unwind"),
    (AMD64 + "libsqlite3.so.0", "ibt,stack-clash,stack-protector,unwind"),
]


def released_program() -> Path:
    """$ELFVET_RELEASE, or a build from this repository's history."""
    if "ELFVET_RELEASE" in os.environ:
        return Path(os.environ["ELFVET_RELEASE"])
    folder = WORK / f"release-{RELEASE}"
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], check=True,
                   input=subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE]))
    subprocess.run(["make", "-s", "-C", folder], check=True, stdout=subprocess.DEVNULL)
    return folder / "build" / "elfvet"


def ratio_row(release: Path, path: Path, checks: str) -> list[str]:
    def seconds(program: Path) -> float:
        return run_timed([program, "audit", "-j1", "--checks", checks, path], (0, 1))[0]

    with on_one_core():
        ratios = [seconds(ELFVET) / seconds(release) for _ in range(ROUNDS)]
    return [path.name, checks, f"{median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}"]


def main() -> None:
    release, root = released_program(), corpus("cpu")
    print_table(f"CPU time over that of {RELEASE}, in turns", ["File", "Checks", "Median", "Range"],
                [ratio_row(release, root / name, checks) for name, checks in CASES])
