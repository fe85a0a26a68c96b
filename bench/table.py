"""Results as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        """Add a row; cells left out at the end stay empty."""
        self.rows.append([*cells, *[""] * (len(self.header) - len(cells))])

    def __str__(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join([f"### {self.title}", "", *(f"| {' | '.join(row)} |" for row in rows)])


def duration(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def ratio(value: float) -> str:
    return f"{value:.2f}x"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**MISSED**'}"


def cost_of_checks(off: float, on: float, most: float = 2) -> str:
    """For the target column of the row with checks on."""
    return verdict(f"{ratio(on / off)} the unchecked time, ≤ {most:g}x", on <= most * off)


def against_numpy(title: str, seconds: dict[str, float], targets: dict[str, float]) -> Table:
    """Each time as a speed-up over `seconds["NumPy"]`; `targets` are the least speed-ups."""
    table = Table(title, ["Run by", "Time", "Speed over NumPy", "Target"])
    for name, time in seconds.items():
        gain = seconds["NumPy"] / time
        target = verdict(f"≥ {targets[name]:g}x", gain >= targets[name]) if name in targets else ""
        table.add(name, duration(time), ratio(gain), target)
    return table
