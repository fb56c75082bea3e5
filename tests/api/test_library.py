"""libelfvet as users get it: installed outside the checkout, and found through pkg-config."""

import os
import re

import pytest

from support.gaps import audit_json, function, library, open_findings
from support.tools import ROOT, TEST_BUILD, elfvet_json, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "--no-rebuild", "-C", TEST_BUILD, "--destdir", root)
    return root / "usr/local"


def build(prefix, source, program, compiler=("cc",)):
    environment = {**os.environ, "PKG_CONFIG_LIBDIR": prefix / "lib/pkgconfig"}
    flags = run(
        "pkg-config", "--define-prefix", "--cflags", "--libs", "elfvet", env=environment
    ).stdout.split()
    run(
        *compiler,
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsanitize=address,undefined",
        source,
        flags,
        f"-Wl,-rpath,{prefix}/lib",
        "-o",
        program,
    )
    return program


def test_the_example_gives_the_findings_of_the_program(prefix, tmp_path):
    path = library(tmp_path / "gaps.so", function("f", exits=2), function("g"))
    example = build(prefix, ROOT / "examples/audit.c", tmp_path / "example")
    expected = []
    for finding in open_findings(audit_json(path)):
        expected.append(f"{finding['address']} {finding['rule']}: {finding['message']}")
        expected += [f"  {step['address']} {step['message']}" for step in finding["witness"]]
    result = run(example, path, "pac-ret", check=False)
    assert (result.returncode, result.stdout.splitlines()) == (1, expected) and len(expected) == 6
    assert run(prefix / "bin/elfvet", "audit", path, check=False).returncode == 1


def test_every_function_and_failure(prefix, tmp_path):
    unknown = ".type odd, %function\nodd: .inst 0xffffffff\nret\n.size odd, 8\n"
    path = library(tmp_path / "gaps.o", function("f"), unknown)
    foreign = tmp_path / "riscv.o"
    run("clang-22", "--target=riscv64", "-c", "-xc", "-", "-o", foreign, input="void f(void) {}")
    (file,) = elfvet_json("audit", path, "--require", "bti")["files"]

    def words(record, *keys):
        return " ".join(str(record[key]) for key in keys)

    expected = [f"{file['machine']} {words(file['coverage'], *file['coverage'])}"]
    expected += [f"{name} {status}" for name, status in file["checks"].items()]
    for finding in file["findings"]:
        expected.append(words(finding, "rule", "severity", "message"))
        expected.append(file["causes"][finding["cause"]]["summary"])
        if finding["address"]:
            expected.append(words(finding, "section", "address", "function", "function_address"))
    expected += [words(part, "section", "address", "size", "reason") for part in file["unchecked"]]
    for cause in file["causes"]:
        expected.append(words(cause, "check", "summary", "remedy", "functions", "findings"))
        expected += [words(part, "section", "start", "end") for part in cause["ranges"]]
    client = build(prefix, ROOT / "tests/api/client.c", tmp_path / "client")
    assert run(client, path, foreign).stdout.splitlines() == expected and file["unchecked"]


def test_the_headers_work_in_cxx(prefix, tmp_path):
    (tmp_path / "main.cc").write_text(
        "#include <elfvet/audit.h>\n#include <elfvet/sframe.h>\n"
        "int main() { elfvet_audit_close(0); elfvet_sframe_close(0); }\n"
    )
    run(build(prefix, tmp_path / "main.cc", tmp_path / "main", compiler=("c++", "-pedantic")))


def test_it_exports_just_what_the_headers_declare(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/elfvet").iterdir())
    declared = set(re.findall(r"^(?!typedef|/| ).*?\b(elfvet_\w+)\(", headers, re.MULTILINE))
    listing = run("nm", "-D", "--defined-only", "--format=posix", prefix / "lib/libelfvet.so").stdout
    symbols = [line.split()[0] for line in listing.splitlines() if line.split()[1] != "A"]
    assert {symbol.split("@@ELFVET_")[0] for symbol in symbols} == declared and all(
        "@@" in s for s in symbols
    )


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_an_audit_fits_the_stack_that_the_header_states(tmp_path, target):
    """With the ordinary build, since sanitizers make frames larger."""
    folder = ROOT / "build/include/elfvet"
    source = ROOT / "tests/api/small_stack.c"
    run("cc", "-pthread", "-I", ROOT / "include", source, "-L", folder, "-lelfvet", "-o", tmp_path / "client")
    libc = run(f"{target}-linux-gnu-gcc", "-print-file-name=libc.so.6").stdout.strip()
    result = run(tmp_path / "client", libc, env={**os.environ, "LD_LIBRARY_PATH": folder})
    assert int(result.stdout) > 1000
