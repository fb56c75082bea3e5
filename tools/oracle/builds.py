"""The builds of the matrix: Lua for C, and yaml-cpp for C++ with exceptions."""

from pathlib import Path

from . import debian
from .debian import AARCH64, X86_64
from .toolchain import Build, Program, cached_folder


def lua_sources() -> list[Path]:
    return sorted(path for path in (debian.source("lua5.4") / "src").glob("*.c") if path.name != "luac.c")


def yaml_sources() -> list[Path]:
    """The library is one unit, since its files would each spend most of their time on the same headers."""
    files = sorted((debian.source("yaml-cpp") / "src").glob("*.cpp"))
    text = "".join(f'#include "{path}"\n' for path in files)
    folder = cached_folder("sources", "yaml-unit", [text],
                           lambda folder: (folder / "library.cc").write_text(text))
    return [folder / "library.cc", debian.ROOT / "bench" / "workloads" / "optimize" / "yaml.cc"]


LUA = Program("lua", lua_sources, lambda: ["-DLUA_USE_POSIX"], libraries=["-lm"])
YAML = Program("yaml", yaml_sources, lambda: [f"-I{debian.source('yaml-cpp')}/include"], is_cxx=True)

LLD = "-fuse-ld=lld"
# A library needs no sanitizer runtime to link, so only instrumented code is audited.
LIBRARY = "-shared"
FIXED = "-no-pie"

ON_BOTH_MACHINES = [
    (LUA, "gcc", "O0", "-O0", ""),
    (LUA, "gcc", "O2", "-O2", ""),
    (LUA, "gcc", "O2-static", "-O2", "-static"),
    (LUA, "gcc", "O3-lto", "-O3 -flto -flto-partition=one", ""),
    (LUA, "gcc", "Os", "-Os", ""),
    (LUA, "gcc", "O1-large", "-O1 -mcmodel=large -fno-pie", FIXED),
    (LUA, "gcc", "O2-sls", "-O2 -mharden-sls=all", ""),
    (LUA, "gcc", "O1-asan", "-O1 -fPIC -fsanitize=address", LIBRARY),
    (LUA, "clang", "O0", "-O0", LLD),
    (LUA, "clang", "O2", "-O2", LLD),
    (LUA, "clang", "O2-bfd", "-O2", "-fuse-ld=bfd"),
    (LUA, "clang", "O2-static-pie", "-O2", f"{LLD} -static-pie"),
    (LUA, "clang", "O3-lto", "-O3 -flto", LLD),
    (LUA, "clang", "Oz", "-Oz", LLD),
    (LUA, "clang", "O2-large", "-O2 -mcmodel=large -fno-pie", f"{LLD} {FIXED}"),
    (LUA, "clang", "O2-sls", "-O2 -mharden-sls=all", LLD),
    (LUA, "clang", "O1-ubsan", "-O1 -fPIC -fsanitize=undefined -fno-sanitize-link-runtime",
     f"{LLD} {LIBRARY}"),
    (YAML, "gcc", "O2-split", "-O2 -freorder-blocks-and-partition", ""),
    (YAML, "gcc", "O2-static-pie", "-O2 -freorder-blocks-and-partition", "-static-pie"),
    (YAML, "clang", "O2-split", "-O2 -fsplit-machine-functions -mllvm -mfs-split-ehcode", LLD),
    (YAML, "clang", "Os-lto-icf", "-Os -flto=thin -ffunction-sections",
     f"{LLD} -Wl,--icf=all,--gc-sections,--threads=1"),
]

ON_AARCH64 = [
    (LUA, "gcc", "O2-shadow-stack", "-O2 -fsanitize=shadow-call-stack -ffixed-x18 -fno-exceptions", ""),
    (LUA, "gcc", "O1-b-key-leaf", "-O1 -mbranch-protection=bti+pac-ret+leaf+b-key -march=armv8.3-a", ""),
    (LUA, "clang", "O2-shadow-stack", "-O2 -fsanitize=shadow-call-stack -ffixed-x18", LLD),
    (LUA, "clang", "O2-outlined", "-O2 -moutline", LLD),
    (LUA, "clang", "O1-hwasan", "-O1 -fPIC -fsanitize=hwaddress -fno-sanitize-link-runtime",
     f"{LLD} {LIBRARY}"),
    (YAML, "clang", "Oz-relative-vtables", "-Oz -fPIC -fexperimental-relative-c++-abi-vtables",
     f"{LLD} {LIBRARY}"),
]

ON_X86_64 = [
    (LUA, "gcc", "Oz", "-Oz", ""),
    (LUA, "gcc", "O2-thunks", "-O2 -fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk "
     "-fjump-tables", ""),
    (LUA, "gcc", "O2-large-pic", "-O2 -mcmodel=large", ""),
    (LUA, "clang", "O2-retpoline", "-O2 -fcf-protection=none -mretpoline", f"{LLD} -Wl,-z,retpolineplt"),
    (LUA, "clang", "Oz-outlined", "-Oz -mllvm -enable-machine-outliner -mno-red-zone", LLD),
    (LUA, "clang", "O1-block-sections", "-O1 -fbasic-block-sections=all", LLD),
    (LUA, "clang", "O1-asan", "-O1 -fPIC -fsanitize=address -fno-sanitize-link-runtime", f"{LLD} {LIBRARY}"),
]

BUILDS = [
    Build(program, machine, compiler, label, options, link_options)
    for machine, own in ((AARCH64, ON_AARCH64), (X86_64, ON_X86_64))
    for program, compiler, label, options, link_options in ON_BOTH_MACHINES + own
]
