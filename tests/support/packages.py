"""Makes archives and packages in memory, each from a dictionary of names and contents."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
import zlib

from support.tools import run


def zstd(data):
    return run("zstd", "-c", input=data, text=False).stdout


def tar(files, form=tarfile.PAX_FORMAT):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=form) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo("./" + name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return output.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


def pad(data, alignment, filler=b"\0"):
    return data + filler * (-len(data) % alignment)


def deb(data_name, data):
    members = {"debian-binary": b"2.0\n", "control.tar.gz": gzip.compress(tar({})), data_name: data}
    return b"!<arch>\n" + b"".join(
        pad(f"{name:48}{len(data):<10}`\n".encode() + data, 2, b"\n") for name, data in members.items()
    )


def cpio_entry(name, data, inode, links=1):
    fields = [inode, 0o100644, 0, 0, links, 0, len(data), 0, 0, 0, 0, len(name.encode()) + 1, 0]
    header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
    return pad(header.encode(), 4) + pad(data, 4)


def cpio(files):
    entries = [cpio_entry(name, files[name], 1 + i) for i, name in enumerate(files)]
    return pad(b"".join(entries) + cpio_entry("TRAILER!!!", b"", 0), 512)


def seven_zip(files, method=0x21):
    """One solid LZMA2 stream, as 7-Zip's DOC/7zFormat.txt describes it. No file may be empty."""
    def number(value):
        return b"\xff" + struct.pack("<Q", value)

    sizes = [len(data) for data in files.values()]
    coder = {"id": lzma.FILTER_LZMA2, "dict_size": 1 << 20}
    packed = lzma.compress(b"".join(files.values()), lzma.FORMAT_RAW, filters=[coder])
    names = b"\0" + "".join(name + "\0" for name in files).encode("utf-16-le")
    pack_info = b"\6\0\1\x09" + number(len(packed)) + b"\0"
    coders_info = b"\7\x0b\1\0\1\x21" + bytes([method]) + b"\1\x10\x0c" + number(sum(sizes)) + b"\0"
    checksums = b"\x0a\1" + b"".join(struct.pack("<I", zlib.crc32(data)) for data in files.values())
    parts_info = b"\x08\x0d" + number(len(files)) + b"\x09" + b"".join(map(number, sizes[:-1])) + checksums
    files_info = b"\5" + number(len(files)) + b"\x11" + number(len(names)) + names + b"\0"
    header = b"\1\4" + pack_info + coders_info + parts_info + b"\0\0" + files_info + b"\0"
    locator = struct.pack("<QQI", len(packed), len(header), zlib.crc32(header))
    return b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(locator)) + locator + packed + header


def rpm_around(entries, compress):
    lead = (b"\xed\xab\xee\xdb\3\0\0\0\0\1name").ljust(76, b"\0") + b"\0\1\0\5" + bytes(16)
    header = b"\x8e\xad\xe8\1" + struct.pack(">7I", 0, 1, 8, 1000, 6, 0, 1) + b"example\0"
    return lead + header + header + compress(b"".join(entries) + cpio_entry("TRAILER!!!", b"", 0))


def rpm(files, compress):
    return rpm_around([cpio_entry("./" + name, files[name], 1 + i) for i, name in enumerate(files)], compress)


def conda(files):
    members = {"metadata.json": b"{}", "pkg-x-1.0-0.tar.zst": zstd(tar(files))}
    return zip_of(members, zipfile.ZIP_STORED)


PACKERS = {
    "x.tar": tar,
    "gnu.tar": lambda files: tar(files, tarfile.GNU_FORMAT),
    "x.tar.gz": lambda files: gzip.compress(tar(files)),
    "joined.tgz": lambda files: gzip.compress(tar(files)[:999]) + gzip.compress(tar(files)[999:]),
    "x.tar.bz2": lambda files: bz2.compress(tar(files)),
    "x.tar.xz": lambda files: lzma.compress(tar(files)),
    "x.tar.zst": lambda files: zstd(tar(files)),
    "x.whl": zip_of,
    "x.jmod": lambda files: b"JM\1\0" + zip_of(files),
    "x.pyz": lambda files: b"#!/usr/bin/env python3\n" + zip_of(files),
    "x.cpio": cpio,
    "x.cpio.gz": lambda files: gzip.compress(cpio(files)),
    "x.7z": seven_zip,
    "x.conda": conda,
    "plain.deb": lambda files: deb("data.tar", tar(files)),
    "zstd.deb": lambda files: deb("data.tar.zst", zstd(tar(files))),
    "lzma.deb": lambda files: deb("data.tar.lzma", lzma.compress(tar(files), lzma.FORMAT_ALONE)),
    "plain.rpm": lambda files: rpm(files, bytes),
    "gzip.rpm": lambda files: rpm(files, gzip.compress),
    "zstd.rpm": lambda files: rpm(files, zstd),
}
