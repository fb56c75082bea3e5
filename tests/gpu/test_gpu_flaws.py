"""`gpu supports` on code that cannot be loaded, and on folders that lack a file."""

import shutil

import pytest

from support.gpu import BITCODE, write_bundles
from support.tools import elfvet, elfvet_json, run


def verdict(path, arch, status):
    report = elfvet_json("gpu", "supports", path, "--arch", arch, schema="gpu-supports", status=status)
    [result] = report["files"][-1]["targets"]
    assert result["supported"] == (status == 0)
    return result


def objcopy(*options):
    return lambda path: run("llvm-objcopy-22", *options, path)


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


SPOILERS = {
    "empty": ("empty", rewrite(lambda code: b"")),
    "zeros": ("damaged", rewrite(lambda code: bytes(len(code)))),
    "text": ("damaged", rewrite(lambda code: b"version https://git-lfs.github.com/spec/v1\n")),
    "no descriptor": ("damaged", rewrite(lambda code: code.replace(b"ka.kd\0", b"ka.xx\0"))),
    "strip": ("stripped", lambda path: run("llvm-strip-22", path)),
    "no sections": ("stripped", objcopy("--strip-sections")),
    "no notes": ("stripped", objcopy("--remove-section=.note")),
    "debug data": ("stripped", objcopy("--only-keep-debug")),
}


@pytest.fixture
def folder(built, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    for target in ("gfx906", "gfx90a", "gfx1100"):
        shutil.copy(built / f"{target}.co", library / f"Kernels-{target}.hsaco")
        shutil.copy(built / f"{target}.co", library / f"Library_{target}.co")
        (library / f"Index_{target}.dat").write_bytes(b"\1\2\3")
    return library


@pytest.mark.parametrize("how", SPOILERS)
def test_flawed_file_in_a_folder_and_in_a_bundle(folder, tmp_path, how):
    flaw, spoil = SPOILERS[how]
    path = folder / "Kernels-gfx90a.hsaco"
    spoil(path)
    [found] = verdict(folder, "gfx90a", 1)["flawed"]
    assert (found["flaw"], found["file"]) == (flaw, path.name)
    verdict(folder, "gfx906", 0)

    bundle = write_bundles(tmp_path / "bundle", {"gfx90a": path.read_bytes()})
    text = elfvet("gpu", "supports", bundle, "--arch", "gfx90a", status=1).stdout
    assert f"  the code for gfx90a in bundle 0 is {flaw}" in text


def test_empty_file_beside_a_sound_one_for_the_same_gpu(built, tmp_path):
    shutil.copy(built / "gfx90a.co", tmp_path / "Library_gfx90a.co")
    (tmp_path / "built-gfx90a.stamp").touch()
    verdict(tmp_path, "gfx90a", 0)
    for name in ("Kernels-gfx90a.hsaco", "Kernels.hsaco"):
        (tmp_path / name).touch()
        text = elfvet("gpu", "supports", tmp_path, "--arch", "gfx90a", status=1).stdout
        assert f"  {name} is empty\n" in text
        (tmp_path / name).unlink()


def test_cut_file_and_false_label(built, folder, tmp_path):
    rewrite(lambda code: code[:500])(folder / "Library_gfx90a.co")
    assert "truncated" in verdict(folder, "gfx90a", 2)["flawed"][0]["cause"]
    bundle = write_bundles(tmp_path / "bundle", {"gfx90a": (built / "gfx906.co").read_bytes()})
    assert "code for gfx906" in verdict(bundle, "gfx90a", 1)["flawed"][0]["cause"]


def test_links_and_empty_tables(folder, tmp_path):
    (folder / "Library_gfx90a.co").unlink()
    (folder / "Library_gfx90a.co").symlink_to("Kernels-gfx90a.hsaco")
    verdict(folder, "gfx90a", 0)
    (folder / "Kernels-gfx90a.hsaco").unlink()
    assert "leads nowhere" in verdict(folder, "gfx90a", 1)["flawed"][0]["cause"]
    (folder / "Index_gfx906.dat").write_bytes(b"")
    run("tar", "-cf", tmp_path / "library.tar", "-C", tmp_path, "library")
    assert verdict(tmp_path / "library.tar", "gfx906", 1)["flawed"][0]["file"] == "Index_gfx906.dat"


@pytest.mark.parametrize("kind", ["Kernels-*.hsaco", "Index_*.dat"])
def test_kind_of_file_that_the_others_have(folder, kind):
    (folder / kind.replace("*", "gfx90a")).unlink()
    [lack] = verdict(folder, "gfx90a", 1)["lacking"]
    assert (lack["kind"], lack["needed"]) == (kind, True)
    text = elfvet("gpu", "supports", folder, "--arch", "gfx90a").stdout
    assert f"  it lacks a file like {kind.replace('*', 'gfx1100')}\n" in text
    verdict(folder, "gfx906", 0)


def fill(folder, names):
    """Each word is PATTERN=TARGET,TARGET..."""
    for word in names.split():
        pattern, targets = word.split("=")
        for target in targets.split(","):
            path = folder / pattern.replace("*", "gfx" + target.replace(":", "-"))
            path.parent.mkdir(exist_ok=True)
            if path.suffix == ".dat":
                path.write_bytes(b"\1")
            else:
                write_bundles(path, {"gfx" + target: BITCODE})


@pytest.mark.parametrize("names, arch, needed", [
    # Tuned for a few, or with a fallback for the rest, as rocBLAS has it.
    ("K_*.co=906,908,90a,942 T_*.co=942", "gfx906", []),
    ("T_*.co=908,90a T_*.dat=908,90a T_fallback_*.co=906,908,90a", "gfx906", []),
    ("T_*.co=906,90a T_CU104_*.co=90a", "gfx906", []),
    ("T_*.co=906,908,90a T_fallback_*.co=908,90a", "gfx906", ["T_fallback_*.co"]),
    # Half of a pair.
    ("K_*.co=906,908,90a,942 T_*.co=942 T_*.dat=906,942", "gfx906", ["T_*.co"]),
    ("K_*.co=906,908,90a,942 T_*.co=906,942 T_*.dat=942", "gfx906", ["T_*.dat"]),
    ("K_*.co=906,90a T_*.co=90a", "gfx906", ["T_*.co"]),
    ("K_*.co=90a,1100 T_*.co=90a,11-generic", "gfx1100", []),
    ("K_*.co=90a:xnack- T_*.co=90a", "gfx90a:xnack+", ["K_*.co"]),
    ("*/k.co=906,90a */t.co=906,90a", "gfx906", []),
    ("*/k.co=906,90a */t.co=90a", "gfx906", ["*/t.co"]),
])
def test_which_kinds_are_needed(tmp_path, names, arch, needed):
    fill(tmp_path, names)
    lacking = verdict(tmp_path, arch, 1 if needed else 0)["lacking"]
    assert [each["kind"] for each in lacking if each["needed"]] == needed


def test_one_setting_must_find_every_kind(tmp_path):
    fill(tmp_path, "K_*.co=90a:xnack- T_*.co=90a")
    assert verdict(tmp_path, "gfx90a", 0)["only_as"] == "gfx90a:xnack-"
