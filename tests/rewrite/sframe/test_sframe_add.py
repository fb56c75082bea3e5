"""`sframe add`: the rows against LLVM's reading of .eh_frame, and what it refuses."""

import random
import resource
import shutil
import struct

import pytest

from support.sframe import add_sframe, assert_rows_match_dwarf, elfvet_functions, findings, readobj_functions
from support.sframe_writer import ABIS, linked_file
from support.tools import CROSS, ROOT, elfvet, elfvet_json, run, symbol_addresses

FIXTURES = ROOT / "tests" / "sframe" / "fixtures"


def add_and_compare(original, machine, version):
    copy, left_out = add_sframe(original, version)
    functions = elfvet_functions(copy, schema=None)
    starts = {int(function["start"], 16) for function in left_out}
    assert assert_rows_match_dwarf(functions, original, machine, starts) > 0
    assert findings(copy) == []
    return copy, left_out


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "a.so"
    run("gcc", "-O2", "-shared", "-fPIC", FIXTURES / "shapes.c", "-o", path)
    return path


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("abi", ABIS)
def test_compiled_code(tmp_path, abi, version):
    signing = ["-mbranch-protection=pac-ret"] if ABIS[abi].machine == "aarch64" else []
    source = (FIXTURES / "shapes.c").read_text().replace("nop;", "nopr;" if abi == "s390x" else "nop;")
    run("clang-22", f"--target={ABIS[abi].triple}", "-O2", "-fasynchronous-unwind-tables", *signing,
        "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-xc", "-", "-o", tmp_path / "a.so", input=source)
    copy, left_out = add_and_compare(tmp_path / "a.so", ABIS[abi].machine, version)
    assert left_out == []
    if version == 2 and abi != "s390x":
        assert elfvet_functions(copy) == readobj_functions(copy)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("machine", ["x86-64", "aarch64", "s390x"])
def test_unusual_frames(tmp_path, machine, version):
    original = linked_file(tmp_path, (FIXTURES / f"unusual-{machine}.s").read_text(), machine)
    _, left_out = add_and_compare(original, machine, version)
    inexpressible = ("none_", "v3_") if version == 2 else ("none_",)
    assert {function["name"] for function in left_out} == \
        {name for name in symbol_addresses(original) if name.startswith(inexpressible)}


@pytest.mark.parametrize("compiler, machine", [("gcc", "x86-64"), (f"{CROSS}gcc", "aarch64")])
def test_the_c_library(tmp_path, compiler, machine):
    shutil.copy(run(compiler, "-print-file-name=libc.so.6").stdout.strip(), tmp_path / "libc.so.6")
    _, left_out = add_and_compare(tmp_path / "libc.so.6", machine, 3)
    assert len(left_out) < 10


@pytest.mark.parametrize("version", [2, 3])
def test_random_rows(tmp_path, version):
    chance = random.Random(version)

    def directive():
        offset = 8 * chance.randint(2, chance.choice([16, 17, 4096, 4097, 1 << 20]))
        return chance.choice([f".cfi_def_cfa %rsp, {offset}", f".cfi_def_cfa %rbp, {offset}",
                              f".cfi_offset %rbp, -{offset}", ".cfi_restore %rbp", ".cfi_offset %rbx, -24",
                              *[f".cfi_def_cfa %r11, {offset}"] * (version == 3)])

    def function():
        body = (f".skip {chance.choice([1, 2, 127, 255, 256, 32767])}\n{directive()}\n"
                for _ in range(chance.randrange(12)))
        return f".cfi_startproc\n{''.join(body)}nop\n.cfi_endproc\n"

    original = linked_file(tmp_path, "".join(function() for _ in range(100)))
    assert add_and_compare(original, "x86-64", version)[1] == []


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,ibtplt"]], ids=["plain", "ibt"])
def test_plt_becomes_repeating_stubs(tmp_path, flags):
    run("gcc", *flags, FIXTURES / "busy.c", "-o", tmp_path / "a")
    copy, left_out = add_and_compare(tmp_path / "a", "x86-64", 2)
    assert left_out == [] and sum(function.repeats for function in elfvet_functions(copy)) == 1


def test_function_with_more_rows_than_a_record_counts(tmp_path):
    pairs = ".rept 33000\nnop\n.cfi_def_cfa_offset 16\nnop\n.cfi_def_cfa_offset 8\n.endr"
    copy, left_out = add_sframe(linked_file(tmp_path, f".cfi_startproc\n{pairs}\nnop\n.cfi_endproc"))
    assert left_out == []
    assert elfvet_json("sframe", "check", copy, status=0)["coverage"] == \
        {"functions": 2, "described_bytes": 66001, "compared_bytes": 66001}


def test_an_old_table_is_replaced(tmp_path):
    run("gcc", "-Wa,--gsframe", FIXTURES / "busy.c", "-o", tmp_path / "a")
    copy, _ = add_sframe(add_sframe(tmp_path / "a", 2)[0], 3)
    assert [table["version"] for table in elfvet_json("sframe", "dump", copy)["tables"]] == [3]
    assert run("readelf", "-lW", copy).stdout.count("GNU_SFRAME") == 1
    assert findings(copy, severities=("error", "warning", "note")) == []


def test_version_2_cannot_reach_past_2_gib(tmp_path):
    original = linked_file(tmp_path, ".cfi_startproc\nnop\n.cfi_endproc\n.bss\n.skip 0x90000000")
    result = elfvet("sframe", "add", original, "-o", tmp_path / "out", "--sframe-version", "2", status=2)
    assert "needs SFrame version 3" in result.stderr and not (tmp_path / "out").exists()
    copy, _ = add_and_compare(original, "x86-64", 3)
    assert copy.stat().st_size < 10000


def test_text_lists_what_is_left_out(tmp_path):
    original = linked_file(tmp_path, (FIXTURES / "unusual-aarch64.s").read_text(), "aarch64")
    note, summary = elfvet("sframe", "add", original, "-o", tmp_path / "out", status=0).stdout.splitlines()
    start = symbol_addresses(original)["none_scalable_frame"]
    assert note == (f"{original}:{start + 4:#x}: note: left out none_scalable_frame: "
                    "the CFA is a complex expression")
    assert summary.startswith(f"{tmp_path / 'out'}: SFrame version 3, 7 functions,")


@pytest.mark.parametrize("flags, message", [
    (["-c"], "not an executable or a shared object"),
    (["-shared", "-fno-asynchronous-unwind-tables"], "no function has an entry"),
    (["-shared", "--target=i386-linux-gnu"], "this is 32-bit i386"),
    (["-shared", "--target=riscv64-linux-gnu"], "this is 64-bit riscv"),
])
def test_refused_input(tmp_path, flags, message):
    run("clang-22", *flags, "-nostdlib", "-fuse-ld=lld", "-xc", "-", "-o", tmp_path / "a",
        input="void f() {}")
    assert message in elfvet("sframe", "add", tmp_path / "a", "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_damaged_eh_frame_is_refused(tmp_path, library):
    data = bytearray(library.read_bytes())
    struct.pack_into("<I", data, data.index(b"\1zR\0") - 8, 0x7fffffff)
    (tmp_path / "a.so").write_bytes(data)
    result = elfvet("sframe", "add", tmp_path / "a.so", "-o", tmp_path / "out", status=2)
    assert "damaged .eh_frame" in result.stderr


def test_payload_after_the_elf_file_is_pointed_out(tmp_path, library):
    assert elfvet("sframe", "add", library, "-o", tmp_path / "out", status=0).stderr == ""
    (tmp_path / "a.so").write_bytes(library.read_bytes() + b"signature")
    result = elfvet("sframe", "add", tmp_path / "a.so", "-o", tmp_path / "out", status=0)
    assert "9 bytes follow the ELF contents" in result.stderr


def test_bad_usage_leaves_the_input_alone(tmp_path, library):
    before = library.read_bytes()
    elfvet("sframe", "add", library, status=2)
    elfvet("sframe", "add", library, "-o", library, status=2)
    elfvet("sframe", "add", library, "-o", tmp_path / "out", "--sframe-version", "1", status=2)
    assert library.read_bytes() == before and not (tmp_path / "out").exists()


@pytest.fixture
def tree(tmp_path, library):
    folder = tmp_path / "tree"
    (folder / "lib" / "empty").mkdir(parents=True)
    shutil.copy(library, folder / "lib" / "a.so.1")
    (folder / "lib" / "a.so").symlink_to("a.so.1")
    (folder / "dangling").symlink_to("/nowhere")
    (folder / "script").write_text("#!/bin/sh\n")
    (folder / "script").chmod(0o700)
    (folder / "blank").touch()
    run("gcc", "-c", "-xc", "-", "-o", folder / "a.o", input="void f() {}")
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): (path.lstat().st_mode, path.readlink() if path.is_symlink() else
                                            path.is_dir() or path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("slash", ["", "/"])
def test_directory_is_copied_whole(tmp_path, tree, slash):
    before = contents(tree)
    report = elfvet_json("sframe", "add", f"{tree}{slash}", "-o", f"{tmp_path}/out{slash}", status=0,
                         schema="sframe-add-directory")
    assert [file["output"] for file in report["files"]] == [f"{tmp_path}/out/lib/a.so.1"]
    assert report["other_file_count"] == 3
    elfvet("sframe", "add", tree / "lib/a.so.1", "-o", tmp_path / "alone", status=0)
    rewritten = (before["lib/a.so.1"][0], (tmp_path / "alone").read_bytes())
    assert contents(tmp_path / "out") == {**before, "lib/a.so.1": rewritten} != before == contents(tree)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alone", "out", "tree"]


def test_library_that_cannot_get_a_table_is_copied_and_named(tmp_path, tree, library):
    (tree / "cut.so").write_bytes(library.read_bytes()[:100])
    (tmp_path / "out").mkdir()
    lines = elfvet("sframe", "add", tree, "-o", tmp_path / "out", status=1).stdout.splitlines()
    assert lines[0].startswith(f"{tree}/cut.so: warning: copied without a new table: ")
    assert lines[-1] == f"{tmp_path}/out: 1 file with a new table, 1 without, 3 other files"
    assert contents(tmp_path / "out")["cut.so"] == contents(tree)["cut.so"]


@pytest.mark.parametrize("output", ["tree", "tree/new", "tree/lib/empty", "tree/script", ".", ""])
def test_directory_overwrites_nothing(tmp_path, tree, output):
    before = contents(tmp_path)
    result = elfvet("sframe", "add", tree, "-o", output, cwd=tmp_path, status=2)
    assert "new or empty directory" in result.stderr
    assert contents(tmp_path) == before


def test_directory_that_cannot_be_finished_leaves_nothing(tmp_path, tree):
    result = elfvet("sframe", "add", tree, "-o", tmp_path / "out", status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "cannot write" in result.stderr and list(tmp_path.iterdir()) == [tree]
