"""gate/unaudited and --strict: code that was not read is named, and what is no code is not."""

import base64
import bz2
import gzip
import json
import lzma
import random
import struct
import zipfile
import zlib

import pytest

from support.gaps import audit, audit_json, function, library, messages_of, open_findings, open_rules
from support.packages import seven_zip, tar, zip_of, zstd
from support.tools import CROSS, ELFVET, elfvet, elfvet_json, run

UNAUDITED = "gate/unaudited"
SHT_PROGBITS, SHT_NOBITS, ALLOC, CODE = 1, 8, 2, 6
NOISE = random.Random(1).randbytes(3 << 20)
SQUASHFS = b"hsqs" + struct.pack("<4I6H", 1, 0, 1 << 17, 0, 6, 17, 0, 1, 4, 0) + NOISE[:4000]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return library(tmp_path_factory.mktemp("strict") / "clean.so").read_bytes()


@pytest.fixture
def tree(tmp_path, clean):
    """It passes, until a test adds to it."""
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/clean.so").write_bytes(clean)
    return tmp_path / "dist"


def unaudited(tree):
    """What is named by notes, which --strict makes errors."""
    notes = messages_of(audit_json(".", cwd=tree, status=0), UNAUDITED)
    assert messages_of(audit_json(".", "--strict", cwd=tree, status=int(bool(notes))), UNAUDITED) == notes
    return {path.removeprefix("./"): message for path, message in notes.items()}


def compile_for(target, path, *flags):
    run("clang-22", f"--target={target}", "-c", *flags, "-xc", "-", "-o", path, input="void f(void) {}")
    return path.read_bytes()


@pytest.mark.parametrize("target, flags, kind", [
    ("armv7-linux-gnueabihf", [], "arm"),
    ("riscv64-linux-gnu", [], "riscv"),
    ("x86_64-linux-gnux32", [], "32-bit"),
    ("arm64-apple-macos", [], "Mach-O"),
    ("x86_64-windows-msvc", [], "COFF"),
    ("wasm32", [], "WebAssembly"),
    ("aarch64-linux-gnu", ["-flto"], "LLVM bitcode"),
])
def test_code_of_another_kind_is_named(tree, target, flags, kind):
    package = tar({"readme": b"words\n", "f": compile_for(target, tree / "f", *flags)})
    (tree / "p.tar").write_bytes(package)
    named = unaudited(tree)
    assert list(named) == ["f", "p.tar!f"] and all(kind in message for message in named.values())
    alone = audit("p.tar", cwd=tree, status=2)
    assert kind in alone.stderr and UNAUDITED in alone.stdout


@pytest.mark.parametrize("name, contents, kind", [
    ("tool", b"MZ" + bytes(200), "PE"),
    ("root", SQUASHFS, "SquashFS"),
    ("libx.so.1.2", b"", "empty"),
    ("x.node", b"<html>404</html>\n", "text"),
    ("tool.gz", b"<html>404</html>\n", "text"),
    ("x.ko.xz", lzma.compress(bytes(999)), "data"),
    ("half.tar", tar({"readme": b"words\n"}) + bytes(51_200), "members may be missing"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_may_be_code_is_named(tree, name, contents, kind):
    (tree / name).write_bytes(contents)
    assert kind in unaudited(tree)[name]


def test_what_is_no_code_is_not_named(tree):
    source = "const char data[] = {1};"
    run("clang-22", "--target=riscv64", "-c", "-xc", "-", "-o", tree / "data.o", input=source)
    run(CROSS + "gcc", "-shared", "-nostdlib", "-xc", "-", "-o", tree / "data.so", input=source)
    run(CROSS + "objcopy", "--only-keep-debug", tree / "clean.so", tree / "clean.debug")
    (tree / "mini.xz").write_bytes(lzma.compress((tree / "clean.debug").read_bytes()))
    run(CROSS + "objcopy", "--add-section", ".gnu_debugdata=mini.xz", "clean.so", cwd=tree)
    (tree / "libc.so").write_text("GROUP ( libc.so.6 )\n")
    (tree / "script").write_text("#!/bin/sh\n")
    (tree / "ld.so.8.gz").write_bytes(gzip.compress(b".TH ld.so 8\n"))
    (tree / "noise").write_bytes(NOISE)
    (tree / "assets").write_bytes(b"\1" + gzip.compress(tar({"a.txt": b"a"})) + zip_of({"b.txt": b"b" * 99}))
    (tree / "link.so").symlink_to("clean.so")
    assert unaudited(tree) == {}


def test_a_program_that_knows_the_signatures_is_not_named():
    assert messages_of(elfvet_json("audit", ELFVET, "--checks", "stack-protector"), UNAUDITED) == {}


def marked_as_encrypted(archive):
    """Sets the flag in the one member's header and in the directory, and makes its data unreadable."""
    marked = bytearray(archive)
    directory = marked.rindex(b"PK\1\2")
    marked[6] |= 1
    marked[directory + 8] |= 1
    marked[40:directory] = NOISE[:directory - 40]
    return bytes(marked)


PACKINGS = {
    "an ELF file": lambda program: program,
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "zstd": zstd,
    "xz": lzma.compress,
    "LZMA": lambda program: lzma.compress(program, lzma.FORMAT_ALONE),
    "bzip2": bz2.compress,
    "zip": lambda program: zip_of({"readme": b"words\n", "tool": program}),
    "encrypted": lambda program: marked_as_encrypted(zip_of({"tool": program})),
    "unreadable member": lambda program: zip_of({"tool": program}, zipfile.ZIP_LZMA),
    "7-Zip": lambda program: seven_zip({"tool": program}),
    "SquashFS": lambda program: SQUASHFS,
    "in xz data, in gzip": lambda program: gzip.compress(tar({"a": bytes(999), "b": lzma.compress(program)})),
    "too long to search": lambda program: gzip.compress(tar({"zeros": bytes(17 << 20), "tool": program})),
}


@pytest.mark.parametrize("kind", PACKINGS)
def test_a_packed_program_is_named_wherever_it_lies(tree, tmp_path, clean, kind):
    payload = PACKINGS[kind](clean)
    (tmp_path / "payload").write_bytes(payload)
    section = f'.section .native, "a"\n.ascii "HEAD"\n.incbin "{tmp_path}/payload"\n.quad -1\n'
    library(tree / "stub.node", section)
    (tree / "appended").write_bytes(clean + payload)
    (tree / "installer").write_bytes(b"#!/bin/sh\nexit\n" + payload + NOISE[:70_000])
    # The payload's signature lies across two of the windows that are searched.
    image = NOISE[:(2 << 20) - 1] + payload + NOISE
    (tree / "image").write_bytes(image)
    (tree / "p.tar").write_bytes(tar({"image": image}))
    named = unaudited(tree)
    assert list(named) == ["appended", "image", "installer", "p.tar!image", "stub.node"]
    assert all(kind in message for message in named.values())


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_a_program_in_base64_in_a_script_is_named(tree, clean, encode):
    for name, payload in {"installer": gzip.compress(tar({"tool": clean})), "key": NOISE[:999]}.items():
        (tree / name).write_bytes(b"#!/bin/sh\nbase64 -d <<END\n" + encode(payload) + b"\nEND\n")
    assert list(unaudited(tree)) == ["installer"]


def test_an_encrypted_zip_file_does_not_pass(tree, clean):
    (tree / "x.zip").write_bytes(marked_as_encrypted(zip_of({"tool": clean})))
    assert "x.zip!tool" in audit(tree, "--strict", status=2).stderr


@pytest.mark.parametrize("packing", ["gzip", "zstd", "xz", "LZMA", "bzip2"])
def test_a_program_after_compressed_data_is_not_passed_over(tree, clean, packing):
    contents = {"program": clean, "archive": tar({"tool": clean}), "data": NOISE[:999], "nothing": b""}
    for name, data in contents.items():
        (tree / f"{name}.lzma").write_bytes(PACKINGS[packing](data) + clean)
    report = audit_json(".", cwd=tree, status=2)
    failed = {file["path"] for file in report["files"] if file["status"] == "error"}
    assert failed | set(messages_of(report, UNAUDITED)) == {f"./{name}.lzma" for name in contents}


def test_a_program_after_bzip2_data_is_found_where_a_block_of_input_ends(tree, clean):
    compressed = [bz2.compress(NOISE[:size]) for size in range(64_840, 64_960)]
    streams = {len(stream): stream for stream in compressed}
    ends = [end for end in streams if -20 < end - 65_536 < 4]
    assert len(ends) > 10
    for end in ends:
        (tree / str(end)).write_bytes(streams[end] + clean)
    assert audit(tree, status=2).stderr.count("after its end comes an ELF file") == len(ends)


def test_a_harmless_trailer_after_bzip2_data_passes(tree, clean):
    (tree / "tool.bz2").write_bytes(bz2.compress(clean) + struct.pack("<I", len(clean)) + bytes(70_000))
    assert unaudited(tree) == {}


def test_a_7zip_archive_with_an_unknown_filter_is_named(tree, clean):
    (tree / "x.7z").write_bytes(seven_zip({"tool": clean}, method=0x55))
    assert "libarchive cannot read" in unaudited(tree)["x.7z"]


def test_an_executable_that_is_no_program_is_named(tree, tmp_path):
    broken = {"empty": b"", "lfs": b"version https://git-lfs\n", "page": b"<p>", "zeros": bytes(99)}
    for name, contents in {**broken, "README": b"words\n", "script": b"#!/bin/sh\n", "x.py": b""}.items():
        (tree / name).write_bytes(contents)
        (tree / name).chmod(0o755)
    run("tar", "-cf", "z.tar", "page", "README", cwd=tree)
    assert set(unaudited(tree)) == {*broken, "z.tar!page"}


def test_an_object_that_is_half_written_is_named(tree):
    whole = library(tree / "x.o", function("gap")).read_bytes()
    (tree / "x.o").write_bytes(whole[:100].ljust(len(whole), b"\0"))
    assert "section headers are blank" in unaudited(tree)["x.o"]


def test_code_that_is_all_marked_as_data_is_named(tree):
    library(tree / "x.o", ".text\n.globl f\nf: .word 0xd65f03c0\n", protected=False)
    assert "all padding or data" in unaudited(tree)["x.o"]


def test_a_program_packed_by_upx_is_named(tree, clean):
    header = bytes([14, 42, 2, 7]) + NOISE[:23]
    (tree / "tool").write_bytes(clean + b"UPX!" + header + bytes([sum(header) % 251]) + bytes(4))
    assert "UPX" in unaudited(tree)["tool"]


def test_a_program_in_an_object_of_data_is_named(tree):
    run(CROSS + "ld", "-r", "-b", "binary", "clean.so", "-o", "blob.o", cwd=tree)
    assert "an ELF file" in unaudited(tree)["blob.o"]


def test_a_zip_member_that_the_directory_leaves_out_is_named(tree, clean):
    (tree / "x.zip").write_bytes(zip_of({"tool": clean}) + zip_of({"readme": b"words\n"}))
    assert "outside its members" in unaudited(tree)["x.zip"]


def test_a_thin_archive_in_a_package_is_named(tree):
    run("ar", "rcT", "../thin.a", "clean.so", cwd=tree)
    run("tar", "-cf", "p.tar", "-C", "..", "thin.a", cwd=tree)
    assert "thin archive" in unaudited(tree)["p.tar!thin.a"]


def test_links_that_leave_the_inputs_are_named(tree, tmp_path):
    library(tmp_path / "store/libx.so", function("gap"))
    (tmp_path / "store/readme").write_text("words\n")
    for name, target in {"folder": "store", "libx.so": "store/libx.so", "readme": "store/readme"}.items():
        (tree / name).symlink_to(tmp_path / target)
    assert list(unaudited(tree)) == ["folder", "libx.so"]
    assert UNAUDITED not in open_rules(audit_json(tree, tmp_path / "store"))


@pytest.mark.parametrize("section_type, section_flags", [(SHT_PROGBITS, ALLOC), (SHT_NOBITS, CODE)])
def test_code_whose_section_header_denies_it_is_named(tree, section_type, section_flags):
    path = library(tree / "odd.so", function("gap"), flags=["-Wl,-e,gap,--eh-frame-hdr"])
    image = bytearray(path.read_bytes())
    (headers,) = struct.unpack_from("<Q", image, 40)
    for header in range(headers, len(image), 64):
        if struct.unpack_from("<Q", image, header + 8) == (CODE,):
            struct.pack_into("<IQ", image, header + 4, section_type, section_flags)
    path.write_bytes(image)
    assert list(unaudited(tree)) == ["odd.so"]


def test_a_file_that_no_chosen_check_reads_is_named(tree):
    options = ["audit", tree, "--checks", "ibt", "--min-coverage", "100"]
    assert open_rules(elfvet_json(*options, status=0)) == [UNAUDITED]
    elfvet(*options, "--strict", status=1)


def test_strict_asks_for_all_the_code_unless_told_otherwise(tree, tmp_path):
    library(tree / "odd.so", ".type odd, %function\nodd: .inst 0xffffffff\nret\n.size odd, . - odd\n")
    assert open_rules(audit_json(tree, "--strict", status=1)) == ["gate/low-coverage"]
    lenient = audit(tree, "--strict", "--min-coverage", "50", "--format", "json", status=0).stdout
    elfvet("merge", "-", "--strict", input=lenient, status=0)
    elfvet("merge", "-", "--strict", input=audit(tree, "--format", "json", status=0).stdout, status=1)


def test_a_waiver_covers_it_but_no_baseline(tree, tmp_path):
    (tree / "stub").write_bytes((tree / "clean.so").read_bytes() + SQUASHFS)
    (tree / "tool.exe").write_bytes(b"MZ" + bytes(200))
    baseline = audit(tree, "--strict", "--format", "json", status=1).stdout
    assert open_rules(audit_json(tree, "--strict", "--baseline", "-", input=baseline)) == [UNAUDITED] * 2
    waivers = "gate/unaudited *.exe - for Windows\ngate/unaudited stub - audited before packing\n"
    audit(tree, "--strict", "--waivers", "-", input=waivers, status=0)


@pytest.mark.parametrize("form", ["text", "json", "sarif", "html"])
def test_merge_is_as_strict_as_the_audit(tree, form):
    (tree / "tool.exe").write_bytes(b"MZ" + bytes(200))
    expected = audit(tree, "--strict", "--format", form, status=1).stdout
    saved = audit(tree, "--format", "json", status=0).stdout
    assert elfvet("merge", "-", "--strict", "--format", form, input=saved, status=1).stdout == expected
    assert "not audited: PE" in expected
    assert [f["severity"] for f in open_findings(json.loads(saved))] == ["note"]


def test_text_counts_notes_past_twenty_but_shows_every_error(tree):
    for number in range(23):
        (tree / f"{number}.dll").write_bytes(b"MZ" + bytes(200))
    brief = audit(tree, status=0).stdout
    assert brief.count(UNAUDITED) == 20 and "3 more of the files that were not audited" in brief
    for option in ("--all", "--strict"):
        assert audit(tree, option).stdout.count(UNAUDITED) == 23
