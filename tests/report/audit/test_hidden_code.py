"""Code that only the thorough search finds, and code in forms that are easy to take for data."""

import base64
import binascii
import bz2
import gzip
import json
import lzma
import random
import struct
import zlib

import pytest

from support.gaps import audit, audit_json, function, library, messages_of
from support.packages import seven_zip, tar, zip_of, zstd
from support.tools import CROSS, elfvet, run

UNAUDITED = "gate/unaudited"
NOISE = random.Random(1).randbytes(4 << 20)
TEXT = b"some words\n" * 999
# Compressed, it is still longer than the window that is searched at a time.
LONG_TEXT = NOISE.hex(" ").encode()
COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "zlib": lambda data: zlib.compress(data, 1),
    "zstd": zstd,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": bz2.compress,
    "zip": lambda data: zip_of({"log": data}),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return library(tmp_path_factory.mktemp("hidden") / "clean.so").read_bytes()


@pytest.fixture
def tree(tmp_path, program):
    """It passes, until a test adds to it."""
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/clean.so").write_bytes(program)
    return tmp_path / "dist"


def named(tree, files=None):
    """Adds the files. Gives what a strict text report names, which a JSON report must name too."""
    for name, contents in (files or {}).items():
        (tree / name).write_bytes(contents)
    notes = messages_of(audit_json(".", cwd=tree, status=0), UNAUDITED)
    text = audit(".", "--strict", cwd=tree, status=int(bool(notes))).stdout
    assert text.count(f"[{UNAUDITED}]") == len(notes)
    assert all(message in text for message in notes.values())
    return {path.removeprefix("./"): message for path, message in notes.items()}


def add_section(tree, name, contents, *options):
    (tree.parent / "section").write_bytes(contents)
    run(CROSS + "objcopy", "--add-section", f"{name}=../section", "clean.so", cwd=tree)
    if options:
        run(CROSS + "objcopy", *options, "clean.so", cwd=tree)


@pytest.mark.parametrize("name", [".debug_loc", ".zdebug_x", ".eh_frame_x", ".gnu_debugdata"])
def test_a_program_in_debug_or_unwind_data(tree, program, name):
    add_section(tree, name, program)
    assert "an ELF file" in named(tree)["clean.so"]


@pytest.mark.parametrize("section_type", ["symtab", "strtab", "rela", "dynsym"])
def test_a_program_in_a_table(tree, program, section_type):
    add_section(tree, ".table", program)
    image = bytearray((tree / "clean.so").read_bytes())
    (headers,) = struct.unpack_from("<Q", image, 40)
    number = {"symtab": 2, "strtab": 3, "rela": 4, "dynsym": 11}[section_type]
    for header in range(headers, len(image), 64):
        if struct.unpack_from("<Q", image, header + 32) == (len(program),):
            struct.pack_into("<I", image, header + 4, number)
    assert "an ELF file" in named(tree, {"clean.so": image})["clean.so"]
    assert UNAUDITED not in audit(tree, status=0).stdout


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("holds_program", [False, True])
def test_long_compressed_debug_data(tree, program, method, holds_program):
    contents = LONG_TEXT * 2 + program * holds_program
    add_section(tree, ".debug_loc", contents, f"--compress-debug-sections={method}")
    run(CROSS + "objcopy", "--only-keep-debug", "clean.so", "clean.debug", cwd=tree)
    assert list(named(tree)) == ["clean.debug", "clean.so"] * holds_program


@pytest.mark.parametrize("place", ["instead", "inside", "after"])
def test_a_program_that_passes_for_mini_debug_info(tree, program, place):
    run(CROSS + "objcopy", "--only-keep-debug", "clean.so", "../debug", cwd=tree)
    debug = (tree.parent / "debug").read_bytes()
    sections = {
        "instead": lzma.compress(program),
        "inside": lzma.compress(debug + program),
        "after": lzma.compress(debug) + program,
    }
    add_section(tree, ".gnu_debugdata", sections[place])
    assert "an ELF file" in named(tree)["clean.so"]


@pytest.mark.parametrize("method", COMPRESSORS)
def test_a_program_after_text_in_compressed_data(tree, program, method):
    compress = COMPRESSORS[method]
    files = {"inside": b"\1" + compress(TEXT + program), "after": b"\1" + compress(TEXT) + program}
    found = named(tree, {**files, "plain": b"\1" + compress(TEXT), "p.tar": tar(files)})
    assert list(found) == ["after", "inside", "p.tar!inside", "p.tar!after"]
    assert all("an ELF file" in message for message in found.values())


@pytest.mark.parametrize("method", ["gzip", "zstd"])
def test_a_member_is_read_on_until_its_compressed_text_ends(tree, program, method):
    compress = COMPRESSORS[method]
    files = {"long": b"\1" + compress(LONG_TEXT + program), "plain": b"\1" + compress(LONG_TEXT)}
    found = named(tree, {"p.tar": tar(files)})
    assert list(found) == ["p.tar!long"] and "an ELF file" in found["p.tar!long"]


def lz4_literals(data):
    """The start of an LZ4 sequence, for at least 15 bytes."""
    full, rest = divmod(len(data) - 15, 255)
    return b"\xf0" + b"\xff" * full + bytes([rest]) + data


def test_an_lz4_block_that_is_longer_than_the_window(tree, program):
    # The program's magic number is a copy of earlier bytes, so it shows only in the unpacked data.
    copy_magic = struct.pack("<H", len(TEXT) + 4)
    block = lz4_literals(TEXT * 300 + program[:4] + TEXT) + copy_magic + lz4_literals(program[4:])
    frame = b"\4\x22\x4d\x18\x60\x70\x73" + struct.pack("<I", len(block)) + block + bytes(4)
    assert "in LZ4 data" in named(tree, {"p.tar": tar({"data": b"\1" + frame})})["p.tar!data"]


@pytest.mark.parametrize("method", ["gzip", "zstd", "xz", "bzip2"])
def test_a_program_in_or_after_a_compressed_document(tree, program, method):
    compress = COMPRESSORS[method]
    files = {"inside": compress(TEXT + program), "after": compress(TEXT * 99) + program}
    assert list(named(tree, {**files, "plain": compress(TEXT)})) == ["after", "inside"]


def test_a_damaged_document_changes_no_exit_code_unless_strict(tree, program):
    package = zip_of({"log.gz": gzip.compress(TEXT)[:-4], "lib.so": program})
    assert "ends early" in named(tree, {"p.zip": package})["p.zip!log.gz"]
    assert "2 files checked" in audit(tree, status=0).stdout


def test_merge_and_the_cache_keep_what_only_a_thorough_search_finds(tree, tmp_path, program):
    (tree / "p.tar").write_bytes(tar({"log.gz": gzip.compress(TEXT + program)}))
    saved = audit(tree, "--format", "json", status=0).stdout
    assert UNAUDITED in elfvet("merge", "-", "--strict", input=saved, status=1).stdout
    audit(tree, "--cache", tmp_path / "cache", status=0)
    assert UNAUDITED in audit(tree, "--cache", tmp_path / "cache", "--strict", status=1).stdout


@pytest.mark.parametrize("encode", [
    base64.encodebytes,
    base64.urlsafe_b64encode,
    binascii.hexlify,
    lambda data: json.dumps(base64.encodebytes(data).decode()).encode(),
], ids=["base64", "url", "hexadecimal", "escaped"])
def test_a_program_in_encoded_text(tree, program, encode):
    files = {"far": NOISE + program, "near": gzip.compress(program), "plain": NOISE}
    texts = {name: b"data = " + encode(data) for name, data in files.items()}
    assert list(named(tree, texts)) == ["far", "near"]


def test_encrypted_data_is_named_only_if_something_shows_it(tree):
    script = b"#!/bin/sh\nexit\n"
    shown = {
        "age": b"age-encryption.org/v1\n" + NOISE[:999],
        "embedded": b"\1\0Salted__" + NOISE[:999],
        "installer": script + NOISE[:999],
        "libx.so.enc": NOISE[:999],
        "openpgp": b"\x8c\x0d\4\x09\3" + bytes(10) + b"\xd2" + NOISE[:999],
        "openssl": b"Salted__" + NOISE[:999],
    }
    others = {"noise": NOISE[:999], "reader": b"\0Salted__\0" + TEXT, "docs": script + gzip.compress(TEXT)}
    assert list(named(tree, {**shown, **others})) == list(shown)


def test_other_carriers(tree, program):
    lzma_data = lzma.compress(program + NOISE[:999], lzma.FORMAT_ALONE)
    files = {
        "7z": seven_zip({"readme": TEXT}) + program,
        "android": b"ANDROID!" + bytes(99),
        "core": program[:16] + b"\4\0" + program[18:],
        "cuda": b"\1\x50\xed\x55\xba\1\0\x10\0" + struct.pack("<QH", 999, 2) + NOISE[:999],
        "lzma": lzma_data[:5] + struct.pack("<Q", len(program) + 999) + lzma_data[13:],
        "mach-o": b"\1\xce\xfa\xed\xfe" + struct.pack("<6I", 7, 3, 2, 5, 500, 0),
        "rar": b"#!/bin/sh\nRar!\x1a\7\0",
        "shar": b"#!/bin/sh\nbegin 755 tool\n" + binascii.b2a_uu(program[:45]),
        "u-boot": b"\x27\x05\x19\x56" + bytes(99),
    }
    assert list(named(tree, files)) == list(files)


@pytest.mark.parametrize("form", ["ihex", "srec"])
def test_firmware_in_records(tree, form):
    run(CROSS + "objcopy", "-O", form, "clean.so", "firmware", cwd=tree)
    assert list(named(tree, {"colours": b":00ff00ff00\n"})) == ["firmware"]


@pytest.mark.parametrize("target", ["thumbv7-windows-msvc", "arm64ec-windows-msvc", "powerpc64-ibm-aix"])
def test_objects_of_rarer_systems(tree, target):
    run("clang-22", f"--target={target}", "-c", "-xc", "-", "-o", tree / "f", input="void f(void) {}")
    assert "COFF" in named(tree)["f"]


@pytest.mark.parametrize("name, section", [("x.o", ".section .mine"), ("x.o", ".data"), ("x.so", ".data")])
def test_a_function_in_a_section_that_is_not_executable(tree, name, section):
    library(tree / name, function("gap").replace(".text", section))
    assert "the function gap" in named(tree)[name]


def test_lto_bytecode_that_is_joined_with_machine_code(tree, tmp_path):
    for name, flags in {"slim.o": [], "dist/fat.o": ["-ffat-lto-objects"]}.items():
        run(CROSS + "gcc", "-flto", flags, "-c", "-xc", "-", "-o", tmp_path / name, input="void f(void) {}")
    run(CROSS + "ld", "-r", library(tmp_path / "code.o"), tmp_path / "slim.o", "-o", tree / "joined.o")
    assert list(named(tree)) == ["joined.o"]


def test_an_object_with_the_name_of_an_archives_index(tree, tmp_path):
    library(tmp_path / "x.o").rename(tmp_path / "__.SYMDEF")
    run("ar", "rcS", tree / "x.a", tmp_path / "__.SYMDEF")
    assert "__.SYMDEF holds an ELF file" in named(tree)["x.a"]


def test_a_link_to_an_installer_outside(tree, tmp_path, program):
    for name, payload in {"installer": gzip.compress(program), "script": b""}.items():
        (tmp_path / name).write_bytes(b"#!/bin/sh\n" + payload)
        (tree / name).symlink_to(tmp_path / name)
    assert list(named(tree)) == ["installer"]
