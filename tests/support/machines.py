"""Builds, counts, rewrites and runs programs for either machine."""

import collections
import os
import re
from dataclasses import dataclass
from pathlib import Path

from support.rewrites import CLANG, GCC, PROGRAMS, SYSROOT, rewrite
from support.tools import CROSS, QEMU, elfvet_json, run


def read_trace(log):
    """Thread by thread. QEMU may log an instruction and then stop before it, to run and log it later."""
    steps = []
    for line in log.read_text().splitlines():
        if started := re.match(r"Trace (\d+).*?\[\w+/(\w+)/", line):
            steps.append((started[1], int(started[2], 16)))
        elif stopped := re.match(r"Stopped execution .*?\[(\w+)\]", line):
            address = int(stopped[1], 16)
            steps.pop(next(index for index in reversed(range(len(steps))) if steps[index][1] == address))
    return [address for _, address in sorted(steps, key=lambda step: step[0])]


@dataclass
class Machine:
    name: str
    compilers: dict
    protection: list  # the compiler's flags
    binutils: str  # the prefix of their names
    emulator: list
    sysroot: str
    is_host: bool

    def build(self, folder, source, *flags, compiler="gcc", name="program"):
        extra = ["-std=c++14", "-lstdc++"] if str(source).endswith(".cc") else []
        run(
            self.compilers[compiler],
            "-O2",
            "-w",
            self.protection,
            "-Wl,--build-id",
            PROGRAMS / source,
            *flags,
            extra,
            "-o",
            folder / name,
        )
        return folder / name

    def command(self, program, *arguments):
        return [*([] if self.is_host else self.emulator), program, *arguments]

    def environment(self, **settings):
        return {**os.environ, "QEMU_LD_PREFIX": self.sysroot, **{k: str(v) for k, v in settings.items()}}

    def run(self, program, *arguments, check=True, **settings):
        return run(self.command(program, *arguments), check=check, env=self.environment(**settings))

    def count(self, program, *arguments):
        """The profile from one run of the program's counting build."""
        profile = Path(f"{program}.counts")
        profile.unlink(missing_ok=True)
        self.run(instrument(program), *arguments, ELFVET_PROFILE=profile)
        return profile

    def optimize(self, program, *options):
        return rewrite(program, self.count(program), *options)

    def tool(self, name, *arguments, **options):
        return run(self.binutils + name, *arguments, **options).stdout

    def trace(self, program, *arguments):
        """The address of each instruction that a fixed-address program runs in itself, according to QEMU."""
        option = (
            "-one-insn-per-tb" if "-one-insn-per-tb" in run(self.emulator, "--help").stdout else "-singlestep"
        )
        log = Path(f"{program}.trace")
        run(
            self.emulator,
            option,
            "-d",
            "exec,nochain",
            "-dfilter",
            "0..0xfffffff",
            "-D",
            log,
            program,
            *arguments,
            env=self.environment(),
        )
        return read_trace(log)


AARCH64 = Machine(
    "aarch64", {"gcc": GCC, "clang": CLANG}, ["-mbranch-protection=standard"], CROSS, QEMU, SYSROOT, False
)
X86_64 = Machine(
    "x86-64",
    {"gcc": ["gcc"], "clang": ["clang-22", "-fuse-ld=lld"]},
    ["-fcf-protection"],
    "",
    ["qemu-x86_64"],
    "/",
    True,
)
MACHINES = [AARCH64, X86_64]


def name_of(machine):
    return machine.name


def instrument(program, output=None):
    output = output or Path(f"{program}.counting")
    elfvet_json("instrument", program, "-o", output, schema="instrument", status=0)
    return output


def taken_branches(trace, code):
    """How often control went from an instruction to another than the next. `code` has their addresses."""
    following = dict(zip(code, list(code)[1:]))
    return collections.Counter(pair for pair in zip(trace, trace[1:]) if following.get(pair[0]) != pair[1])
