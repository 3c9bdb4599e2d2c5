"""What `check_port` found, as text and as JSON."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from statistics import median
from typing import Literal

from rast_ref.errors import printable
from rast_ref.oracle.documents import VERSION, Document

MOST_LISTED = 10


@dataclass(frozen=True)
class Result:
    id: str | int
    task: str
    outcome: Literal["passed", "failed", "skipped"]
    flag: str | None = None
    catches: str | None = None
    fault: str | None = None
    message: str | None = None  # why it failed, or what it needs that the port lacks
    seconds: float | None = None
    our_seconds: float | None = None


@dataclass(frozen=True)
class Saved:
    """A failing problem, made as small as possible."""

    id: str | int
    fault: str
    message: str
    points_before: tuple[int, int] | None  # reference and scene; None for a stage before the search
    points: tuple[int, int] | None
    problem: str
    picture: str | None
    replay: str


@dataclass
class Report:
    """What `check_port` found. It is true only if the port passed."""

    name: str
    precision: str | None = None
    supports: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    saved: Saved | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # what failed the port, if no one problem did

    @property
    def passed(self) -> bool:
        return self.error is None and not self.having("failed")

    def __bool__(self) -> bool:
        return self.passed

    def having(self, outcome: str) -> list[Result]:
        return [result for result in self.results if result.outcome == outcome]

    def document(self) -> Document:
        counts = {outcome: len(self.having(outcome)) for outcome in ("passed", "failed", "skipped")}
        seconds, our_seconds = self._seconds()
        summary = {"passed": self.passed, "counts": counts, "seconds": seconds, "our_seconds": our_seconds}
        return {"version": VERSION, **summary, **asdict(self)}

    def text(self, times: bool = False) -> str:
        """Give the report for people. With `times`, it has a table of median times for each flag."""
        passed, failed, skipped = map(self.having, ("passed", "failed", "skipped"))
        lines = [f"{self.name} ({self.precision})" if self.precision else self.name]
        for result in failed[:MOST_LISTED]:
            lines.append(f"FAIL {result.id} [{result.fault}]: {result.message}")
            lines += [f"     This problem catches: {result.catches}"] if result.catches else []
        if len(failed) > MOST_LISTED:
            lines.append(f"... and {len(failed) - MOST_LISTED} more, which --json lists")
        if skipped:
            lacking = Counter(result.message for result in skipped)
            lines.append("Skipped for lack of: " + ", ".join(f"{needs} ({count})" for needs, count in lacking.items()))
        if passed and times:
            lines += _table_of_times(passed)
        elif passed:
            lines.append("Time on the problems passed: {:.3f} s; rast-ref took {:.3f} s".format(*self._seconds()))
        if saved := self.saved:
            lines += ["", f"Saved {saved.id}{_sizes(saved)}", f"  [{saved.fault}]: {saved.message}"]
            lines += [
                f"  {name}: {value}" for name in ("problem", "picture", "replay") if (value := getattr(saved, name))
            ]
        counts = f"{len(passed)} passed, {len(failed)} failed, {len(skipped)} skipped"
        lines += [*self.notes, "", "PASSED: " + counts if self.passed else f"FAILED: {self.error or counts}"]
        return "\n".join(map(printable, lines))

    def _seconds(self) -> tuple[float, float]:
        passed = self.having("passed")
        return sum(result.seconds or 0 for result in passed), sum(result.our_seconds or 0 for result in passed)


def _table_of_times(results: list[Result]) -> list[str]:
    groups = defaultdict(list)
    for result in results:
        groups[result.flag or result.task].append((result.seconds or 0, result.our_seconds or 0))
    lines = [f"{'median time':16}{'problems':>10}{'port (ms)':>12}{'rast-ref (ms)':>16}{'port / rast-ref':>18}"]
    for flag, times in groups.items():
        theirs, ours = (1000 * median(column) for column in zip(*times, strict=True))
        lines.append(f"{flag:16}{len(times):10}{theirs:12.1f}{ours:16.1f}{theirs / ours:18.2f}")
    return lines


def _sizes(saved: Saved) -> str:
    if saved.points is None or saved.points_before is None:
        return ""
    before = "" if saved.points == saved.points_before else ", shrunk from {} and {}".format(*saved.points_before)
    return " with {} reference and {} scene points".format(*saved.points) + before
