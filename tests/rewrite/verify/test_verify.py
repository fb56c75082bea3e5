"""`verify` accepts what `optimize` writes, and nothing one bit away from it that differs in meaning."""

import pytest

from support.dwarfdump import llvm_entries
from support.repairs import accepted_flips
from support.rewrites import WITH_BTI, build, file_offset, instructions, patched_copy, rewrite, sections
from support.tools import elfvet, elfvet_json, symbol_addresses

SLEB128 = 0x09


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return rewrite(
        build(
            tmp_path_factory.mktemp("verify"),
            "exceptions.cc",
            "-mbranch-protection=pac-ret+b-key+bti",
            *WITH_BTI
        )
    )


def faults(result, changes):
    report = elfvet_json("verify", result.old, patched_copy(result.new, changes), schema="verify", status=1)
    assert not report["verified"]
    return {fault["kind"] for fault in report["faults"]}


def patches(result):
    old, new = instructions(result.old, ".text"), instructions(result.new, ".text")
    return [address for address in old if old[address].split("<")[0] != new[address].split("<")[0]]


def test_a_rewrite_is_accepted(result):
    report = elfvet_json("verify", result.old, result.new, schema="verify", status=0)
    assert report["verified"] and report["patches"] == len(patches(result)) > 0
    assert "verified: 0 copied instructions" in elfvet("verify", result.old, result.old, status=0).stdout


def test_other_files_are_not(tmp_path, result):
    assert "not a faithful rewrite" in elfvet("verify", result.new, result.old, status=1).stdout
    assert (
        "not a faithful rewrite" in elfvet("verify", result.old, build(tmp_path, "timer.c"), status=1).stdout
    )
    assert "profile" in elfvet("verify", result.old, result.profile, status=2).stderr


def test_every_flip_in_the_new_code_is_rejected(result):
    code = sections(result.new)[".text.elfvet"]
    assert accepted_flips(result, code.offset, code.size) == []


def test_every_flip_in_a_patch_is_rejected(result):
    for address in patches(result)[::4]:
        assert accepted_flips(result, file_offset(result.new, address), 4) == []


def test_every_flip_in_the_new_unwind_entries_is_rejected(result):
    table = sections(result.new)[".eh_frame"]
    new_code = sections(result.new)[".text.elfvet"].address
    first = min(entry.offset for entry in llvm_entries(result.new) if entry.start >= new_code)
    assert accepted_flips(result, table.offset + first, table.size - first) == []


@pytest.mark.parametrize(
    "name, step", [(".eh_frame_hdr", 3), (".text", 29), (".dynamic", 31), (".rela.plt", 31)]
)
def test_flips_elsewhere_are_rejected(result, name, step):
    section = sections(result.new)[name]
    assert accepted_flips(result, section.offset, section.size, step) == []


def test_flips_in_the_program_headers_are_rejected(result):
    count = int.from_bytes(result.new.read_bytes()[56:58], "little")
    for offset, _ in accepted_flips(result, 0, 64 + 56 * count, 7):
        header = result.new.read_bytes()[offset - (offset - 64) % 56:]
        kind, field = int.from_bytes(header[:4], "little"), (offset - 64) % 56 // 8
        # No loader reads an empty segment's offset, or a table's flags, physical address or alignment.
        assert (kind, field) in {(0x6474E551, 1)} | {
            (table, field) for table in (6, 0x6474E550) for field in (0, 3, 6)
        }


def test_flips_in_the_exception_tables(result):
    table = sections(result.new)[".gcc_except_table.elfvet"]
    accepted = accepted_flips(result, table.offset, table.size)
    # What is left: the sign of an encoding for small numbers, and bits that no site's actions depend on.
    assert len(accepted) < 0.08 * 8 * table.size, accepted
    data = result.new.read_bytes()
    sites = data.index(bytes([SLEB128]), table.offset + 2) + 2
    # A site has four numbers, of which the third is its pad. Each ends at a byte below 0x80.
    numbers = [sites, *(at + 1 for at in range(sites, sites + data[sites - 1] - 1) if data[at] < 0x80)]
    pad = next(at for at in numbers[2::4] if data[at])
    assert faults(result, {pad: bytes([data[pad] ^ 4])}) == {"landing-pad"}


def test_the_key_is_checked(result):
    table = sections(result.new)[".eh_frame"]
    offset = result.new.read_bytes().index(b"zPLRB\0", table.offset)
    assert faults(result, {offset + 4: b"G"}) == {"unwind"}


def test_a_patch_may_not_replace_a_landing_pad(result):
    main, copy = (symbol_addresses(result.new)[name] for name in ("main", "main.hot"))
    branch = (0x14000000 | (copy - main) // 4).to_bytes(4, "little")
    assert faults(result, {file_offset(result.new, main): branch}) == {"patch"}


def test_a_copy_may_not_jump_back_to_its_patch(result):
    patch = patches(result)[0]
    copy = int(instructions(result.new, ".text")[patch].split()[1], 16)
    branch = (0x14000000 | (patch - copy) // 4 % (1 << 26)).to_bytes(4, "little")
    assert faults(result, {file_offset(result.new, copy): branch}) == {"instruction"}
