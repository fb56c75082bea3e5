"""Mended unwind tables of Debian 13's files, judged by the audit, by the execution oracle and by libgcc."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.areas._repairs import FOLDER, cost_in_audits, emulator, growth, inputs, preloadable, repair
from bench.measure import ELFVET, ROOT, Command, print_table
from oracle import debian, workloads
from oracle.beliefs import Elfvet, UnwindTable
from oracle.compare_rows import wrong_rows
from oracle.debian import AARCH64, MACHINES, Machine
from oracle.observations import Observations, read_traces
from oracle.tracing import ENVIRONMENT, Tracers

PACKAGES = ["busybox", "libjpeg-turbo-progs", "libjpeg62-turbo", "gzip", "mawk"]
SCRIPT = workloads.INPUTS / "script.lua"
COUNT_WORDS = "NR < 20 { for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w, n[w] / 3 }"


@dataclass
class Subject:
    name: str
    machine: Machine
    original: Path
    command: Command  # the loader, its option for the libraries' path, that path, and then the program

    def path(self, variant: str) -> Path:
        folder = FOLDER / f"{self.name}-{self.machine.name}" / variant
        folder.mkdir(parents=True, exist_ok=True)
        return folder / self.original.name

    def command_with(self, file: Path, *loader_options: str) -> Command:
        loader, option, libraries, *words = self.command
        return [loader, option, f"{file.parent}:{libraries}", *loader_options,
                *(file if word == self.original else word for word in words)]

    def repair(self, old: Path) -> Path:
        if not repair(old, self.path("new"), "unwind"):
            raise RuntimeError(f"{old} was refused")
        return self.path("new")

    def observe(self, file: Path) -> Observations:
        trace = file.with_name("trace")
        Tracers(ROOT / "build").run(self.machine, self.command_with(file), trace)
        [seen] = [seen for seen in read_traces([trace]) if seen.path == file.resolve()]
        return seen

    def backtraces(self, file: Path, addresses: set[int]) -> dict[str, str]:
        """For each of these instructions that ran, a hash of libgcc's backtrace; "" if that fell short."""
        folder = self.path("backtraces").parent
        (folder / "addresses").write_text("".join(f"{address:x}\n" for address in sorted(addresses)))
        command = self.command_with(file, "--preload", str(preloadable(self.machine, "every_instruction.c")))
        settings = {**ENVIRONMENT, "SUBJECT": str(file), "ADDRESSES": "addresses", "BACKTRACES": "backtraces"}
        subprocess.run([*(emulator() if self.machine == AARCH64 else ()), *command], check=True, cwd=folder,
                       env=settings, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        lines = map(str.split, (folder / "backtraces").read_text().splitlines())
        return {address: frames if is_complete == "1" else "" for address, is_complete, frames in lines}


def faulty_functions(path: Path) -> int:
    findings = Elfvet(ELFVET).demand(path, "unwind")["findings"]
    return len({finding["function_address"] for finding in findings})


def failures(backtraces: dict[str, str]) -> int:
    return list(backtraces.values()).count("")


def mend(subject: Subject) -> list[str]:
    old, new = subject.original, subject.repair(subject.original)
    seen = subject.observe(new)
    wrong = wrong_rows(seen, UnwindTable(Elfvet(ELFVET), new))
    only_frame_pointer = list(wrong.values()).count({"fp"})
    before, after = subject.backtraces(old, seen.ran), subject.backtraces(new, seen.ran)
    return [
        subject.name,
        subject.machine.name,
        f"{faulty_functions(old):,} to {faulty_functions(new)}",
        f"{len(seen.ran):,}",
        f"{len(seen.without_row):,}",
        f"{len(wrong) - only_frame_pointer:,}",
        f"{only_frame_pointer:,}",
        f"{failures(before):,} to {failures(after)}",
        growth(old.stat().st_size, new.stat().st_size),
        cost_in_audits(old, "unwind"),
    ]


def restore(subject: Subject) -> list[str]:
    """Only the backtraces that the compiler's own tables complete can be compared."""
    bare = subject.path("bare")
    subprocess.run([f"{subject.machine.triple}-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr",
                    subject.original, bare], check=True)
    new = subject.repair(bare)
    addresses = subject.observe(new).ran
    before, after = subject.backtraces(subject.original, addresses), subject.backtraces(new, addresses)
    compared = [address for address in before if before[address]]
    differing = sum(after.get(address) != before[address] for address in compared)
    return [subject.name, subject.machine.name, f"{len(compared):,}", str(differing)]


def program(machine: Machine, name: str, *arguments: str | Path) -> Subject:
    path = debian.root_with(machine, *PACKAGES) / "usr" / "bin" / name
    return Subject(name, machine, path, workloads.installed(machine, name, *arguments))


def to_mend(machine: Machine) -> list[Subject]:
    prepare = {workload.name: workload.prepare for workload in workloads.for_machine(machine)}
    libraries = debian.libraries(machine)
    return [
        program(machine, "busybox", "awk", COUNT_WORDS, SCRIPT),
        Subject("libjpeg-turbo", machine, libraries / "libjpeg.so.62",
                program(machine, "cjpeg", inputs() / "picture.ppm").command),
        Subject("ripgrep", machine, workloads.root(machine) / "usr" / "bin" / "rg",
                prepare[f"ripgrep-{machine.name}"]()),
        Subject("dav1d", machine, libraries / "libdav1d.so.7", prepare[f"dav1d-{machine.name}"]()),
        Subject("GMP", machine, libraries / "libgmp.so.10", prepare[f"gmp-{machine.name}"]()),
    ]


def to_restore(machine: Machine) -> list[Subject]:
    """A shell cannot be among them: it dies of the breakpoints that start the backtraces."""
    return [program(machine, "gzip", "-c", SCRIPT), program(machine, "mawk", COUNT_WORDS, SCRIPT)]


def main() -> None:
    print_table("Before and after `--fix unwind`",
                ["File", "Machine", "Functions with a finding", "Instructions that ran", "No row",
                 "Wrong row", "Only the frame pointer lost", "Failed backtraces", "Size", "CPU, in audits"],
                [mend(subject) for machine in MACHINES for subject in to_mend(machine)])
    print_table("Programs whose tables were removed and then repaired",
                ["Program", "Machine", "Backtraces compared", "Different"],
                [restore(subject) for machine in MACHINES for subject in to_restore(machine)])
