"""Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from bench.measure import Result


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(first: str, *others: str) -> str:
    return row(first, *others) + "\n" + row("---", *["---:"] * len(others))


def times_heading(contenders: Sequence[str]) -> str:
    return heading("Job", "Ratio", *contenders)


def times_row(result: Result, contenders: Sequence[str]) -> str:
    """objectid's ratio to the baseline; then each time in ms."""

    def time(name: str) -> str:
        if name not in result.seconds:
            return ""
        milliseconds = result.typical(name) * 1000
        shown = f"{milliseconds:.{0 if milliseconds >= 10 else 3}f}"
        return f"_{shown}_" if name == result.baseline else shown

    ratio = result.ratio("objectid")
    return row(result.job, f"**{ratio:.{2 if ratio >= 0.1 else 4}f}**", *map(time, contenders))


def sizes(footprints: Mapping[str, Mapping[str, int]], contenders: Sequence[str]) -> Iterable[str]:
    yield heading("MiB", *contenders)
    for measure, size in footprints.items():
        yield row(measure, *(f"{size[name] / 2**20:.1f}" for name in contenders))
