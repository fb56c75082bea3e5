"""What Clang builds for the PAuth ABI."""

import collections
import re
from pathlib import Path
from random import Random

import pytest

from support.cases import audit_file, located
from support.tools import CLANG_AARCH64, run

SOURCE = Path(__file__).parent / "features.cc"
HEADERS = Path("/usr/aarch64-linux-gnu/include")


def compile_features(folder, *flags):
    library = max((HEADERS / "c++").iterdir())
    includes = [f"-isystem{path}" for path in (library, library / "aarch64-linux-gnu", HEADERS)]
    run("clang++-22", "--target=aarch64-linux-pauthtest", "-march=armv8.3-a", "-fPIC", includes, *flags,
        "-c", SOURCE, "-o", folder / "features.o")
    return folder / "features.o"


def link(path, *flags):
    run("ld.lld-22", "-shared", "--strip-all", *flags, path, "-o", path.with_suffix(".so"))
    return path.with_suffix(".so")


def findings(path, *options):
    """Those of pauth, which must run without being asked for, and on all of the code."""
    report = audit_file(path, *options)
    assert report["checks"]["pauth"] in ("clean", "findings")
    assert not report["unchecked"]
    return [finding for finding in report["findings"] if finding["rule"].startswith("pauth/")]


@pytest.mark.parametrize("flags",
                         ["-O2", "-Oz -mllvm -enable-linkonceodr-outlining", "-Os -fptrauth-elf-got"])
def test_optimised_code_is_clean(flags, tmp_path):
    path = compile_features(tmp_path, *flags.split())
    assert findings(path) == []
    assert findings(link(path, "-z", "now")) == []


def test_unoptimised_code_signs_spilled_vtable_addresses(tmp_path):
    path = link(compile_features(tmp_path, "-O0"), "-z", "now")
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", path).stdout
    text_at = {f"0x{address}": text for address, text in re.findall(r"\n +(\w+):\s+(.*)", listing)}
    found = findings(path)
    assert {finding["rule"] for finding in found} == {"pauth/signing-oracle"}
    for finding in found:
        assert text_at[finding["address"]].startswith("pacda")
        assert re.match(r"ldu?r\tx\d+, \[(sp|x29)", text_at[finding["witness"][-1]["address"]])


def test_code_without_checks_needs_fpac(tmp_path):
    path = compile_features(tmp_path, "-O2", "-fno-ptrauth-auth-traps")
    assert {finding["rule"] for finding in findings(path)} >= {
        "pauth/untrusted-tail-call", "pauth/authentication-oracle"}
    assert findings(path, "--auth-traps-on-failure") == []


def test_lazy_binding_leaves_every_stub_unprotected(tmp_path):
    path = link(compile_features(tmp_path, "-O2"))
    stubs = run("llvm-readelf-22", "-r", path).stdout.count("R_AARCH64_JUMP_SLOT")
    messages = collections.Counter("lazy binding" in finding["message"] for finding in findings(path))
    assert messages == {True: stubs, False: 1}  # and the jump to the resolver


def test_random_instructions_do_no_harm(tmp_path):
    random = Random(1)
    # Authentication, copies, additions, selects, loads and calls, with any registers.
    forms = [(0xdac10000, 0x47ff), (0xaa0003e0, 0x1f001f), (0x8b000000, 0x603fffff), (0x9a800000, 0x1ff3ff),
             (0xf8400000, 0x43fffff), (0xd63f0000, 0x3e0), (0x10000000, 0x1ff), (0, 0xffffffff)]
    lines = [".text"]
    for number in range(2000):
        words = [base | random.getrandbits(32) & free for base, free in random.choices(forms, k=8)]
        lines += [f".type f{number}, %function", f"f{number}:", *(f".inst {word}" for word in words),
                  f"bl f{random.randrange(2000)}", "ret", f".size f{number}, . - f{number}"]
    (tmp_path / "random.s").write_text("\n".join(lines) + "\n")
    run(CLANG_AARCH64, "-c", tmp_path / "random.s", "-o", tmp_path / "random.o")
    one, four = (audit_file(tmp_path / "random.o", "--checks", "pauth", "-j", threads) for threads in (1, 4))
    assert one == four
    assert len({rule for _, rule in located(one)}) >= 3
