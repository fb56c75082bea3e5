"""Code objects that a host holds as plain data, and processors that are newer than the tests' compiler."""

import struct

import pytest

from support.tools import elfvet, elfvet_json, run


def embedded(path):
    entries = elfvet_json("gpu", "list", path, schema="gpu-list", status=0)["files"][0]["entries"]
    data = path.read_bytes()
    return {each["target"]: data[each["offset"]:][:each["size"]]
            for each in entries if each["container"] == "embedded"}


@pytest.mark.parametrize("name", ["data.o", "embedded.so", "both.so", "sectionless", "windows"])
def test_found_with_their_exact_bytes(built, tmp_path, name):
    expected = {target: (built / f"{target}.co").read_bytes() for target in ("gfx906", "gfx1100")}
    path = built / name if "." in name else tmp_path / name
    if name == "sectionless":
        run("llvm-objcopy-22", "--strip-sections", built / "both.so", path)
    elif name == "windows":
        path.write_bytes((built / "windows.dll").read_bytes() + b"".join(expected.values()))
    assert embedded(path) == expected


def test_every_command_reads_them(built, tmp_path):
    path = built / "embedded.so"
    [file] = elfvet_json("gpu", "kernels", path)["files"]
    assert [each["name"] for each in file["kernels"]] == ["ka", "ka"]
    elfvet("gpu", "extract", path, "--arch", "gfx906", "-o", tmp_path, status=0)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [(built / "gfx906.co").read_bytes()]
    elfvet("gpu", "diff", built / "gfx1100.co", path, "--arch", "gfx1100", status=0)
    elfvet("gpu", "supports", path, "--arch", "gfx906,gfx1100", status=0)
    elfvet("gpu", "supports", path, "--arch", "gfx90a", status=1)
    text = elfvet("gpu", "supports", built / "both.so", "--arch", "gfx90a", status=0).stdout
    assert "note: bundle 2 has 1 kernel" in text


def test_slim_leaves_them_and_says_so(built, tmp_path):
    copy = tmp_path / "copy.so"
    for name, status in (("embedded.so", 2), ("both.so", 0)):
        result = elfvet("gpu", "slim", built / name, "--arch", "gfx906", "-o", copy, status=status)
        assert "embedded as plain data" in result.stderr
    assert embedded(copy) == embedded(built / "both.so")


def test_a_header_alone_is_no_code_object(built, tmp_path):
    code = (built / "gfx906.co").read_bytes()
    path = tmp_path / "host.so"
    without_tables = code[:32] + bytes(20) + code[52:54] + bytes(10)
    path.write_bytes((built / "plain.so").read_bytes() + without_tables + code[:200])
    assert embedded(path) == {}


@pytest.mark.parametrize("name, machine, family", [
    ("gfx1154", 0x57, ("gfx11-generic", 0x54)),
    ("gfx1170", 0x5D, ("gfx11-7-generic", 0x62)),
    ("gfx1171", 0x5E, ("gfx11-7-generic", 0x62)),
    ("gfx1172", 0x5C, ("gfx11-7-generic", 0x62)),
    ("gfx1251", 0x5A, ("gfx12-5-generic", 0x5B)),
    ("gfx1310", 0x50, ("gfx13-generic", 0x63)),
])
def test_processors_of_llvm_23(built, tmp_path, name, machine, family):
    """The numbers are those that Clang 23 writes."""
    code = bytearray((built / "gfx1100.co").read_bytes())
    for target, number in ((name, machine), family):
        struct.pack_into("<I", code, 48, number)
        (tmp_path / "k.co").write_bytes(code)
        [file] = elfvet_json("gpu", "kernels", tmp_path / "k.co", "--arch", name, status=0)["files"]
        [kernel] = file["kernels"]
        assert (kernel["target"], kernel["occupancy"]) == (target, 16)
    elfvet("gpu", "supports", tmp_path / "k.co", "--arch", "gfx1100", status=int(name != "gfx1154"))
