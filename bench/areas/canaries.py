"""How well `stack-protector/unprotected-function` agrees with GCC's -fstack-protector-strong."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from bench.measure import ELFVET, corpus, print_table
from oracle import toolchain
from oracle.builds import LUA, YAML
from oracle.debian import MACHINES

PROTECTED = ["bin/bash", "lib/*/libsqlite3.so.0", "lib/*/libssl.so.3"]


def audit(path: Path) -> Any:
    options = ["--checks", "stack-protector", "--require", "stack-protector", "--format", "json"]
    command = [str(ELFVET), "audit", *options, str(path)]
    return json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)["files"][0]


def listed(report: Any) -> list[str]:
    return [finding["function"] for finding in report["findings"] if finding["rule"].endswith("-function")]


def guarded(path: Path) -> set[str]:
    """According to LLVM's disassembler: the functions that can report a smashed stack."""
    listing = subprocess.check_output(["llvm-objdump-22", "-d", str(path)], text=True)
    bodies = re.findall(r"^\w+ <(.+?)>:\n((?:.+\n)*)", listing, re.MULTILINE)
    guarded = [name for name, body in bodies if "__stack_chk_fail" in body and "@" not in name]
    return {name.removesuffix(".cold") for name in guarded}


def recall_row(program: toolchain.Program, machine: Any) -> list[str]:
    wanted = guarded(toolchain.make(toolchain.Build(program, machine, "gcc", "O2", "-O2")))
    bare = toolchain.make(toolchain.Build(program, machine, "gcc", "O2-bare", "-O2 -fno-stack-protector"))
    found = wanted & set(listed(audit(bare)))
    return [f"{program.name}, {machine.name}", str(len(wanted)), f"{100 * len(found) / len(wanted):.1f}%"]


def main() -> None:
    print_table("Built without the protector", ["Program", "Functions that GCC guards", "Listed"],
                [recall_row(program, machine) for program in (LUA, YAML) for machine in MACHINES])
    root = corpus("cpu")
    reports = {str(path.relative_to(root)): audit(path)
               for pattern in PROTECTED for path in sorted(root.glob("a*/usr/" + pattern))}
    print_table("Protected Debian 13 files", ["File", "Functions", "Listed"],
                [[name, str(report["coverage"]["functions"]), str(len(listed(report)))]
                 for name, report in reports.items()])
