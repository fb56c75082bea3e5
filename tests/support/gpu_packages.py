"""Packs a folder as packagers do, with true lists of its files, and without elfvet."""

import base64
import csv
import hashlib
import io
import json
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

from support.tools import run

RECORD = "demo-1.0.dist-info/RECORD"


def files_of(root):
    """{path: bytes}, through symbolic links too."""
    return {str(path.relative_to(root)): path.read_bytes()
            for path in sorted(root.rglob("*")) if not path.is_dir()}


def make_deb(path, root, method):
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "root"
        run("cp", "-a", root, copy)
        plain = {name: data for name, data in files_of(root).items() if not (root / name).is_symlink()}
        (copy / "DEBIAN").mkdir(mode=0o755)
        (copy / "DEBIAN/md5sums").write_text(
            "".join(f"{hashlib.md5(data).hexdigest()}  {name}\n" for name, data in plain.items()))
        (copy / "DEBIAN/control").write_text(
            "Package: demo\nVersion: 1\nArchitecture: all\nInstalled-Size: 1000\n"
            "Maintainer: Nobody <nobody@example.org>\nDescription: demo\n")
        run("dpkg-deb", f"-Z{method}", "--root-owner-group", "--build", copy, path)
    return path


def record_rows(files):
    def digest(data):
        return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")

    return [[name, digest(data), str(len(data))] for name, data in files.items()] + [[RECORD, "", ""]]


def make_wheel(path, root):
    record = io.StringIO()
    csv.writer(record).writerows(record_rows(files_of(root)))
    with zipfile.ZipFile(path, "w") as wheel:
        for name in files_of(root):
            wheel.write(root / name, name)
        wheel.writestr(RECORD, record.getvalue())
    return path


def conda_paths(files):
    return [{"_path": name, "sha256": hashlib.sha256(data).hexdigest(), "size_in_bytes": len(data)}
            for name, data in files.items()]


def zstd_tar(folder):
    return run("tar", "--zstd", "-cf", "-", "-C", folder, sorted(each.name for each in folder.iterdir()),
               text=False).stdout


def make_conda(path, root):
    """The newer form for the suffix .conda, else one tar archive."""
    files = files_of(root)
    with tempfile.TemporaryDirectory() as scratch:
        info = Path(scratch) / "info"
        info.mkdir()
        (info / "files").write_text("".join(f"{name}\n" for name in files))
        (info / "has_prefix").write_text("".join(f"/opt/placeholder binary {name}\n" for name in files))
        (info / "paths.json").write_text(json.dumps({"paths": conda_paths(files), "paths_version": 1}))
        if path.suffix == ".conda":
            with zipfile.ZipFile(path, "w") as package:
                package.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
                package.writestr("pkg-demo.tar.zst", zstd_tar(root))
                package.writestr("info-demo.tar.zst", zstd_tar(info.parent))
        else:
            with tarfile.open(path, "w:bz2" if path.suffix == ".bz2" else "w") as package:
                for part in (info, *root.iterdir()):
                    package.add(part, part.name)
    return path


def unpack_conda(path, folder):
    shutil.unpack_archive(path, folder, "zip" if path.suffix == ".conda" else "tar")
    for inner in list(folder.glob("*.tar.zst")):
        run("tar", "-xf", inner, "-C", folder)
        inner.unlink()
    (folder / "metadata.json").unlink(missing_ok=True)
