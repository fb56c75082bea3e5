"""Compiles and links hardened programs. Each result is cached under a hash of what made it."""

import functools
import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from . import debian
from .debian import AARCH64, X86_64, Machine

HARDENING = ["-fstack-protector-strong", "-fstack-clash-protection", "-D_FORTIFY_SOURCE=2", "-fPIE",
             "-fasynchronous-unwind-tables"]
BRANCH_PROTECTION = {AARCH64: "-mbranch-protection=standard", X86_64: "-fcf-protection"}
LINK_HARDENING = ["-Wl,-z,relro,-z,now,-z,noexecstack"]


@dataclass(frozen=True)
class Program:
    name: str
    sources: Callable[[], Sequence[Path]]
    options: Callable[[], Sequence[str]] = list
    libraries: Sequence[str] = ()
    is_cxx: bool = False


@dataclass(frozen=True)
class Build:
    program: Program
    machine: Machine
    compiler: str  # "gcc" or "clang"
    label: str
    options: str  # for compiling and linking. They follow the hardening, so they can override it.
    link_options: str = ""

    @property
    def name(self) -> str:
        return f"{self.program.name}-{self.machine.name}-{self.compiler}-{self.label}"


def cached_folder(kind: str, name: str, recipe: Sequence[object], fill: Callable[[Path], object]) -> Path:
    """The folder for this recipe. `fill` makes its contents the first time, whole or not at all."""
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
    folder = debian.CACHE / kind / f"{name}-{digest}"
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        fill(partial)
        partial.rename(folder)
    return folder


@functools.cache
def version_of(compiler: str) -> bytes:
    return subprocess.check_output([compiler, "--version"])


def driver(build: Build) -> list[str]:
    if build.compiler == "gcc":
        command = [f"{build.machine.triple}-{'g++' if build.program.is_cxx else 'gcc'}"]
    else:
        command = ["clang++-22" if build.program.is_cxx else "clang-22", f"--target={build.machine.triple}",
                   "-Qunused-arguments"]
    return [*command, "-w", *HARDENING, BRANCH_PROTECTION[build.machine], *build.options.split()]


def debian_13_runtime(build: Build) -> list[str]:
    """One object without the BTI or IBT mark takes it from the whole file, and Debian 12's have none."""
    root = debian.root_with(build.machine)
    gcc_files = root / "usr" / "lib" / "gcc" / build.machine.triple / "14"
    if build.compiler == "clang":
        return [f"--sysroot={root}", f"--gcc-install-dir={gcc_files}"]
    folders = [gcc_files, debian.libraries(build.machine)]
    return [f"--sysroot={root}", *(f"{option}{folder}" for folder in folders for option in ("-B", "-L"))]


def compile_objects(build: Build) -> list[Path]:
    sources = build.program.sources()
    command = [*driver(build), *build.program.options(), "-c", *map(str, sources)]
    recipe = [command, version_of(command[0]), [source.read_bytes() for source in sources]]
    folder = cached_folder("objects", build.program.name, recipe,
                           lambda folder: subprocess.run(command, check=True, cwd=folder))
    return sorted(folder.glob("*.o"))


def make(build: Build) -> Path:
    """The linked file. Its stripped copy lies beside it."""
    name = build.program.name
    command = [*driver(build), *debian_13_runtime(build), *LINK_HARDENING, *build.link_options.split(),
               *map(str, compile_objects(build)), *build.program.libraries, "-o", name]

    def link(folder: Path) -> None:
        subprocess.run(command, check=True, cwd=folder)
        subprocess.run([f"{build.machine.triple}-strip", name, "-o", stripped(folder / name)],
                       check=True, cwd=folder)

    return cached_folder("builds", build.name, command, link) / name


def stripped(path: Path) -> Path:
    return path.with_name(path.name + ".stripped")
