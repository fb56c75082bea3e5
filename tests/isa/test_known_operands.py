"""Whole records of instructions whose operands are known because we assembled them."""

import re
from pathlib import Path

import pytest

from decoding import code_of, decode, parse_record
from support.assembler import assemble


@pytest.mark.parametrize("machine", ["aarch64", "x86_64"])
def test_records_match_their_comments(machine, tmp_path):
    source = Path(__file__).with_name(f"known-{machine}.s")
    lines = [line for line in source.read_text().splitlines() if line and not line.startswith("//")]
    code = code_of(assemble(tmp_path / "code.o", source.read_text(), machine), tmp_path)
    records = decode(machine, code, tmp_path)

    wrong = []
    for line, record in zip(lines, records, strict=True):
        address = record.pop("address")
        del record["length"]
        instruction, comment = line.split("//")
        expected = parse_record(re.sub(r"here([-+]\d+)?", lambda m: str(address + int(m[1] or 0)), comment))
        if record != expected:
            wrong.append(f"{instruction.strip()}: {record}")
    assert not wrong, "\n".join(wrong)
