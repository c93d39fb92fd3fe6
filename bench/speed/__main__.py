"""The command line: python -m bench.speed."""

from collections.abc import Callable
from functools import partial
from statistics import median

import click

from bench.speed import contenders, sizes, slow_model
from bench.speed.contenders import Timing
from tests.support.job import plan


def ratio(rounds: int) -> None:
    usual = partial(contenders.runner, (contenders.HERE / "plan.md").read_text())
    one_page = partial(contenders.bare, "--one-page")
    bare, shared, runner, peer = _alternate(rounds, contenders.bare, one_page, usual, contenders.peer)
    click.echo(f"bare script: {_seconds(bare)}")
    click.echo(f"runner: {_seconds(runner)}; against the bare script {_ratios(runner, bare)}")
    click.echo(f"@playwright/test: {_seconds(peer)}; against the bare script {_ratios(peer, bare)}")
    click.echo(f"bare script with one page: {_seconds(shared)}; the runner against it {_ratios(runner, shared)}")
    click.echo(f"the runner against @playwright/test: {_ratios(runner, peer)}")
    click.echo(f"API calls in that run: {max(timing.api_calls for timing in runner)}")


def pictures(rounds: int) -> None:
    usual = partial(contenders.runner, (contenders.HERE / "plan.md").read_text())
    without, taken = _alternate(rounds, partial(usual, "--pictures=failures"), usual)
    click.echo(f"without pictures: {_seconds(without)}")
    click.echo(f"with pictures: {_seconds(taken)}; against none {_ratios(taken, without)}")


def idle(rounds: int) -> None:
    (timings,) = _alternate(rounds, partial(contenders.runner, "## Test plan\n- [x] `./check.sh 1` passes\n"))
    click.echo(f"nothing to run: {_seconds(timings)}")


def scale(rounds: int) -> None:
    small, large = _alternate(rounds, *(partial(contenders.runner, _mixed_plan(size)) for size in (20, 200)))
    click.echo(f"20 items: {_seconds(small)}")
    click.echo(f"200 items: {_seconds(large)}; against 20 items {_ratios(large, small)}")


def memory(rounds: int) -> None:
    peak = max(contenders.peak_megabytes(plan("`./flood.sh` passes")) for _ in range(rounds))
    click.echo(f"peak memory while a command prints 1 GB: {peak:.0f} MB")


def overlap(rounds: int) -> None:
    runs = [slow_model.run() for _ in range(rounds)]
    slow, in_turn = [run.slow for run in runs], [run.in_turn for run in runs]
    click.echo(f"12 loose items, with {slow_model.CALL} s for each of {max(run.calls for run in runs)} model calls:")
    click.echo(f"  {_seconds(slow)}; against the parts in turn ({_seconds(in_turn)}) {_ratios(slow, in_turn)}")
    click.echo(f"  the first call began after {_spread([run.first_call for run in runs], ' s')}")


def page(rounds: int) -> None:
    _tenfold(rounds, "elements in a page", 2_000, sizes.page)


def diff(rounds: int) -> None:
    _tenfold(rounds, "changed files", 30, sizes.diff)


def repository(rounds: int) -> None:
    _tenfold(rounds, "files in the repository", 2_000, sizes.repository)


_MEASUREMENTS = {
    measurement.__name__: measurement
    for measurement in (ratio, pictures, idle, scale, memory, overlap, page, diff, repository)
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_MEASUREMENTS)))
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(min=1))
def main(names: tuple[str, ...], rounds: int) -> None:
    """Takes the named measurements, or all. Figures are medians, with the range in brackets."""
    for name in names or _MEASUREMENTS:
        _MEASUREMENTS[name](rounds)


def _alternate(rounds: int, *runs: Callable[[], Timing]) -> list[list[Timing]]:
    """Each round runs everything once, so that drift hits all alike. A first round warms the caches."""
    _, *timed = ([run() for run in runs] for _ in range(rounds + 1))
    return [list(timings) for timings in zip(*timed, strict=True)]


def _tenfold(rounds: int, what: str, usual: int, prepare: sizes.Preparation) -> None:
    with prepare(usual) as run_small, prepare(10 * usual) as run_large:
        run_small()  # It warms the caches.
        pairs = [(run_small(), run_large()) for _ in range(rounds)]
    click.echo(f"{10 * usual:,} {what}, against {usual:,}:")
    for title, field, unit in (("time", "seconds", "s"), ("memory", "megabytes", "MB")):
        small, large = ([getattr(run, field) for run in runs] for runs in zip(*pairs, strict=True))
        ratios = _spread([big / little for little, big in zip(small, large, strict=True)], "×")
        click.echo(f"  {title}: {median(large):.1f} {unit} against {median(small):.1f}; {ratios}")


def _mixed_plan(size: int) -> str:
    numbers = range(size // 2)
    commands = (f"`./check.sh {number}` passes" for number in numbers)
    pages = (f'Open `/book?number={number}` and verify the page shows "Book {number}"' for number in numbers)
    return str(plan(*commands, *pages))


def _seconds(timings: list[Timing]) -> str:
    return _spread([timing.seconds for timing in timings], " s")


def _ratios(timings: list[Timing], baseline: list[Timing]) -> str:
    return _spread([timing.seconds / base.seconds for timing, base in zip(timings, baseline, strict=True)], "×")


def _spread(figures: list[float], unit: str) -> str:
    return f"{median(figures):.2f}{unit} ({min(figures):.2f} to {max(figures):.2f})"


if __name__ == "__main__":
    main()
