"""`gpu slim` of directories and packages. The copies are unpacked by each format's own tools."""

import csv
import hashlib
import io
import json
import os
import shutil
import tarfile
import zipfile

import pytest

from support import gpu_packages
from support.gpu import HOST_ID, compress_bundle, device_id, make_bundle, unbundle
from support.gpu_packages import files_of
from support.tools import elfvet, elfvet_json, run

LONG_NAME = "share/" + "längerer name, " * 9 + "txt"


def slim(path, output, status=0):
    return elfvet_json("gpu", "slim", path, "--arch", "gfx90a", "-o", output, schema="gpu-slim",
                       status=status)


@pytest.fixture(scope="module")
def root(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree") / "root"
    (folder / "lib/library").mkdir(parents=True)
    (folder / "share/empty").mkdir(parents=True)
    shutil.copy(built / "plain.so", folder / "lib/libdemo.so.1")
    shutil.copy(built / "a.hipfb", folder / 'lib/all, "in one".hsaco')
    for target in ("gfx906", "gfx90a"):
        shutil.copy(built / f"{target}.co", folder / f"lib/library/Kernels-{target}.hsaco")
        (folder / f"lib/library/Index_{target}.dat").write_bytes(b"\1" + target.encode())
    (folder / LONG_NAME).write_text("text\n")
    (folder / LONG_NAME).chmod(0o666)
    os.utime(folder / LONG_NAME, (1e9, 1e9))
    (folder / "lib/libdemo.so").symlink_to("libdemo.so.1")
    (folder / "lib/old.co").symlink_to("library/Kernels-gfx906.hsaco")
    (folder / "lib/library/older.co").symlink_to("../old.co")
    (folder / "lib/twin.so").hardlink_to(folder / "lib/libdemo.so.1")
    (folder / "lib/library/Twin-gfx906.co").hardlink_to(folder / "lib/library/Kernels-gfx906.hsaco")
    return folder


@pytest.fixture(scope="module")
def expected(root):
    """What stays, with each file slimmed on its own."""
    files = files_of(root)
    for name in ("old.co", "library/older.co", "library/Kernels-gfx906.hsaco", "library/Twin-gfx906.co"):
        del files[f"lib/{name}"]
    for names in (["libdemo.so.1", "libdemo.so", "twin.so"], ['all, "in one".hsaco']):
        slim(root / "lib" / names[0], root.with_name("one"))
        files |= {f"lib/{name}": root.with_name("one").read_bytes() for name in names}
    return files


def test_directory(root, expected, tmp_path):
    copy = tmp_path / "copy"
    report = slim(root, copy)
    assert files_of(copy) == expected
    assert (copy / "lib/libdemo.so").is_symlink() and (copy / "share/empty").is_dir()
    status = (copy / LONG_NAME).stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o666, 1e9)
    assert report["new_size"] == sum(len(data) for name, data in expected.items() if name != "lib/libdemo.so")
    assert sorted(each["action"] for each in report["files"]) == ["dropped"] * 2 + ["slimmed"] * 3
    elfvet("gpu", "supports", copy, "--arch", "gfx90a", status=0)
    files = elfvet_json("gpu", "list", copy)["files"]
    assert {each["target"] for file in files for each in file["entries"]} == {None, "gfx90a"}
    assert "new or empty" in elfvet("gpu", "slim", root, "--arch", "gfx90a", "-o", copy, status=2).stderr


@pytest.mark.parametrize("form", [None, (3, "zstd")])
def test_file_of_bundles(built, tmp_path, form):
    codes = {device_id(target): (built / f"{target}.co").read_bytes() for target in ("gfx906", "gfx90a")}
    plain = make_bundle({HOST_ID: b"", **codes}, 4096)
    (tmp_path / "in").write_bytes(compress_bundle(plain, *form) if form else plain)
    slim(tmp_path / "in", tmp_path / "out")
    del codes[device_id("gfx906")]
    assert unbundle((tmp_path / "out").read_bytes(), tmp_path) == codes


@pytest.mark.parametrize("name, options", [
    ("a.tar", ["--format=gnu"]), ("a.tar.gz", ["--format=pax"]), ("a.tar.xz", []), ("a.tar.zst", [])])
def test_tar(root, expected, tmp_path, name, options):
    run("tar", "-caf", tmp_path / name, options, "--owner=someone:77", "-C", root, ".")
    copy = tmp_path / f"copy-{name}"
    assert slim(tmp_path / name, copy)["new_size"] == copy.stat().st_size
    assert copy.read_bytes()[:3] == (tmp_path / name).read_bytes()[:3]
    (tmp_path / "out").mkdir()
    run("tar", "-xf", copy, "-C", tmp_path / "out", "--no-same-owner")
    assert files_of(tmp_path / "out") == expected

    def listing(path):
        return [line for line in run("tar", "-tvf", path).stdout.splitlines() if "share" in line]

    assert listing(copy) == listing(tmp_path / name)
    elfvet("gpu", "slim", tmp_path / name, "--arch", "gfx90a", "-j1", "-o", tmp_path / "again", status=0)
    assert (tmp_path / "again").read_bytes() == copy.read_bytes()


@pytest.mark.parametrize("method", ["none", "xz"])
def test_debian_package(root, expected, tmp_path, method):
    copy, out = tmp_path / "copy.deb", tmp_path / "out"
    slim(gpu_packages.make_deb(tmp_path / "in.deb", root, method), copy)
    # Unlike dpkg-deb, dpkg has a tar reader of its own.
    (tmp_path / "admin").mkdir()
    out.mkdir()
    run("dpkg", "--force-not-root,bad-path", f"--instdir={out}", f"--admindir={tmp_path / 'admin'}",
        f"--log={tmp_path / 'log'}", "--unpack", copy)
    assert files_of(out) == expected
    assert run("dpkg-deb", "-I", copy, "md5sums").stdout == "".join(
        f"{hashlib.md5(data).hexdigest()}  {name}\n"
        for name, data in expected.items() if name != "lib/libdemo.so")

    def kib(folder):
        sizes = {path.stat().st_ino: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
        return sum(-(-size // 1024) for size in sizes.values())

    assert int(run("dpkg-deb", "-f", copy, "Installed-Size").stdout) == 1000 - kib(root) + kib(out)


def test_wheel(root, expected, tmp_path):
    slim(gpu_packages.make_wheel(tmp_path / "in.whl", root), tmp_path / "copy.whl")
    with zipfile.ZipFile(tmp_path / "copy.whl") as wheel:
        record = wheel.read(gpu_packages.RECORD).decode()
        assert {name: wheel.read(name) for name in wheel.namelist()[:-1]} == expected
        assert wheel.getinfo("lib/twin.so").external_attr >> 16 == (root / "lib/twin.so").stat().st_mode
    assert list(csv.reader(io.StringIO(record))) == gpu_packages.record_rows(expected)


@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
def test_conda_package(root, expected, tmp_path, suffix):
    copy, out = tmp_path / f"copy{suffix}", tmp_path / "out"
    slim(gpu_packages.make_conda(tmp_path / f"in{suffix}", root), copy)
    gpu_packages.unpack_conda(copy, out)
    files = files_of(out)
    assert json.loads(files.pop("info/paths.json"))["paths"] == gpu_packages.conda_paths(expected)
    assert files.pop("info/files").decode().splitlines() == list(expected)
    assert files.pop("info/has_prefix").count(b"\n") == len(expected)
    assert files == expected


@pytest.mark.parametrize("is_packed", [False, True])
def test_what_cannot_be_slimmed_is_copied_and_named(built, tmp_path, is_packed):
    source = tmp_path / "in"
    source.mkdir()
    for name in ("plain.a", "a.o", "embedded.so", "gfx90a.co"):
        shutil.copy(built / name, source)
    (source / "cut.so").write_bytes((built / "plain.so").read_bytes()[:900])
    run("gzip", shutil.copy(built / "gfx906.co", source))
    if is_packed:
        run("tar", "-cf", tmp_path / "in.tar", "-C", source, ".")
    report = slim(tmp_path / "in.tar" if is_packed else source, tmp_path / "out", status=1)
    prefix = len(report["path"]) + 1
    assert {each["path"][prefix:] for each in report["files"] if each["left"]} == {
        "plain.a!a.o", "plain.a!b.o", "a.o", "embedded.so", "cut.so", "gfx906.co.gz"}
    if is_packed:
        assert (tmp_path / "out").read_bytes() == (tmp_path / "in.tar").read_bytes()
    else:
        assert files_of(tmp_path / "out") == files_of(source)


def test_refusals_write_nothing(root, tmp_path):
    def refusal(path, arch="gfx90a"):
        before = set(tmp_path.iterdir())
        message = elfvet("gpu", "slim", path, "--arch", arch, "-o", tmp_path / "out", status=2).stderr
        assert set(tmp_path.iterdir()) == before
        return message

    assert "no code for the chosen target" in refusal(root, "gfx942")
    assert "no file holds GPU code" in refusal(root / "share")
    package = gpu_packages.make_deb(tmp_path / "in.deb", root, "gzip")
    package.write_bytes(package.read_bytes()[:-100])
    assert "truncated" in refusal(package)
    (tmp_path / "in.rpm").write_bytes(b"\xed\xab\xee\xdb" + bytes(200))
    assert "build root" in refusal(tmp_path / "in.rpm")

    with tarfile.open(tmp_path / "list.tar", "w") as archive:
        archive.add(root / "lib", "lib")
        archive.add(root / LONG_NAME, "info/paths.json")
    assert "info/paths.json" in refusal(tmp_path / "list.tar")
