"""Directories, archives and packages, made by independent tools and read by the walker."""

import gzip
import io
import lzma
import os
import random
import stat
import struct
import tarfile
import zipapp
import zipfile
import zlib
from collections import namedtuple

import pytest

from support.packages import PACKERS, cpio, cpio_entry, rpm_around, tar, zip_of, zstd
from support.tools import TEST_BUILD, run

LIST_ITEMS = TEST_BUILD / "tests/input/list_items"
Item = namedtuple("Item", "ordinal kind named path detail")


def walk(folder, *paths, shard=(0, 0), limit=0):
    output = run(LIST_ITEMS, *shard, limit, *paths, cwd=folder).stdout
    *lines, totals = output.splitlines()
    items = [Item(*line.split("\t")) for line in lines]
    assert int(totals.split()[0]) == len({item.ordinal for item in items})
    return items


def details(items, kind):
    return {item.path: item.detail for item in items if item.kind == kind}


def checksums(files, prefix=""):
    return {prefix + name: str(zlib.crc32(data)) for name, data in files.items() if data[:4] == b"\x7fELF"}


def elf(seed, size):
    """The walker looks no further than the magic."""
    return b"\x7fELF" + random.Random(seed).randbytes(size)


FILES = {
    "usr/bin/tool": elf(1, 701),
    "usr/share/readme": b"words\n" * 20,
    "usr/lib/" + "long" * 30 + "/naïve 名前.so": elf(2, 200_000),
    "usr/lib/tiny.so": elf(3, 9),
}
SMALL = {"a.so": elf(4, 1500), "note": b"words\n", "b.so": elf(5, 601)}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


@pytest.mark.parametrize("name", PACKERS)
def test_members(tmp_path, name):
    write(tmp_path, {name: PACKERS[name](FILES)})
    items = walk(tmp_path, name)
    assert list(details(items, "file").items()) == list(checksums(FILES, name + "!").items())
    assert details(items, "skipped")[name + "!usr/share/readme"] == "text"
    assert not details(items, "error") and {item.named for item in items} == {"0"}


def silent_losses(folder, variants):
    """The variants of a package of SMALL that gave neither an error nor exactly its files."""
    write(folder, variants)
    items = walk(folder, ".")
    losses = []
    for name in variants:
        own = [item for item in items if item.path.split("!")[0] == "./" + name]
        if not details(own, "error") and details(own, "file") != checksums(SMALL, f"./{name}!"):
            losses.append(name)
    return losses


@pytest.mark.parametrize("name", sorted(PACKERS.keys()))
def test_no_cut_is_silent(tmp_path, name):
    whole = PACKERS[name](SMALL)
    cuts = {*range(0, len(whole), 512), *range(0, 260, 4), *random.Random(1).sample(range(len(whole)), 60)}
    assert silent_losses(tmp_path, {f"{cut}-{name}": whole[:cut] for cut in cuts}) == []


@pytest.mark.parametrize("name", ["x.tar.gz", "x.tar.bz2", "x.tar.xz", "x.tar.zst"])
def test_no_flipped_bit_in_compressed_data_is_silent(tmp_path, name):
    whole = PACKERS[name](SMALL)
    places = random.Random(2).sample(range(len(whole)), 100)
    variants = {f"{at}-{name}": whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:] for at in places}
    assert silent_losses(tmp_path, variants) == []


def test_damaged_zip_member_is_an_error_and_the_rest_is_read(tmp_path):
    write(tmp_path, {"x.zip": zip_of(SMALL, zipfile.ZIP_STORED).replace(b"\x7fELF", b"\x7fELG", 1)})
    items = walk(tmp_path, "x.zip")
    assert "CRC" in details(items, "error")["x.zip!a.so"] and list(details(items, "file")) == ["x.zip!b.so"]


def test_wiped_tar_header_is_an_error(tmp_path):
    write(tmp_path, {"x.tar": tar(SMALL)[:3072] + bytes(512) + tar(SMALL)[3584:]})
    assert "damaged tar archive" in details(walk(tmp_path, "x.tar"), "error")["x.tar"]


def test_one_error_names_the_file_at_fault_and_the_walk_goes_on(tmp_path):
    inner = gzip.compress(tar(SMALL))
    outer = tar({"cut.tgz": inner[:1800], "whole.tgz": inner})
    write(tmp_path, {"outer.tar": outer, "cut.tar": outer[:4000], "z.so": SMALL["a.so"]})
    items = walk(tmp_path, "outer.tar", "cut.tar", "z.so")
    errors = [item.path for item in items if item.kind == "error"]
    assert errors[0] == "outer.tar!cut.tgz" and errors[-1] == "cut.tar" and len(errors) == len(set(errors))
    assert {"outer.tar!whole.tgz!b.so", "z.so"} <= set(details(items, "file"))


def test_package_made_by_dpkg_with_links_a_library_and_a_module(tmp_path):
    control = b"Package: x\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n"
    write(tmp_path / "root", {"DEBIAN/control": control, "m.ko.xz": lzma.compress(SMALL["b.so"])})
    write(tmp_path / "root", {"a.so": SMALL["a.so"]})
    run("ar", "rcS", "lib.a", "a.so", cwd=tmp_path / "root")
    os.link(tmp_path / "root/a.so", tmp_path / "root/hard.so")
    os.symlink("a.so", tmp_path / "root/soft.so")
    (tmp_path / "root/DEBIAN").chmod(0o755)
    run("dpkg-deb", "--build", "root", "x.deb", cwd=tmp_path)
    items = walk(tmp_path, "x.deb")
    members = {"a.so": SMALL["a.so"], "lib.a!a.so": SMALL["a.so"], "m.ko.xz": SMALL["b.so"]}
    assert details(items, "file") == checksums(members, "x.deb!")
    assert details(items, "skipped").items() >= {
        ("x.deb!hard.so", "hard link"),
        ("x.deb!soft.so", "symbolic link"),
    }


def test_hard_links_in_an_rpm_are_read_once(tmp_path):
    entries = [cpio_entry("first", b"", 7, links=2), cpio_entry("last", SMALL["a.so"], 7, links=2)]
    write(tmp_path, {"x.rpm": rpm_around(entries, gzip.compress)})
    items = walk(tmp_path, "x.rpm")
    assert details(items, "skipped") == {"x.rpm!first": "hard link"}
    assert details(items, "file") == checksums({"x.rpm!last": SMALL["a.so"]})


def test_container_image(tmp_path):
    layers = {"blobs/sha256/11": gzip.compress(tar(SMALL)), "22/layer.tar": tar({"x.whl": zip_of(SMALL)})}
    write(tmp_path, {"image.tar": tar({"index.json": b"{}", "33/layer.tar": tar({}), **layers})})
    items = walk(tmp_path, "image.tar")
    assert not details(items, "error") and details(items, "file") == {
        **checksums(SMALL, "image.tar!blobs/sha256/11!"),
        **checksums(SMALL, "image.tar!22/layer.tar!x.whl!"),
    }


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstd])
def test_compressed_module(tmp_path, compress):
    write(tmp_path, {"whole": compress(SMALL["a.so"]), "cut": compress(SMALL["a.so"])[:-3]})
    whole, cut = walk(tmp_path, "whole", "cut")
    assert whole == ("0", "file", "1", "whole", str(zlib.crc32(SMALL["a.so"])))
    assert cut.kind == "error" and cut.detail.startswith("truncated")


@pytest.fixture
def objects(tmp_path):
    names = ["a.o", "a name longer than sixteen.o"]
    for index, name in enumerate(names):
        run("as", "-o", tmp_path / name, input=f".globl f{index}\nf{index}: .byte {index}\n")
    return {name: (tmp_path / name).read_bytes() for name in names}


@pytest.mark.parametrize("command", [["ar", "rcs"], ["ar", "rcsT"], ["llvm-ar-22", "--format=bsd", "rcs"]])
def test_ar_forms(tmp_path, objects, command):
    run(command, "lib.a", *objects, cwd=tmp_path)
    path = f"{tmp_path.name}/lib.a"
    assert [item[1:] for item in walk(tmp_path.parent, path)] == [
        ("file", "0", name, checksum) for name, checksum in checksums(objects, path + "!").items()
    ]


def test_member_named_like_an_index(tmp_path):
    write(tmp_path, {"__.SYMDEF.o": SMALL["a.so"]})
    run("ar", "rcS", "lib.a", "__.SYMDEF.o", cwd=tmp_path)
    assert list(details(walk(tmp_path, "lib.a"), "file")) == ["lib.a!__.SYMDEF.o"]


def test_library_cut_between_members_is_an_error(tmp_path, objects):
    run("ar", "rcs", "lib.a", *objects, cwd=tmp_path)
    whole = (tmp_path / "lib.a").read_bytes()
    write(tmp_path, {"lib.a": whole[:whole.rindex(b"\x7fELF") - 60]})
    assert [item.kind for item in walk(tmp_path, "lib.a")] == ["file", "error"]


def test_thin_archive_with_a_library_and_a_lost_member(tmp_path, objects):
    run("ar", "rcs", "lib.a", *objects, cwd=tmp_path)
    run("ar", "rcsT", "thin.a", "a.o", "lib.a", cwd=tmp_path)
    write(tmp_path, {"x.tar": tar({"thin.a": (tmp_path / "thin.a").read_bytes()})})
    assert details(walk(tmp_path, "x.tar"), "skipped") == {"x.tar!thin.a": "thin archive"}
    (tmp_path / "a.o").unlink()
    lost, *rest = walk(tmp_path, "thin.a")
    assert lost[1:] == ("error", "0", "thin.a!a.o", "No such file or directory")
    assert [item.path for item in rest] == ["thin.a!lib.a!" + name for name in objects]


def test_tree_is_sorted_and_gives_each_file_once(tmp_path):
    write(tmp_path / "top", {name: elf(name, 9) for name in ["z", "B", "a/x", "a/named", "m"]})
    os.link(tmp_path / "top/m", tmp_path / "top/n")
    os.symlink("..", tmp_path / "top/a/loop")
    os.symlink("top", tmp_path / "link")
    os.mkfifo(tmp_path / "top/pipe")
    items = walk(tmp_path, "link/", "top/a", "top/a/named", "link/a/named")
    assert [(item.path, item.kind == "file" or item.detail) for item in items] == [
        ("link/B", True),
        ("link/a/loop", "symbolic link"),
        ("link/a/named", "same file as another input"),
        ("link/a/x", True),
        ("link/m", True),
        ("link/n", "same file as another input"),
        ("link/pipe", "special file"),
        ("link/z", True),
        ("top/a/named", True),
        ("link/a/named", "same file as another input"),
    ]


def test_other_files_are_errors_when_named_and_skipped_when_found(tmp_path):
    kinds = {
        "empty": b"",
        "LLVM bitcode": b"BC\xc0\xde\x35\x14\0\0",
        "linker script": b"/* GNU ld script */\nGROUP ( libc.so.6 )\n",
        "PE": b"MZ\x90\0\3\0",
        "Mach-O": b"\xca\xfe\xba\xbe\0\0\0\2",
        "Java class": b"\xca\xfe\xba\xbe\0\0\0\x41",
        "script": b"#!/bin/sh\n",
        "truncated ELF": b"\x7fE",
        "text": gzip.compress(b"MZ is how this line starts\n"),
        "data": b"\1\2\3",
        "archive without files": b"!<arch>\n",
    }
    write(tmp_path, kinds)
    assert details(walk(tmp_path, *kinds), "error") == {kind: f"nothing to check: {kind}" for kind in kinds}
    assert details(walk(tmp_path, "."), "skipped") == {"./" + kind: kind for kind in kinds}


def test_operands_that_cannot_be_read(tmp_path):
    os.symlink("gone", tmp_path / "dangling")
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path, {"page.deb": b"<html>404</html>\n"})
    assert details(walk(tmp_path, "dangling", "pipe", "page.deb"), "error") == {
        "dangling": "No such file or directory",
        "pipe": "not a regular file",
        "page.deb": "not the archive that its name promises: text",
    }


def test_shards_merge_to_the_whole(tmp_path):
    write(tmp_path, {**FILES, "a.tar": tar(SMALL), "b.whl": zip_of(SMALL)})
    os.link(tmp_path / "a.tar", tmp_path / "c.tar")
    shards = [walk(tmp_path, ".", "missing", shard=(index, 3)) for index in range(3)]
    merged = sorted(sum(shards, []), key=lambda item: int(item.ordinal))
    assert all(shards) and merged == walk(tmp_path, ".", "missing")


def test_shards_have_one_digest_only_if_they_see_the_same_files(tmp_path):
    def digest(shard):
        return run(LIST_ITEMS, shard, 2, 0, tmp_path).stdout.split()[-1]

    write(tmp_path, SMALL)
    first = digest(0)
    assert digest(1) == first
    (tmp_path / "b.so").rename(tmp_path / "c.so")
    assert digest(0) != first


def test_ignored_file_is_left_out(tmp_path):
    write(tmp_path, SMALL)
    output = run("sh", "-c", '"$0" 0 0 0 . 2>log', LIST_ITEMS, cwd=tmp_path).stdout
    assert "./note" in output and "./log" not in output


def test_nesting_limits(tmp_path):
    archives, layers = [SMALL["a.so"]], [SMALL["a.so"]]
    for _ in range(9):
        archives.append(zip_of({"x": archives[-1]}))
        layers.append(gzip.compress(layers[-1]))
    write(tmp_path, {"a8": archives[8], "a9": archives[9], "z4": layers[4], "z5": layers[5]})
    items = walk(tmp_path, "a8", "a9", "z4", "z5")
    assert [item.kind for item in items] == ["file", "error", "file", "error"]
    assert "nested more than 8 deep" in items[1].detail and "more than 4 times" in items[3].detail


@pytest.mark.parametrize("name", ["x.tar.gz", "x.whl", "zstd.rpm"])
def test_limit_on_unpacked_size(tmp_path, name):
    write(tmp_path, {name: PACKERS[name]({"zeros": bytes(3 << 20), **SMALL})})
    assert "unpacks to more than 2 MiB" in details(walk(tmp_path, name, limit=2 << 20), "error")[name]
    assert len(details(walk(tmp_path, name, limit=4 << 20), "file")) == 2


def test_huge_member_is_refused_by_its_claimed_size(tmp_path):
    entry = tarfile.TarInfo("huge")
    entry.size = 9 << 30
    write(tmp_path, {"x.tar": entry.tobuf(tarfile.GNU_FORMAT) + elf(1, 100_000)})
    assert "larger than 8192 MiB" in details(walk(tmp_path, "x.tar"), "error")["x.tar!huge"]


def test_rpm_payloads_that_cannot_be_read(tmp_path):
    entry = cpio_entry("a.so", SMALL["a.so"], 1)
    payloads = {"long-name.rpm": entry[:94] + b"7fffffff" + entry[102:], "new.rpm": b"07070X00000000\0\0"}
    write(tmp_path, {name: rpm_around([payload], gzip.compress) for name, payload in payloads.items()})
    errors = details(walk(tmp_path, *payloads), "error")
    assert "damaged RPM payload" in errors["long-name.rpm"] and "RPM 6" in errors["new.rpm"]


@pytest.mark.parametrize("name", ["x.tar", "x.whl", "plain.rpm"])
def test_member_name_that_is_not_utf8(tmp_path, name):
    packed = PACKERS[name]({"café": SMALL["a.so"], "b.so": SMALL["b.so"]})
    write(tmp_path, {name: packed.replace("café".encode(), b"caf\xe9\x1b")})
    assert list(details(walk(tmp_path, name), "file").values()) == list(checksums(SMALL).values())


NOT_FOUND = b"<html>404 Not Found</html>\n"


@pytest.mark.parametrize("contents", [NOT_FOUND, bytes(40_000), b""], ids=["page", "zeros", "empty"])
def test_a_failed_download_is_an_error_wherever_it_lies(tmp_path, contents):
    suffixes = ["deb", "rpm", "whl", "conda", "zip", "ZIP", "jar", "7z", "tar", "tar.gz", "txz", "a"]
    files = {"x." + suffix: contents for suffix in suffixes}
    write(tmp_path, {**files, "all.tar": tar(files)})
    assert set(details(walk(tmp_path, "."), "error")) == {
        prefix + name for prefix in ["./", "./all.tar!"] for name in files
    }


def test_what_rightly_has_an_archives_name_is_no_error(tmp_path):
    files = {
        "libm.a": b"/* GNU ld script */\nGROUP ( libm-2.36.a libmvec.a )\n",
        "universal.a": b"\xca\xfe\xba\xbe\0\0\0\2",
        "lib/.wh.deleted.jar": b"",
        "__MACOSX/._x.zip": b"\0\5\x16\7",
        "empty.tar": tar({}),
        "dates.csv": b"070701,12\n" * 20,
    }
    write(tmp_path, {"layer.tar": tar(files)})
    assert list(details(walk(tmp_path, "layer.tar"), "skipped")) == ["layer.tar!" + name for name in files]


def test_python_application(tmp_path):
    write(tmp_path / "source", {"__main__.py": b"pass\n", **SMALL})
    zipapp.create_archive(tmp_path / "source", tmp_path / "tool", "/usr/bin/env python3", compressed=True)
    write(tmp_path, {"x.tar": tar({"tool": (tmp_path / "tool").read_bytes()})})
    found = details(walk(tmp_path, "tool", "x.tar"), "file")
    assert found == {**checksums(SMALL, "tool!"), **checksums(SMALL, "x.tar!tool!")}


@pytest.mark.parametrize("options", [[], ["-fz"], ["-fd"]], ids=["plain", "zip64", "streamed"])
def test_zip_made_by_info_zip(tmp_path, options):
    write(tmp_path / "lib", SMALL)
    run("zip", options, "-rz", "x.zip", "lib", input="a comment", cwd=tmp_path)
    assert details(walk(tmp_path, "x.zip"), "file") == checksums(SMALL, "x.zip!lib/")


@pytest.mark.parametrize("local_name", [b"a.s/", b"c.so"])
def test_zip_whose_two_names_for_a_member_differ_is_an_error(tmp_path, local_name):
    write(tmp_path, {"x.whl": zip_of(SMALL).replace(b"a.so", local_name, 1)})
    assert "the header of a.so disagrees" in details(walk(tmp_path, "x.whl"), "error")["x.whl"]


def test_zip_that_lists_one_member_twice_is_an_error(tmp_path):
    whole = zip_of({"a.so": SMALL["a.so"]})
    start, end = whole.rindex(b"PK\1\2"), whole.rindex(b"PK\5\6")
    ending = b"PK\5\6" + struct.pack("<4H2IH", 0, 0, 2, 2, 2 * (end - start), start, 0)
    write(tmp_path, {"x.zip": whole[:end] + whole[start:end] + ending})
    assert "lists 2 members" in details(walk(tmp_path, "x.zip"), "error")["x.zip"]


@pytest.mark.parametrize("file_type", [stat.S_IFDIR, stat.S_IFBLK, stat.S_IFLNK])
def test_zip_member_is_not_hidden_by_its_type(tmp_path, file_type):
    entry = zipfile.ZipInfo("a.so")
    entry.external_attr = (file_type | 0o755) << 16
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(entry, SMALL["a.so"])
    write(tmp_path, {"x.whl": output.getvalue()})
    assert "is no plain file" in details(walk(tmp_path, "x.whl"), "error")["x.whl"]


@pytest.mark.parametrize("size", [10, 65_000, 65_290, 200_000])
def test_initramfs_of_two_parts(tmp_path, size):
    write(tmp_path, {"initrd": cpio({"microcode": b"\1" * size}) + bytes(size) + zstd(cpio(FILES))})
    assert details(walk(tmp_path, "initrd"), "file") == checksums(FILES, "initrd!(appended)!")
