"""The outcome of holding one file's observations against elfvet's beliefs."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True, order=True)
class Disagreement:
    kind: str
    address: int
    detail: str

    @property
    def is_miss(self) -> bool:
        """A suspicion fails nothing, since a row can be wrong on a path that did not run."""
        return self.kind.startswith("missed-")


@dataclass
class Verdicts:
    counts: Counter[str] = field(default_factory=Counter)
    disagreements: list[Disagreement] = field(default_factory=list)

    def disagree(self, kind: str, address: int, detail: str) -> None:
        self.counts[kind] += 1
        self.disagreements.append(Disagreement(kind, address, detail))
