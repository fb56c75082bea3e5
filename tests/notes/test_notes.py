"""`notes`, field by field against llvm-readelf, and binutils for the owners that LLVM does not know."""

import re

import pytest
import yaml

from support.assembler import assemble
from support.gpu import compile_version
from support.tools import elfvet, elfvet_json, run

X86 = "x86_64-linux-gnu"
BYTE_ORDERS = [X86, "i386-linux-gnu", "s390x-linux-gnu", "powerpc-linux-gnu"]


def with_notes(folder, triple, *notes, tail=""):
    """An object with these notes, each (owner, type, directives)."""
    alignment = 8 if any(owner == "GNU" and kind == 5 for owner, kind, _ in notes) and "64" in triple else 4
    source = f'.section .note.test, "a", @note\n.balign {alignment}\n'
    for owner, kind, description in notes:
        source += f'.long {len(owner) + 1}, 2f - 1f, {kind}\n.asciz "{owner}"\n.balign {alignment}\n'
        source += f"1: {description}\n2: .balign {alignment}\n"
    return assemble(folder / "notes.o", source + tail, triple)


def notes(path):
    return elfvet_json("notes", path, schema="notes", status=0)["files"][0]["notes"]


def fields(path):
    return [note["fields"] for note in notes(path)]


def readelf(path):
    """LLVM's text, once the owner, size and name of each note are known to agree with it."""
    text = run("llvm-readelf-22", "--notes", path).stdout
    headings = re.findall(r"^  (\S+) +0x([0-9a-f]{8})\t(\w+)", text, re.MULTILINE)
    for note, (owner, size, name) in zip(notes(path), headings, strict=True):
        assert (note["owner"], note["size"]) == (owner, int(size, 16))
        assert name in (note["type_name"], "Unknown")
    return text


def document_in(text):
    return yaml.safe_load(text[text.index("---"):text.index("\n...")])


@pytest.mark.parametrize("triple", BYTE_ORDERS)
def test_gnu(tmp_path, triple):
    path = with_notes(tmp_path, triple, ("GNU", 1, ".long 0, 3, 2, 1"), ("GNU", 3, ".byte 0xab, 0, 1, 2, 0"),
                      ("GNU", 4, '.asciz "gold 1.16"'))
    tag, build, gold = fields(path)
    text = readelf(path)
    assert f"OS: {tag['os']}, ABI: {tag['abi']}\n" in text
    assert f"Build ID: {build['build_id']}\n" in text
    assert f"Version: {gold['version']}" in text and gold["version"] == "gold 1.16"


def flag_properties(values, alignment=8):
    return ("GNU", 5,
            "\n".join(f".long {kind}, 4, {bits}\n.balign {alignment}" for kind, bits in values.items()))


@pytest.mark.parametrize("triple, alignment", [(X86, 8), ("i386-linux-gnu", 4)])
def test_x86_properties(tmp_path, triple, alignment):
    values = {0xC0000002: 3, 0xC0008001: 0x155, 0xC0008002: 5, 0xC0010001: 0x2AA, 0xC0010002: 10}
    path = with_notes(tmp_path, triple, flag_properties(values, alignment))
    labels = {"x86_features": "feature", "x86_features_needed": "feature needed",
              "x86_isa_needed": "ISA needed", "x86_features_used": "feature used", "x86_isa_used": "ISA used"}
    [found] = fields(path)
    expected = re.findall(r"x86 ([\w ]+): (.*)", readelf(path))
    assert [(labels[key], ", ".join(flags)) for key, flags in found.items()] == expected


@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "aarch64_be-linux-gnu"])
def test_aarch64_properties(tmp_path, triple):
    description = """.long 1, 8; .quad 0x9000
        .long 0xc0000000, 4, 7, 0
        .long 0xc0000001, 16; .quad 0x10000002, 0xfdf"""
    path = with_notes(tmp_path, triple, ("GNU", 5, description))
    [found] = fields(path)
    text = readelf(path)
    abi = found["aarch64_pauth"]
    assert f"stack size: {found['stack_size']:#x}\n" in text
    assert f"aarch64 feature: {', '.join(found['aarch64_features'])}\n" in text
    assert f"platform {abi['platform']} ({abi['platform_name']}), version {abi['version']} (" in text
    assert abi["features"] == re.findall(r"(?<!!)PointerAuth\w+", text)


def test_properties_depend_on_the_machine(tmp_path):
    path = with_notes(tmp_path, X86, flag_properties({0xC0000000: 1, 0xC0000002: 0x41}))
    assert fields(path) == [{"x86_features": ["IBT", "0x40"],
                             "other": [{"type": "0xc0000000", "hex": "01000000"}]}]


@pytest.mark.parametrize("triple", BYTE_ORDERS)
def test_freebsd(tmp_path, triple):
    path = with_notes(tmp_path, triple, ("FreeBSD", 1, ".long 1400097"), ("FreeBSD", 3, '.asciz "amd64"'),
                      ("FreeBSD", 4, ".long 0x2d"))
    tag, machine, control = fields(path)
    text = readelf(path)
    assert f"ABI tag: {tag['abi']}\n" in text
    assert f"Arch tag: {machine['architecture']}" in text and machine["architecture"] == "amd64"
    assert f"Feature flags: {' '.join(control['features'])} (0x2d)" in text


def test_android(tmp_path):
    identity = '.long 34\n.ascii "r27"\n.zero 61\n.ascii "12077973"\n.zero 56'
    path = with_notes(tmp_path, "aarch64-linux-android", ("Android", 1, identity), ("Android", 4, ".long 6"))
    assert fields(path) == [{"api_level": 34, "ndk_version": "r27", "ndk_build": "12077973"},
                            {"mode": "SYNC", "heap": True, "stack": False}]
    assert re.search(r"Tagging Mode: SYNC\s+Heap: Enabled\s+Stack: Disabled", readelf(path))


@pytest.mark.parametrize("triple, word", zip(BYTE_ORDERS, [".quad", ".long", ".quad", ".long"]))
def test_stapsdt(tmp_path, triple, word):
    path = with_notes(tmp_path, triple,
                      ("stapsdt", 3, f'{word} 0x1234, 0x5678, 0x9a\n.asciz "libc", "jump", "8@r1"'))
    text = run("readelf", "--notes", path).stdout
    expected = {key.lower(): re.sub("^0x0+", "0x", value)
                for key, value in re.findall(r"(\w+): ([^\s,]+)", text)}
    del expected["in"]
    assert fields(path) == [expected]


def test_go_and_packaging(tmp_path):
    path = with_notes(tmp_path, X86, ("Go", 4, '.ascii "abc/def"'),
                      ("FDO", 0xCAFE1A7E, r'.asciz "{\"type\":\"deb\",\"name\":\"bash\"}"'),
                      ("FDO", 0x407C0C0A, r'.asciz "[{\"soname\":[\"libz.so.1\"]}]"'))
    assert fields(path) == [{"build_id": "abc/def"}, {"type": "deb", "name": "bash"},
                            {"libraries": [{"soname": ["libz.so.1"]}]}]


def test_code_object_version_2(tmp_path):
    path = compile_version(tmp_path / "k.co", 2)
    version, isa, name, metadata = fields(path)
    text = readelf(path)
    assert "[Major: {major}, Minor: {minor}]".format(**version) in text
    assert ("[Vendor: {vendor}, Architecture: {architecture}, Major: {major}, Minor: {minor}, "
            "Stepping: {stepping}]").format(**isa) in text
    assert f" {name['isa']}\n" in text
    assert metadata == document_in(text)


@pytest.mark.parametrize("version", [3, 4, 5, 6])
def test_messagepack_metadata(tmp_path, version):
    path = compile_version(tmp_path / "k.co", version)
    assert fields(path) == [document_in(readelf(path))]


def test_pal(tmp_path):
    path = tmp_path / "pal.o"
    run("llc-22", "-mtriple=amdgcn--amdpal", "-mcpu=gfx900", "-filetype=obj", "-o", path,
        input="define amdgpu_ps float @ps(float %x) { ret float %x }")
    expected = document_in(readelf(path))
    pipeline = expected["amdpal.pipelines"][0]
    pipeline[".registers"] = {str(key): value for key, value in pipeline[".registers"].items()}
    assert fields(path)[1] == expected


def test_amd_words(tmp_path):
    contents = [("AMD", 12, ".long 0x2c0a, 1, 0x10000021, 32"), ("AMD", 2, ".long 1, 2\n.byte 3, 4, 5, 0")]
    # LLVM reads these in the host's byte order, so it is no oracle for the other.
    big_endian = fields(with_notes(tmp_path, "s390x-linux-gnu", *contents))
    path = with_notes(tmp_path, X86, *contents)
    assert fields(path) == big_endian
    words, hsail = fields(path)
    text = readelf(path)
    assert "".join("[{key}: {value}]".format(**entry) for entry in words["entries"]) + "\n" in text
    assert ("[HSAIL Major: {major}, HSAIL Minor: {minor}, Profile: {profile}, "
            "Machine Model: {machine_model}, "
            "Default Float Round: {default_float_round}]").format(**hsail) in text


def byte_list(data):
    return ".byte " + ",".join(map(str, data))


def test_every_kind_of_messagepack_value(tmp_path):
    data = b"\x81\xa1a\x98\xc0\xc3\xfe\xd1\x80\x00\xcf" + b"\xff" * 8 + b"\xca\x3f\xc0\0\0\xc4\2\1\2\xd0\x05"
    path = with_notes(tmp_path, "s390x-linux-gnu", ("AMDGPU", 32, byte_list(data)))
    assert fields(path) == [{"a": [None, True, -2, -32768, "0xffffffffffffffff", 1.5, "0102", 5]}]


@pytest.mark.parametrize("encoding, value", [
    ("7f", 127), ("e0", -32), ("c2", False), ("cc ff", 255), ("cd 0102", 258), ("ce 01000000", 1 << 24),
    ("d2 fffffffe", -2), ("d3 ffffffff00000000", -(1 << 32)), ("cb 4004000000000000", 2.5),
    ("bf" + "61" * 31, "a" * 31), ("d9 01 61", "a"), ("da 0001 61", "a"), ("db 00000001 61", "a"),
    ("c5 0001 07", "07"), ("c6 00000001 07", "07"), ("c7 01 09 07", "07"), ("c9 00000001 09 07", "07"),
    ("d4 09 07", "07"), ("d8 09" + "07" * 16, "07" * 16), ("dc 0001 05", [5]), ("dd 00000001 05", [5]),
    ("de 0001 a162 05", {"b": 5}), ("df 00000001 a162 05", {"b": 5}),
])
def test_every_width_of_messagepack_value(tmp_path, encoding, value):
    data = b"\x82\xa1a" + bytes.fromhex(encoding) + b"\xa1z\x01"
    assert fields(with_notes(tmp_path, X86, ("AMDGPU", 32, byte_list(data)))) == [{"a": value, "z": 1}]


DECLINED = [
    ("Nobody", 7, b"\1\2\3"),
    ("AMD", 32, b"\x80"),  # the type of another owner
    ("GNU", 1, bytes(8)),
    ("FreeBSD", 1, b"\1\0\0\0\1\0\0\0"),
    ("Go", 4, b"shown\0hidden"),
    ("FDO", 0xCAFE1A7E, b"{broken"),
    ("stapsdt", 3, bytes(24) + b"unterminated"),
    ("AMD", 12, bytes(6)),
    ("AMD", 10, b"a: &x [1]\nb: *x\n"),
    ("AMD", 10, b"a: " + b"[" * 5000),
    ("AMDGPU", 32, b"\x81\xa1a\xdd\xff\xff\xff\xff"),
    ("AMDGPU", 32, b"\x81\xa1a" + b"\x91" * 5000 + b"\1"),
    ("AMDGPU", 32, b"\x82\xa1a\1\xa1a\2"),
]


def test_what_is_not_understood_is_shown_in_hex(tmp_path):
    path = with_notes(tmp_path, X86, *[(owner, kind, byte_list(data)) for owner, kind, data in DECLINED])
    assert [(note["owner"], note["type"], note["fields"], note["hex"]) for note in notes(path)] == [
        (owner, kind, None, data.hex()) for owner, kind, data in DECLINED]
    assert "  Nobody type 0x7, 3 bytes in .note.test\n    01 02 03\n" in elfvet("notes", path).stdout


def test_text_is_nested_and_escaped(tmp_path):
    document = r'.ascii "K:\n- {A: [1, 2], B: \"\\e[2J\"}\n- {A: {C: true}}\n"'
    text = elfvet("notes", with_notes(tmp_path, X86, ("AMD", 10, document))).stdout
    assert text.endswith("    K:\n      - A: [1, 2]\n        B: \\x1b[2J\n      - A:\n          C: true\n")


def test_segments_give_the_same_notes(tmp_path):
    linked, bare = tmp_path / "linked", tmp_path / "bare"
    run("gcc", "-x", "c", "-", "-Wl,--build-id", "-o", linked, input="int main(void) { return 0; }")
    run("llvm-objcopy-22", "--strip-sections", linked, bare)
    assert len(notes(linked)) >= 2
    assert notes(bare) == [{**note, "section": None} for note in notes(linked)]


def test_damage_is_reported_after_the_sound_notes(tmp_path):
    path = with_notes(tmp_path, X86, ("Go", 4, '.ascii "id"'), tail=".long 4, 0x7fffffff, 1, 0")
    [file] = elfvet_json("notes", path, schema="notes", status=2)["files"]
    assert len(file["notes"]) == 1
    assert "runs past its end" in file["error"]


def test_archives_and_files_without_notes(tmp_path):
    run("ar", "rc", tmp_path / "lib.a", with_notes(tmp_path, X86, ("Go", 4, '.ascii "id"')))
    (tmp_path / "text").write_text("words\n")
    (tmp_path / "empty").mkdir()
    report = elfvet_json("notes", tmp_path / "text", tmp_path / "empty", tmp_path / "lib.a", schema="notes",
                         status=2)
    assert ["error" in file for file in report["files"]] == [True, True, False]
    assert report["files"][2]["path"].endswith("lib.a!notes.o")
    assert elfvet("notes", with_notes(tmp_path, X86), status=0).stdout.endswith(": no notes\n")
