"""x86-64 programs that are profiled, rewritten and timed on this machine."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence, Union

from bench.measure import ELFVET, ROOT, WORK, on_one_core, run_timed

SOURCES = ROOT / "bench" / "workloads" / "optimize"
FOLDER = WORK / "speedup"
C_OPTIONS = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", '-DELFVET_VERSION="0"']

Words = list[Union[str, Path]]


def output_of(command: Words) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def words_of(command: Words) -> list[str]:
    return output_of(command).decode().split()


@dataclass
class Subject:
    name: str
    file: Path  # the program or library to rewrite
    command: Callable[[Path], Words]  # that runs a variant of it
    training: Words
    held_out: Words

    def path(self, variant: str) -> Path:
        """A variant keeps the file's name, so that the loader finds a library."""
        folder = FOLDER / self.name / variant
        folder.mkdir(parents=True, exist_ok=True)
        return folder / self.file.name

    def copy(self, variant: str) -> Path:
        return Path(shutil.copy(self.file, self.path(variant)))

    def counting_command(self, profile: Path) -> Words:
        return ["env", f"ELFVET_PROFILE={profile}", *self.command(self.path("counting")), *self.training]

    def train(self) -> Path:
        profile = self.path("counting").with_name("profile")
        profile.unlink(missing_ok=True)
        output_of([ELFVET, "instrument", self.file, "-o", self.path("counting")])
        output_of(self.counting_command(profile))
        return profile

    def sample(self, runs: int) -> Path:
        """Timer samples, which any machine can record."""
        data = self.path("sampled").with_name("perf.data")
        repeat = ["sh", "-c", f'for _ in $(seq {runs}); do "$@"; done', "sh"]
        output_of(
            [
                "perf",
                "record",
                "-q",
                "--buildid-mmap",
                "-e",
                "cpu-clock:u",
                "-F",
                "20000",
                "-o",
                data,
                "--",
                *repeat,
                *self.command(self.copy("original")),
                *self.training,
            ]
        )
        profile = data.with_name("profile")
        profile.write_bytes(output_of(["perf", "script", "-F", "pid,ip", "--show-mmap-events", "-i", data]))
        return profile

    def optimize_command(self, profile: Path, variant: str) -> Words:
        return [ELFVET, "optimize", self.file, "--profile", profile, "-o", self.path(variant)]

    def time_variants(self, variants: Sequence[str], rounds: int) -> dict[str, list[float]]:
        """CPU seconds on the held-out input, on which all must print the same."""
        commands = {variant: [*self.command(self.path(variant)), *self.held_out] for variant in variants}
        if len({output_of(command) for command in commands.values()}) != 1:
            raise RuntimeError(f"a variant of {self.name} behaves differently")
        return time_in_turns(commands, rounds)


def time_in_turns(commands: dict[str, Words], rounds: int) -> dict[str, list[float]]:
    """Each round starts with another command, so that none always follows the same one."""
    names = list(commands)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    with on_one_core():
        for first in range(rounds):
            for turn in range(len(names)):
                name = names[(first + turn) % len(names)]
                seconds[name].append(run_timed(commands[name], (0,))[0])
    return seconds


def own_sources(*folders: str) -> list[Path]:
    return sorted(path for folder in folders for path in (ROOT / "src" / folder).glob("*.c"))


def translate(command: Words, sources: Sequence[Path], suffix: str) -> Words:
    outputs: Words = []
    (FOLDER / "inputs").mkdir(parents=True, exist_ok=True)
    for source in sources:
        outputs.append(FOLDER / "inputs" / f"{source.parent.name}-{source.stem}{suffix}")
        output_of([*command, *C_OPTIONS, source, "-o", outputs[-1]])
    return outputs


def bitcode(*folders: str) -> Words:
    command: Words = ["clang-22", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
    return translate(command, own_sources(*folders), ".bc")


def link_compiler(name: str, *libraries: str) -> Path:
    [headers, folder] = words_of(["llvm-config-22", "--includedir", "--libdir"])
    FOLDER.mkdir(parents=True, exist_ok=True)
    output_of(
        [
            "clang++-22",
            "-O2",
            f"-I{headers}",
            "-xc",
            SOURCES / "compile.c",
            "-fuse-ld=lld",
            "-Wl,--gc-sections,--emit-relocs,--build-id",
            f"-L{folder}",
            *libraries,
            "-o",
            FOLDER / name,
        ]
    )
    return FOLDER / name


def with_library(host: Path) -> Callable[[Path], Words]:
    return lambda library: ["env", f"LD_LIBRARY_PATH={library.parent}", host]


def library_of(host: Path, prefix: str) -> Path:
    listed = words_of(["ldd", host])
    return next(Path(word) for word in listed if os.path.isabs(word) and Path(word).name.startswith(prefix))
