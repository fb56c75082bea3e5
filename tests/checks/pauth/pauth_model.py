"""The rules, by walking every path of a generated function.

With no improvements the model gives BOLT's answers, and with all of them ours. Each is a row of the
table in docs/pauth.md.
"""

IMPROVEMENTS = frozenset({
    "No-return call", "Callee's writes", "Constant in a register", "Read-only load", "Choice of pointers",
    "Other forms of check", "Checked copy", "Overwritten result", "Return by `br x30`",
})
LINK = "x30"


def successors(steps, index):
    step = steps[index]
    return [] if index == len(steps) - 1 else [index + 1] + [step.target] * (step.kind == "branch")


def walk(steps, starts, advance):
    """Calls advance(index, state) for each pair that can occur. It returns the next states."""
    seen, pending = set(), list(starts)
    while pending:
        item = pending.pop()
        if item not in seen:
            seen.add(item)
            states = advance(*item)
            pending += [(index, state) for index in successors(steps, item[0]) for state in states]


def kind_of(step, better):
    """Without its improvement, a step is taken for a plainer one."""
    known, unknown, improvement = {
        "inverted-check": ("check", "false-check", "Other forms of check"),
        "stripping-check": ("check", "strip", "Other forms of check"),
        "add-register": ("copy", "compute-one", "Constant in a register"),
        "read-only-load": ("address", "reload", "Read-only load"),
        "select": ("select", "compute", "Choice of pointers"),
        "call-leaf": ("call-leaf", "call", "Callee's writes"),
    }.get(step.kind, (step.kind, step.kind, None))
    return known if improvement in better else unknown


SAFE, TRUSTED = 1, 2


def trust_after(step, levels, better, fpac):
    kind, a = kind_of(step, better), step.a
    if kind in ("call", "call-indirect") or (kind == "maybe-die" and "No-return call" not in better):
        return {}
    if kind == "call-leaf":
        return {**levels, LINK: 0}
    if kind in ("probe", "check"):
        return {**levels, a: TRUSTED if levels.get(a) else 0}
    if kind in ("sign", "constant", "compute", "compute-one", "strip", "reload"):
        return {**levels, a: 0}
    level = {
        "authenticate": TRUSTED if fpac else SAFE,
        "address": TRUSTED,
        "load-authenticated-back": TRUSTED,
        "copy": levels.get(step.b, 0),
        "select": min(levels.get(step.b, 0), levels.get(step.c, 0)),
    }.get(kind, levels.get(a, 0))
    return {**levels, a: level}


def unsafe_uses(steps, better, fpac):
    found = set()

    def advance(index, state):
        step, levels = steps[index], dict(state)
        returns = step.text == "br x30" and "Return by `br x30`" in better
        if step.kind in ("call-indirect", "tail-call-indirect") and not levels.get(step.a):
            found.add((index, "unprotected-branch"))
        if step.kind == "sign" and levels.get(step.a) != TRUSTED:
            found.add((index, "signing-oracle"))
        if step.kind.startswith("tail-call") and levels.get(LINK) != TRUSTED and not returns:
            found.add((index, "untrusted-tail-call"))
        return [frozenset(trust_after(step, levels, better, fpac).items())]

    walk(steps, [(0, frozenset({(LINK, TRUSTED)}))], advance)
    return found


def holders_after(step, holders, better):
    """The registers that hold an unchecked result after the step, or None if it leaks there."""
    kind, a = kind_of(step, better), step.a

    def checked(register):
        return frozenset() if register in holders and "Checked copy" in better else holders - {register}

    kept = holders - {a} if "Overwritten result" in better else holders
    if kind in ("probe", "check"):
        return checked(a)
    if kind in ("call-indirect", "tail-call-indirect", "return", "maybe-return"):
        rest = checked(LINK if "return" in kind else a)
    elif kind in ("call", "call-leaf", "maybe-die", "tail-call", "return-authenticated"):
        rest = holders
    else:
        reads = {"compute": {step.b, step.c}, "select": {step.b, step.c}, "compute-one": {step.b}}.get(kind)
        if reads:
            return None if reads & holders else kept
        if kind == "copy":
            return holders | {a} if step.b in holders else kept
        if kind in ("address", "constant", "reload"):
            return holders - {a} if step.kind in ("address", "constant") else kept
        return None if a in holders and kind not in ("branch", "maybe-trap", "trap") else holders
    if "bl" in step.text and "Overwritten result" in better:
        rest -= {LINK}
    return None if rest else holders if kind.startswith("maybe") else frozenset()


def leaks(steps, start, better):
    outcomes = []

    def advance(index, holders):
        outcomes.append(holders_after(steps[index], holders, better))
        return [outcomes[-1]] if outcomes[-1] else []

    walk(steps, [(start + 1, frozenset({steps[start].a}))], advance)
    return None in outcomes


def findings(steps, better, fpac):
    """The (step, rule) pairs to report."""
    oracles = {(index, "authentication-oracle") for index, step in enumerate(steps)
               if step.kind == "authenticate" and not fpac and leaks(steps, index, better)}
    return unsafe_uses(steps, better, fpac) | oracles
