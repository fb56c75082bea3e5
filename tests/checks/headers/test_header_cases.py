"""Each row of make-cases.sh, which says what the kernel and the loader make of a file."""

from pathlib import Path

from support.tools import elfvet, elfvet_json, run

CONTRADICTIONS = ("page-size/misaligned", "gcs/unmatched-return", "shstk/unmatched-return")


def test_every_row_holds_by_default_and_when_required(tmp_path):
    run(Path(__file__).parent / "make-cases.sh", tmp_path)
    rows = [line.split("\t") for line in (tmp_path / "MANIFEST.tsv").read_text().splitlines()]
    assert len(rows) > 50
    for name, options, check, rules, why in rows:
        command = ["audit", tmp_path / name, "--checks", check, [] if options == "-" else options.split()]
        expected = [] if rules == "-" else rules.split(",")
        [report] = elfvet_json(*command, schema="audit", status=int(rules in CONTRADICTIONS))["files"]
        assert [finding["rule"] for finding in report["findings"]] == expected, f"{name}: {why}"
        assert (report["checks"][check] in ("absent", "findings")) == bool(expected), f"{name}: {why}"
        elfvet(*command, "--require", check, status=int(bool(expected)))
