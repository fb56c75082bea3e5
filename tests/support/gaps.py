"""Small AArch64 libraries with pac-ret gaps where a test wants them."""

from support.tools import CROSS, elfvet, elfvet_json, run

RULE = "pac-ret/unprotected-return"


def function(name, *, signed=False, mark=1, exits=1, hidden=False):
    """Each exit is a gap unless the function is `signed`. `mark` tells it from others when stripped."""
    sign, authenticate = ("paciasp", "autiasp") if signed else ("", "")
    branches = "".join(f"cbz x{exit}, {exit}f\n" for exit in range(1, exits))
    returns = "".join(f"{exit}: ldp x29, x30, [sp], 16\n{authenticate}\nret\n" for exit in range(exits))
    return f"""
        .text
        .{"local" if hidden else "globl"} "{name}"
        .type "{name}", %function
        "{name}":
        .cfi_startproc
        {sign}
        stp x29, x30, [sp, -16]!
        {f"add x0, x{mark % 28}, {mark // 28}"}
        bl puts
        {branches}{returns}
        .cfi_endproc
        .size "{name}", . - "{name}"
    """


def library(path, *functions, protected=True, flags=()):
    """Links the functions, after one that shows that the file uses pac-ret. A .o is only assembled."""
    source = (function("protected", signed=True) if protected else "") + "".join(functions)
    kind = ["-c"] if path.suffix == ".o" else ["-shared", "-nostdlib"]
    path.parent.mkdir(parents=True, exist_ok=True)
    run(
        CROSS + "gcc", "-march=armv8.3-a", kind, list(flags), "-x", "assembler", "-", "-o", path, input=source
    )
    return path


def audit(*arguments, **options):
    return elfvet("audit", "--checks", "pac-ret", *arguments, **options)


def audit_json(*arguments, **options):
    return elfvet_json("audit", "--checks", "pac-ret", *arguments, schema="audit", **options)


def open_findings(report):
    return [
        finding for file in report["files"] for finding in file["findings"] if "suppressed" not in finding
    ]


def open_functions(report):
    return [finding["function"] for finding in open_findings(report)]


def open_rules(report):
    return [finding["rule"] for finding in open_findings(report)]


def messages_of(report, rule):
    """By path, what the rule says about each file."""
    return {
        file["path"]: finding["message"]
        for file in report["files"]
        for finding in file["findings"]
        if finding["rule"] == rule
    }
