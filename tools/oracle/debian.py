"""The Debian 13 packages and sources that the instruments use, in a cache outside the tree."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("ELFVET_ORACLE_CACHE", USER_CACHE / "elfvet-oracle"))

TO_LINK = ["libc6", "libc6-dev", "libgcc-s1", "libgcc-14-dev", "libstdc++6", "libstdc++-14-dev"]


@dataclass(frozen=True)
class Machine:
    name: str
    debian_name: str
    triple: str
    pad_check: str  # elfvet's check of landing pads


AARCH64 = Machine("aarch64", "arm64", "aarch64-linux-gnu", "bti")
X86_64 = Machine("x86-64", "amd64", "x86_64-linux-gnu", "ibt")
MACHINES = [AARCH64, X86_64]


def fetch(tool: str, *names: str) -> Path:
    environment = {**os.environ, "ELFVET_CORPUS": str(CACHE)}
    printed = subprocess.check_output([ROOT / "tools" / tool, *names], env=environment)
    return Path(os.fsdecode(printed.strip()))


@functools.cache
def source(package: str) -> Path:
    return fetch("get-source", package)


@functools.cache
def root_with(machine: Machine, *packages: str) -> Path:
    """A root folder that holds these packages, and enough to link and run C and C++."""
    names = [f"{package}:{machine.debian_name}" for package in (*TO_LINK, *packages)]
    root = fetch("get-corpus", *names) / machine.debian_name
    # The linker script libc.so names the x86-64 loader by this link.
    if (root / "usr" / "lib64").is_dir() and not (root / "lib64").is_symlink():
        (root / "lib64").symlink_to("usr/lib64")
    return root


def libraries(machine: Machine) -> Path:
    return root_with(machine) / "usr" / "lib" / machine.triple
