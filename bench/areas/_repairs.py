"""What the benchmarks of `repair` share: Debian 12's programs, their inputs, and ways to run them."""

import json
import random
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from bench.measure import ELFVET, ROOT, WORK, Command, on_one_core, run_timed, with_range
from oracle.beliefs import Json
from oracle.debian import AARCH64, Machine, fetch
from oracle.workloads import INPUTS, LOADERS

SOURCES = ROOT / "bench" / "workloads" / "repair"
FOLDER = WORK / "repair"
SUITES = "bookworm,bookworm-security"
ENFORCING_CPU = "max,pauth-impdef=on"
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
TIMED_RUNS = 5


@dataclass(frozen=True)
class Program:
    """The command's first word is a path in the root. It runs among inputs(), and reads `text`."""

    package: str
    command: str
    status: int = 0


COUNT_WORDS = "'{ n[$1] += $2 } END { for (w in n) s += n[w] * n[w] % 97; print s, NR }'"
PROGRAMS = [
    Program("age", "usr/bin/age --version"),
    Program("bash", "bin/bash script.bash"),
    Program("bash-static", "bin/bash-static script.bash"),
    Program("bc", "usr/bin/bc -l sums.bc"),
    Program("busybox", f"bin/busybox awk {COUNT_WORDS}"),
    Program("bzip2", "bin/bzip2"),
    Program("cmake", "usr/bin/cmake -P script.cmake"),
    Program("coreutils", "usr/bin/sort -k2"),
    Program("dash", "bin/dash -c 'for i in 1 2; do (exit $i) || echo $(($? * 7)); done; ${unset?}'", 2),
    Program("diffutils", "usr/bin/diff text script.lua", 1),
    Program("fd-find", "usr/lib/cargo/bin/fd --no-ignore '^script.l'"),
    Program("gawk", f"usr/bin/gawk -M {COUNT_WORDS}"),
    Program("git", "usr/bin/git diff --no-index --word-diff script.bash script.lua", 1),
    Program("grep", r"bin/grep -P '(a|b)\w+\s\d{2}'"),
    Program("gzip", "bin/gzip -9n"),
    # An argument that is no UTF-8 makes it panic. Rust's runtime catches that, and exits with 101.
    Program("hexyl", "usr/bin/hexyl --length \udcff", 101),
    Program("jq", """usr/bin/jq -R 'split(" ") | map(tonumber? // ascii_upcase) | sort'"""),
    Program("libjpeg-turbo-progs", "usr/bin/cjpeg -progressive picture.ppm"),
    Program("libxml2-utils", "usr/bin/xmllint --html --xpath 'string-length(//p)' text"),
    Program("lua5.4", "usr/bin/lua5.4 -e 'for line in io.lines() do print(pcall(string.pack, line)) end'"),
    Program("luajit", "usr/bin/luajit -e 's = 0 for i = 1, 1e5 do s = s + i % 7 end print(s, pcall(error))'"),
    Program("m4", "usr/bin/m4 '-Dab=eval(len(dec) ** 9)'"),
    Program("make", "usr/bin/make -n -f /dev/null '--eval=all: ; $(sort $(file < text))'"),
    Program("mawk", f"usr/bin/mawk {COUNT_WORDS}"),
    Program("nasm", "usr/bin/ndisasm -b64 picture.ppm"),
    Program("openssl", "usr/bin/openssl enc -aes-256-ctr -pbkdf2 -k secret -nosalt"),
    Program("perl-base", r"usr/bin/perl -ne 'eval { die qq($1\n) if /(\d+)/ }; print $@'"),
    Program("php8.2-cli",
            "usr/bin/php8.2 -n -r 'echo (new Fiber(fn() => Fiber::suspend(md5(7))))->start();'"),
    Program("python3.11-minimal", "usr/bin/python3.11 -S script.py 2 20"),
    Program("ripgrep", r"usr/bin/rg --no-config '[a-c]+ \d{3}'"),
    Program("ruby3.1",
            "usr/bin/ruby3.1 --disable-gems -e 'e = $<.each; p e.next, (Integer(e.next) rescue $!)'"),
    Program("sed", r"bin/sed -E 's/([a-f]+) ([0-9]+)/\2 \U\1/'"),
    Program("sqlite3", "usr/bin/sqlite3 :memory: 'create table t(a)' '.import text t' "
                       "'select substr(a, 1, 2) k, count(*), max(a) from t group by k'"),
    Program("tar", "bin/tar -c --mtime=@0 text script.lua"),
    Program("xz-utils", "usr/bin/xz -T2"),
    Program("zstd", "usr/bin/zstd -19"),
]


def inputs() -> Path:
    folder = FOLDER / "inputs"
    folder.mkdir(parents=True, exist_ok=True)
    generator = random.Random(1)
    words = ["".join(generator.choices("abcdef", k=generator.randint(2, 6))) for _ in range(500)]
    lines = [f"{generator.choice(words)} {generator.randrange(9999)} {generator.choice(words)}\n"
             for _ in range(3000)]
    (folder / "text").write_text("".join(lines))
    (folder / "picture.ppm").write_bytes(b"P6 48 48 255\n" + generator.randbytes(3 * 48 * 48))
    (folder / "sums.bc").write_text("scale = 200; 4 * a(1); e(3); 7 ^ 300\nquit\n")
    for source in (INPUTS / "script.bash", INPUTS / "script.lua", SOURCES / "script.cmake",
                   SOURCES.parent / "optimize" / "script.py"):
        shutil.copy(source, folder)
    return folder


def debian_12_root(machine: Machine) -> Path:
    """A fresh root with all the programs, and what they depend on."""
    packages, root = FOLDER / f"packages-{machine.name}", FOLDER / f"root-{machine.name}"
    apt: Command = [ROOT / "tools" / "debian-apt", SUITES]
    if not packages.exists():
        partial = packages.with_name(packages.name + ".partial")
        (partial / "partial").mkdir(parents=True, exist_ok=True)
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--yes", "--download-only", "--no-install-recommends",
                        f"-oAPT::Architecture={machine.debian_name}", "-oDebug::NoLocking=true",
                        f"-oDir::Cache::archives={partial}", *(program.package for program in PROGRAMS)],
                       check=True)
        partial.rename(packages)
    shutil.rmtree(root, ignore_errors=True)
    for package in packages.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    return root


def emulator(cpu: str = ENFORCING_CPU) -> Command:
    return [fetch("get-qemu"), "-cpu", cpu]


def command_in(root: Path, machine: Machine, command: str, prefix: Command = ()) -> Command:
    """`prefix` is the emulator with its options."""
    program, *arguments = shlex.split(command)
    if machine == AARCH64:
        return [*prefix, "-L", root, root / program, *arguments]
    folders = [root / "lib" / machine.triple, root / "usr" / "lib" / machine.triple]
    return [folders[0] / LOADERS[machine], "--library-path", ":".join(map(str, folders)), root / program,
            *arguments]


def outcome_of(command: Command, folder: Path) -> tuple[int, bytes, bytes]:
    with open(folder / "text") as text:
        done = subprocess.run(command, stdin=text, capture_output=True, cwd=folder, env=ENVIRONMENT)
    return done.returncode, done.stdout, done.stderr


def repair(old: Path, new: Path, fixes: str) -> Optional[Json]:
    """The report, or None for a refusal. `verify` must then accept the two files by itself."""
    done = subprocess.run([ELFVET, "repair", old, "-o", new, "--fix", fixes, "--format", "json"],
                          capture_output=True)
    if done.returncode == 2 and b"cannot be rewritten" in done.stderr:
        return None
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr.decode())
    subprocess.run([ELFVET, "verify", old, new], check=True, stdout=subprocess.DEVNULL)
    report: Json = json.loads(done.stdout)
    return report


def cost_in_audits(path: Path, fixes: str) -> str:
    """The CPU time of a repair over that of a plain audit, in turns on one core."""
    commands: list[Command] = [[ELFVET, "repair", path, "-o", FOLDER / "timed", "--fix", fixes],
                               [ELFVET, "audit", "-j1", path]]
    with on_one_core():
        turns = [[run_timed(command, (0, 1))[0] for command in commands] for _ in range(TIMED_RUNS)]
    return with_range([repairing / auditing for repairing, auditing in turns], "{:.1f}")


def preloadable(machine: Machine, source: str) -> Path:
    library = FOLDER / f"{Path(source).stem}-{machine.name}.so"
    subprocess.run([f"{machine.triple}-gcc", "-O2", "-shared", "-fPIC", "-Wl,-z,now", SOURCES / source,
                    "-o", library], check=True)
    return library


def growth(before: int, after: int) -> str:
    return f"{100 * (after - before) / before:+.1f}%"
