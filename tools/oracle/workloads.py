"""The programs that the full run traces. A trace owes nothing to elfvet, so it is cached."""

import functools
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import debian, toolchain
from .builds import BUILDS
from .debian import AARCH64, X86_64, Machine
from .toolchain import Build, Program, cached_folder
from .tracing import Command, Tracers

INPUTS = Path(__file__).parent / "inputs"
TRACER_SOURCES = sorted((Path(__file__).parent / "tracer").glob("*.[chs]"))
LOADERS = {AARCH64: "ld-linux-aarch64.so.1", X86_64: "ld-linux-x86-64.so.2"}
PACKAGES = ["libssl3t64", "libssl-dev", "zlib1g", "libzstd1", "libgmp10", "libgmp-dev", "dav1d", "libdav1d7",
            "libxxhash0", "libsqlite3-0", "libsqlite3-dev", "bash", "libtinfo6", "ripgrep", "libpcre2-8-0",
            "age", "libyaml-cpp0.8", "libyaml-cpp-dev"]
ENCODER_PACKAGES = ["aom-tools", "libaom3", "libyuv0", "libjpeg62-turbo", "libwebm1"]

BUILD_ARGUMENTS: dict[str, Command] = {"lua": [INPUTS / "script.lua"], "yaml": ["2", "4"]}
# Stepping is hundreds of times slower than QEMU, so x86-64 runs only the builds that differ most.
STEPPED_BUILDS = ["lua-x86-64-gcc-O3-lto", "lua-x86-64-gcc-Oz", "lua-x86-64-gcc-O2-thunks",
                  "lua-x86-64-gcc-O2-large-pic", "lua-x86-64-clang-O2-static-pie",
                  "lua-x86-64-clang-O2-retpoline", "lua-x86-64-clang-Oz-outlined",
                  "lua-x86-64-clang-O1-block-sections"]


@dataclass(frozen=True)
class Workload:
    name: str
    machine: Machine
    prepare: Callable[[], Command]

    def trace(self, tracers: Tracers) -> Path:
        command = self.prepare()
        inputs = [*TRACER_SOURCES, *(word for word in command if isinstance(word, Path))]

        def record(folder: Path) -> None:
            print(f"tracing {self.name}", file=sys.stderr, flush=True)
            tracers.run(self.machine, command, folder / "trace")

        recipe = [path.read_bytes() for path in inputs] + [word for word in command if isinstance(word, str)]
        return cached_folder("traces", self.name, recipe, record) / "trace"


def root(machine: Machine) -> Path:
    return debian.root_with(machine, *PACKAGES)


def with_loader(machine: Machine, *command: str | Path) -> Command:
    """The command, run with Debian 13's libraries."""
    libraries = debian.libraries(machine)
    return [libraries / LOADERS[machine], "--library-path", str(libraries), *command]


def installed(machine: Machine, name: str, *arguments: str | Path) -> Command:
    return with_loader(machine, root(machine) / "usr" / "bin" / name, *arguments)


def driver(machine: Machine, source: Path, library: str, *arguments: str) -> Command:
    """A small program that calls a library of Debian's."""
    headers = root(machine) / "usr" / "include"
    options = [f"-I{headers}", f"-I{headers / machine.triple}"]
    program = Program(source.stem, lambda: [source], lambda: options, [library],
                      is_cxx=source.suffix == ".cc")
    return with_loader(machine, toolchain.make(Build(program, machine, "clang", "O1", "-O1", "-fuse-ld=lld")),
                       *arguments)


def built(build: Build) -> Command:
    """The stripped copy runs, since it is the harder one to audit."""
    command = [toolchain.stripped(toolchain.make(build)), *BUILD_ARGUMENTS[build.program.name]]
    return command if "-static" in build.link_options else with_loader(build.machine, *command)


def moving_pattern(size: int, frames: int) -> bytes:
    """A video in the Y4M format, with enough texture and motion for an encoder to use many of its tools."""
    video = bytearray(f"YUV4MPEG2 W{size} H{size} F25:1 C420jpeg\n".encode())
    for time in range(frames):
        video += b"FRAME\n"
        for side in (size, size // 2, size // 2):
            video += bytes(
                int(100 + 60 * math.sin((x + 1.5 * time) * (y + 9) / 150) + 40 * ((x + y - time) // 11 % 2))
                for y in range(side) for x in range(side))
    return video


def av1_video() -> Path:
    encoder = debian.root_with(X86_64, *ENCODER_PACKAGES) / "usr" / "bin" / "aomenc"
    command = with_loader(X86_64, encoder, "--quiet", "--ivf", "--cpu-used=3", "--end-usage=q",
                          "--cq-level=35", "--film-grain-test=1", "-o", "video.ivf", "video.y4m")
    video = moving_pattern(size=96, frames=6)

    def encode(folder: Path) -> None:
        (folder / "video.y4m").write_bytes(video)
        subprocess.run(command, check=True, cwd=folder)

    return cached_folder("sources", "video", [command, video], encode) / "video.ivf"


def can_run(build: Build) -> bool:
    """A library has no main program, and the C library sets up no shadow call stack."""
    if "-shared" in build.link_options or "shadow-call-stack" in build.options:
        return False
    if build.machine == X86_64:
        return build.name in STEPPED_BUILDS
    return "-mfs-split-ehcode" not in build.options  # the known fault clang-split-handler kills it


def for_machine(machine: Machine) -> list[Workload]:
    sqlite = debian.ROOT / "bench" / "workloads" / "optimize" / "sqlite.c"
    from_debian: dict[str, Callable[[], Command]] = {
        "gmp": lambda: driver(machine, INPUTS / "numbers.c", "-lgmp"),
        "openssl": lambda: driver(machine, INPUTS / "crypto.c", "-lcrypto"),
        "yaml-cpp": lambda: driver(machine, INPUTS / "documents.cc", "-lyaml-cpp"),
        "sqlite": lambda: driver(machine, sqlite, "-lsqlite3", "1", "5"),
        "dav1d": lambda: installed(machine, "dav1d", "--quiet", "--threads=1", "-i", av1_video(),
                                   "-o", "video.yuv"),
        "bash": lambda: installed(machine, "bash", INPUTS / "script.bash"),
        "ripgrep": lambda: installed(machine, "rg", "--no-config", "--threads=1", "--json", "(?-u)for [a-z]+",
                                     INPUTS / "script.lua"),
        "age": lambda: installed(machine, "age-keygen", "-o", "key"),
    }
    return [
        *(Workload(f"{name}-{machine.name}", machine, prepare) for name, prepare in from_debian.items()),
        *(Workload(build.name, machine, functools.partial(built, build))
          for build in BUILDS if build.machine == machine and can_run(build)),
    ]
