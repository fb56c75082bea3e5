"""`gpu disasm`, against llvm-objdump."""

import os
import random
import re

import pytest

from support.assembler import assemble
from support.gpu import FIXTURES, compile_device, compile_version, device_id, make_bundle
from support.tools import elfvet, elfvet_json, run


def instructions(listing):
    return re.findall(r"^\t(\S.*?) *// ([0-9A-F]{12}):((?: [0-9A-F]{8})+)", listing, re.MULTILINE)


def assert_equals_objdump(path, *objdump_options):
    expected = instructions(run("llvm-objdump-22", "-dz", *objdump_options, path).stdout)
    assert len(expected) > 5
    assert instructions(elfvet("gpu", "disasm", path, status=0).stdout) == expected


@pytest.mark.parametrize("build",
                         ["gfx803", "gfx90a", "gfx1030", "gfx1100 -mwavefrontsize64", "gfx12-generic"])
def test_compiled_code(tmp_path, build):
    target, *flags = build.split()
    compile_device(tmp_path / "k.co", (FIXTURES / "branches.hip").read_text(), target, *flags)
    assert_equals_objdump(tmp_path / "k.co", *(["--mattr=+wavefrontsize64"] if flags else []))


@pytest.mark.parametrize("name", ["handwritten.o", "handwritten.co"])
def test_labels_and_data(built, name):
    assert_equals_objdump(built / name)


def test_version_2_header_is_not_code(tmp_path):
    assert_equals_objdump(compile_version(tmp_path / "k.co", 2), "--mcpu=gfx900")


def test_kernel_of_size_zero_ends_at_the_next(built):
    report = elfvet_json("gpu", "disasm", built / "handwritten.co", "--kernel", "first", schema="gpu-disasm")
    [function] = report["files"][0]["functions"]
    texts = [instruction["text"] for instruction in function["instructions"]]
    assert texts[2:5] == ["s_cbranch_scc0 again_first", ".long 0xffffffff", "s_endpgm"]
    assert texts.count("s_endpgm") == 1


def test_one_kernel_of_a_library(built):
    report = elfvet_json("gpu", "disasm", built / "mixed.so", "--kernel", "kb", "--arch", "gfx90a")
    assert [(each["name"], each["bundle"], each["target"]) for each in report["files"][0]["functions"]] == [
        ("kb", 1, "gfx90a")]


def test_random_bytes_are_all_shown(tmp_path):
    code = random.Random(3).randbytes(20001)
    assemble(tmp_path / "k.o", ".byte " + ",".join(map(str, code)), "amdgcn-amd-amdhsa", ["-mcpu=gfx1100"])
    [function] = elfvet_json("gpu", "disasm", tmp_path / "k.o", status=0)["files"][0]["functions"]
    assert "".join(instruction["bytes"] for instruction in function["instructions"]) == code.hex()


def test_processor_that_llvm_does_not_know(built, tmp_path):
    path = tmp_path / "future.hsaco"
    path.write_bytes(make_bundle({device_id("gfx9999"): (built / "handwritten.co").read_bytes()}))
    report = elfvet_json("gpu", "disasm", path, schema="gpu-disasm", status=2)
    assert "cannot disassemble code for gfx9999" in report["files"][0]["error"]


def test_without_libllvm(built, tmp_path):
    environment = {**os.environ, "ELFVET_LIBLLVM": str(tmp_path / "absent.so")}
    assert "libllvm22" in elfvet("gpu", "disasm", built / "plain.so", env=environment, status=2).stderr
    elfvet("gpu", "kernels", built / "plain.so", env=environment, status=0)


def test_crashes_of_libllvm_are_survived(built, tmp_path):
    run("gcc", "-shared", "-fPIC", FIXTURES / "crashing_llvm.c", "-o", tmp_path / "llvm.so")
    environment = {**os.environ, "ELFVET_LIBLLVM": str(tmp_path / "llvm.so")}
    elfvet("gpu", "disasm", built / "handwritten.co", "--kernel", "second", "-o", tmp_path / "listing",
           env=environment, status=0)
    texts = [text for text, _, _ in instructions((tmp_path / "listing").read_text())]
    assert texts == ["word", "word", "word", ".long 0xffffffff", "word"]
