"""The decoders' speed on whole .text sections, beside LLVM's disassembler and Zydis's full decode."""

import subprocess
from pathlib import Path
from statistics import median

from bench.measure import ROOT, WORK, Command, corpus, print_table, with_range

MACHINES = {"arm64": ("183", "LLVM 22"), "amd64": ("62", "Zydis")}
ROUNDS = 3
LIBRARIES = ["libcrypto.so.3", "libLLVM.so.19.1"]


def output_of(command: Command) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def build_timer() -> Path:
    timer, oracle = WORK / "decoder_speed", WORK / "llvm_oracle.o"
    output_of(["g++", "-O2", *output_of(["llvm-config-22", "--cxxflags"]), "-c",
               ROOT / "tests/isa/llvm_oracle.cpp", "-o", oracle])
    output_of(["gcc", "-O2", "-I", ROOT / "src", ROOT / "bench/decoder_speed.c", oracle,
               ROOT / "build/libcore.a", *output_of(["llvm-config-22", "--ldflags", "--libs"]),
               "-lZydis", "-lstdc++", "-o", timer])
    return timer


def speed_row(timer: Path, architecture: str, library: Path) -> list[str]:
    machine, peer_name = MACHINES[architecture]
    code = WORK / "decoder.text"
    output_of(["llvm-objcopy-22", "-O", "binary", "-j", ".text", library, code])
    runs = [[float(figure) for figure in output_of([timer, machine, code])] for _ in range(ROUNDS)]
    peer, decode, outline = (median(figures) for figures in zip(*runs))
    return [f"{architecture} {library.name}", f"{decode:.1f}", f"{outline:.1f}", f"{peer:.1f} ({peer_name})",
            with_range([run[1] / run[0] for run in runs])]


def compare_with_zydis(folder: Path) -> None:
    program = WORK / "decoder_agreement"
    output_of(["gcc", "-O2", "-I", ROOT / "src", ROOT / "bench/decoder_agreement.c", ROOT / "build/libcore.a",
               "-lZydis", "-lelf", "-lz", "-lzstd", "-o", program])
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    instructions, differences = map(int, output_of([program, *files]))
    print_table("The x86-64 table of forms, held against Zydis on the corpus", ["Instructions", "Different"],
                [[f"{instructions:,}", f"{differences:,}"]])
    if differences:
        raise SystemExit("the table of forms disagrees with Zydis")


def main() -> None:
    folder = corpus("cpu", "large")
    timer = build_timer()
    print_table("Decoding, in CPU nanoseconds per instruction",
                ["Code", "`decode`", "`outline`", "Peer", "`decode` / peer"],
                [speed_row(timer, architecture, next((folder / architecture / "usr/lib").glob(f"*/{name}")))
                 for architecture in MACHINES for name in LIBRARIES])
    compare_with_zydis(folder / "amd64")
