"""What has been released keeps working. The files beside this one are the record; see `record`."""

import json
from pathlib import Path

import pytest

from support.gaps import audit_json, function, library, open_functions
from support.tools import elfvet, elfvet_json, run, schema_validator

HERE = Path(__file__).parent
STORED_REPORT = HERE / "report-0.1.json"
STORED_WAIVERS = HERE / "waivers-0.1.txt"


def build_stored_files(folder):
    """The files that the stored report is about."""
    library(
        folder / "my lib/libstored.so.1",
        function("known"),
        function("waived"),
        function("_ZN2ns1fEii"),
        function("unnamed", mark=2, hidden=True),
        flags=["-s"],
    )
    library(
        folder / "plain.o",
        function("f"),
        ".type g, %function\ng: .inst 0xffffffff\n.size g, 4\n",
        protected=False,
    )
    (folder / "readme").write_text("text\n")
    run("tar", "-cf", "stored.tar", "my lib", "plain.o", "readme", cwd=folder)
    return folder / "stored.tar"


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interface")
    run(HERE / "record", folder)
    return folder


def abi_changes(old, new):
    return run("abidiff", "--no-added-syms", "--no-default-suppression", old, new, check=False)


@pytest.mark.parametrize("record", sorted(HERE.glob("*.abi")), ids=lambda path: path.name)
def test_the_abi_only_grows(current, record):
    result = abi_changes(record, current / "libelfvet.abi")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("member", ["function_address", "guard_size", "cfa_offset"])
def test_the_abi_record_sees_a_moved_member(current, tmp_path, member):
    lines = (current / "libelfvet.abi").read_text().splitlines()
    index = next(number for number, line in enumerate(lines) if f"<var-decl name='{member}'" in line)
    lines[index - 1] = lines[index - 1].replace("offset-in-bits='", "offset-in-bits='8")
    (tmp_path / "moved.abi").write_text("\n".join(lines))
    assert member in abi_changes(current / "libelfvet.abi", tmp_path / "moved.abi").stdout


def test_no_option_rule_or_constant_is_lost(current):
    recorded = set((HERE / "names.txt").read_text().splitlines())
    assert "audit --baseline" in recorded
    assert recorded - set((current / "names.txt").read_text().splitlines()) == set()


def test_a_stored_report_loads_without_loss():
    stored = json.loads(STORED_REPORT.read_text())
    schema_validator("audit").validate(stored)
    merged = elfvet_json("merge", STORED_REPORT, status=2)
    for file in merged["files"]:
        causes = file.pop("causes")
        for finding in file["findings"]:
            assert finding["rule"].startswith(causes[finding.pop("cause")]["check"])
    assert {**merged, "version": None} == {**stored, "version": None}
    for form in ("text", "sarif", "html"):
        assert "known" in elfvet("merge", STORED_REPORT, "--format", form, status=2).stdout


def test_a_stored_report_is_still_a_baseline(tmp_path):
    """This also pins the hash by which functions without a name are matched."""
    report = audit_json(build_stored_files(tmp_path), "--baseline", STORED_REPORT, status=0)
    assert report["totals"]["findings"]["suppressed"] == 5


def test_stored_fingerprints_stay_the_same():
    results = json.loads(elfvet("merge", STORED_REPORT, "--format", "sarif", status=2).stdout)["runs"][0][
        "results"
    ]
    assert results[0]["partialFingerprints"]["elfvetFinding/v1"] == "fd9c51215f627083:1"


def test_stored_waivers_load(tmp_path):
    report = audit_json(build_stored_files(tmp_path), "--waivers", STORED_WAIVERS, status=1)
    assert open_functions(report) == ["known", None]
    assert [waiver["line"] for waiver in report["unused_waivers"]] == [5]


def test_a_stored_report_is_too_little_for_a_strict_gate(tmp_path):
    """It does not name what was not audited, and its run had an error."""
    assert "run the audit again" in elfvet("merge", STORED_REPORT, "--strict", status=2).stderr
    result = elfvet("audit", build_stored_files(tmp_path), "--baseline", STORED_REPORT, "--strict", status=2)
    assert "missing.so: No such file" in result.stderr
