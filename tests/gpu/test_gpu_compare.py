"""`gpu supports` and `gpu diff`."""

import pytest

from support.gpu import BITCODE, compile_device, write_bundles
from support.tools import elfvet, elfvet_json


def support(path, arch, status):
    report = elfvet_json("gpu", "supports", path, "--arch", arch, schema="gpu-supports", status=status)
    [file] = report["files"]
    [result] = file["targets"]
    assert result["supported"] == (status == 0)
    return result


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """The code objects of two releases. Each kernel is named for what happens to it."""
    folder = tmp_path_factory.mktemp("releases")
    registers = {
        "old": {"same": 5, "worse": 5, "better": 100, "changed": 5, "removed": 5},
        "new": {"same": 5, "worse": 100, "better": 5, "changed": 6, "added": 5},
    }
    for release, kernels in registers.items():
        source = "".join(f'extern "C" __global__ void {name}() {{ asm volatile("" ::: "v{last}"); }}\n'
                         for name, last in kernels.items())
        compile_device(folder / release, source, "gfx90a")
    return [(folder / release).read_bytes() for release in registers]


@pytest.mark.parametrize("arch, missing", [
    ("gfx1100", {}),
    ("gfx90a:xnack-", {}),
    ("gfx90a:sramecc+:xnack-", {}),
    ("gfx1101", {0: ["ka"]}),
    ("gfx90a:xnack+", {0: ["ka"]}),
    ("gfx902", {0: ["ka"], 1: ["kb"]}),
])
def test_missing_bundles_and_kernels(built, arch, missing):
    result = support(built / "coverage.so", arch, 1 if missing else 0)
    assert {gap["bundle"]: gap["kernels"] for gap in result["missing"]} == missing
    assert result["only_as"] is None


def test_text_names_what_is_missing(built):
    lines = elfvet("gpu", "supports", built / "coverage.so", "--arch", "gfx90a", "--arch", "gfx1101",
                   status=1).stdout
    assert "supports gfx90a, but only as gfx90a:xnack-\n" in lines
    assert lines.endswith("  bundle 0 has code only for gfx1100 gfx90a:xnack-\n    ka\n")
    assert "--arch" in elfvet("gpu", "supports", built / "coverage.so", status=2).stderr


def test_one_setting_must_serve_every_bundle(tmp_path):
    on, off = {"gfx90a:xnack+": BITCODE}, {"gfx90a:xnack-": BITCODE}
    assert support(write_bundles(tmp_path / "both", on | off), "gfx90a", 0)["only_as"] is None
    assert support(write_bundles(tmp_path / "on", on | off, on), "gfx90a", 0)["only_as"] == "gfx90a:xnack+"
    support(write_bundles(tmp_path / "neither", off, on), "gfx90a", 1)


def test_empty_entry_is_no_code_and_spirv_runs_anywhere(tmp_path):
    support(write_bundles(tmp_path / "empty", {"gfx906": b"", "gfx908": b"x"}), "gfx906", 1)
    support(write_bundles(tmp_path / "spirv", {"amdgcnspirv": b"\x03\x02\x23\x07"}), "gfx1201", 0)


def test_kernel_for_other_targets_only_is_a_note(releases, tmp_path):
    path = write_bundles(tmp_path / "uneven", dict(zip(["gfx942", "gfx90a"], releases)))
    assert [gap["kernels"] for gap in support(path, "gfx90a", 0)["uneven"]] == [["removed"]]


def test_folder_with_a_file_for_each_target(tmp_path):
    for target in ("gfx906", "gfx90a:xnack-"):
        write_bundles(tmp_path / f"Kernels-{target}.hsaco", {target: BITCODE})
    assert support(tmp_path, "gfx90a", 0)["only_as"] == "gfx90a:xnack-"
    support(tmp_path, "gfx1100", 1)
    support(tmp_path / "Kernels-gfx906.hsaco", "gfx90a", 1)


def diff(old, new, *options, status=1):
    return elfvet_json("gpu", "diff", old, new, *options, schema="gpu-diff", status=status)


@pytest.mark.parametrize("old_target, new_target", [
    ("gfx90a", "gfx90a"), ("gfx90a:xnack-", "gfx90a"), ("gfx942", "gfx9-4-generic")])
def test_each_kind_of_change(releases, tmp_path, old_target, new_target):
    report = diff(write_bundles(tmp_path / "old", {old_target: releases[0]}),
                  write_bundles(tmp_path / "new", {new_target: releases[1]}))
    assert [(change["name"], change["change"]) for change in report["changes"]] == [
        (kind, kind) for kind in ("removed", "worse", "better", "changed", "added")]
    assert (report["unchanged"], report["removed_targets"], report["added_targets"]) == (1, [], [])


def test_options_and_text(releases, tmp_path):
    old = write_bundles(tmp_path / "old", {"gfx90a": releases[0], "gfx942": releases[0]})
    new = write_bundles(tmp_path / "new", {"gfx90a": releases[1]})
    assert diff(old, new)["removed_targets"] == ["gfx942"]
    assert diff(old, new, "--kernel", "better", "--only", "worse,added", status=0)["changes"] == []
    assert len(diff(old, new, "--arch", "gfx942")["changes"]) == 5
    text = elfvet("gpu", "diff", old, new, status=1).stdout
    assert "removed the target gfx942, with 5 kernels\n" in text
    assert "worse   gfx90a: worse\n          occupancy 8 -> 4, VGPRs 6 -> 101\n" in text


def test_a_worse_copy_in_another_bundle_shows(releases, tmp_path):
    old = write_bundles(tmp_path / "old", {"gfx90a": releases[0]})
    new = write_bundles(tmp_path / "new", {"gfx90a": releases[0]}, {"gfx90a": releases[1]})
    report = diff(old, new, "--only", "worse,better,removed")
    assert [change["name"] for change in report["changes"]] == ["worse"]
    assert diff(old, new, "--only", "Better, worse", "--only", "removed") == report


def test_containers_do_not_matter(built):
    assert diff(built / "plain.a", built / "ccob3.so", status=0)["unchanged"] == 4


def test_unreadable_side_gives_no_report(built, tmp_path):
    elfvet("gpu", "diff", built / "plain.so", built / "rdc.a", "-o", tmp_path / "report", status=2)
    assert list(tmp_path.iterdir()) == []
