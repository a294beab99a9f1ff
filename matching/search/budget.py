"""Work is counted, never timed, so that a result repeats on any machine."""

from dataclasses import dataclass

# What one step costs before it has touched a single array element.
_STEP = 15_000


@dataclass
class Budget:
    """In array elements. What a share spends is also spent by the budget that it came from."""

    left: int
    parent: "Budget | None" = None

    def spend(self, elements: int) -> None:
        self.left -= elements + _STEP
        if self.parent:
            self.parent.spend(elements)

    def share(self, most: int) -> "Budget":
        return Budget(min(most, self.left), self)

    @property
    def spent(self) -> bool:
        return self.left <= 0
