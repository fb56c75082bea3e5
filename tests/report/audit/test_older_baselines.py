"""A baseline still covers a finding that an earlier release described in another way."""

import json

import pytest

from support.tools import ROOT, elfvet, elfvet_json, run

CASES = ROOT / "tests/checks/known/missed"


def audit_with_changed_baseline(folder, case, options, change):
    """The exit status, after `change` has been made to each in the baseline."""
    run("gcc", "-shared", "-nostdlib", "-s", "-Wl,--build-id", "-Wl,--version-script=" + str(folder / "hide"),
        CASES / case, "-o", folder / "a.so")
    report = elfvet_json("audit", folder / "a.so", options)
    assert any(finding["address"] and not finding["function"] for finding in report["files"][0]["findings"])
    for finding in report["files"][0]["findings"]:
        finding.pop("function_traits", None)
        finding.update(change if finding["address"] else {})
    (folder / "old.json").write_text(json.dumps(report))
    return elfvet("audit", folder / "a.so", options, "--baseline", folder / "old.json").returncode


@pytest.mark.parametrize("case, options, change, status", [
    ("unwind-forgotten-epilogue.s", ["--checks", "unwind"], {"severity": "error"}, 0),
    ("unwind-forgotten-epilogue.s", ["--checks", "unwind"], {"severity": "note"}, 1),
    ("unwind-forgotten-epilogue.s", ["--checks", "unwind"], {"function_shape": "0x1"}, 0),
    ("unwind-forgotten-epilogue.s", ["--checks", "unwind"], {"function_shape": "0x1", "address": "0x2"}, 1),
    ("unwind-no-table.s", ["--require", "unwind"], {"severity": "note"}, 0),
])
def test_what_an_older_description_covers(case, options, change, status, tmp_path):
    (tmp_path / "hide").write_text("{ local: *; };")
    assert audit_with_changed_baseline(tmp_path, case, options, change) == status
