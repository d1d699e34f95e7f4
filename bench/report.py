"""Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from bench.measure import Result


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(first: str, *others: str) -> str:
    return row(first, *others) + "\n" + row("---", *["---:"] * len(others))


def times_heading(contenders: Sequence[str]) -> str:
    return heading("Job", "Ratio", "Target", *contenders)


def times_row(result: Result, contenders: Sequence[str]) -> str:
    """objectid's ratio to the baseline; then each best time in ms, with its spread."""

    def time(name: str) -> str:
        if name not in result.seconds:
            return ""
        best = f"{result.best(name) * 1000:.0f}"
        marked = f"_{best}_" if name == result.baseline else best
        return f"{marked} +{result.spread(name):.0%}"

    ratio = result.ratio("objectid")
    target = f"{result.target:.2f}{' missed' * (ratio > result.target)}" if result.target else ""
    return row(result.job, f"**{ratio:.3f}**", target, *map(time, contenders))


def sizes(footprints: Mapping[str, Mapping[str, int]], contenders: Sequence[str]) -> Iterable[str]:
    yield heading("MiB", *contenders)
    for measure, size in footprints.items():
        yield row(measure, *(f"{size[name] / 2**20:.1f}" for name in contenders))
