"""The checks of headers beside checksec, and `process` beside the real loader, on this machine's /usr/bin."""

import json
import os
import re
import statistics
import subprocess
from pathlib import Path

from bench.measure import ELFVET, Command, on_one_core, print_table, run_timed

FOLDER = Path("/usr/bin")
CHECKS = "nx,pie,relro,fortify,search-path,page-size"
# checksec takes minutes for the whole folder, so it may be given only every Nth file.
STEP = int(os.environ.get("CHECKSEC_STEP", "1"))


def elf_files() -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in sorted(FOLDER.iterdir())
            if path.is_file() and not path.is_symlink() and is_elf(path)]


def cpu_seconds(commands: list[Command], runs: int) -> list[float]:
    with on_one_core():
        return [sum(run_timed(command, (0, 1))[0] for command in commands) for _ in range(runs)]


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.3f} ({min(seconds):.3f} to {max(seconds):.3f})"


def compare_with_checksec(files: list[Path]) -> None:
    ours = cpu_seconds([[ELFVET, "audit", "-j1", "--checks", CHECKS, "--page-size", "4096", *files]], 9)
    theirs = cpu_seconds([["checksec", f"--file={path}"] for path in files], 3)
    ratio = statistics.median(theirs) / statistics.median(ours)
    print_table("CPU seconds for the six checks of headers", ["Files", "elfvet", "checksec", "Ratio"],
                [[str(len(files)), spread(ours), spread(theirs), f"{ratio:.0f}"]])


def listed_by_loader(interpreter: str, program: str) -> set[str]:
    listing = subprocess.run(["env", "-i", interpreter, "--list", program], capture_output=True, text=True,
                             check=False)
    return {os.path.realpath(path) for path in re.findall(r"(/\S+) \(0x", listing.stdout)} | {program,
                                                                                              interpreter}


def compare_with_loader() -> None:
    command: Command = [ELFVET, "process", "--format", "json", FOLDER]
    programs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["programs"]
    found = [[module["path"] for module in program["modules"]] for program in programs]
    dynamic = [paths for paths in found if len(paths) > 1]
    differing = [paths[0] for paths in dynamic if set(paths) != listed_by_loader(paths[-1], paths[0])]
    print_table("process beside ld.so --list", ["Dynamic programs", "CPU seconds", "Differing"],
                [[str(len(dynamic)), spread(cpu_seconds([command], 5)), " ".join(differing) or "none"]])


def main() -> None:
    compare_with_loader()
    compare_with_checksec(elf_files()[::STEP])
