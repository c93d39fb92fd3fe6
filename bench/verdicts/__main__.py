"""The command line: python -m bench.verdicts."""

from pathlib import Path
from typing import Any, get_args

import click

from bench.tools import CACHE
from bench.verdicts import export, oracle, repair, report, runs
from bench.verdicts.catalog import HEALTHY, Plan, Set, joined, load_plans

_PLANS = load_plans()
_VARIANTS = sorted({variant for plan in _PLANS for variant in plan.bugs_by_variant})


@click.command()
@click.option("--app", "apps", multiple=True, type=click.Choice(sorted({plan.app.name for plan in _PLANS})))
@click.option("--plan", "names", multiple=True, type=click.Choice([plan.name for plan in _PLANS]))
@click.option("--set", "split", type=click.Choice(get_args(Set)))
@click.option("--variant", "variants", multiple=True, type=click.Choice(_VARIANTS))
@click.option("--wording", type=click.Choice(["exact", "loose"]), help="Only the items worded in this way.")
@click.option("--together", is_flag=True, help="Run the plans of one app as one plan, on the healthy app.")
@click.option("--model", help="As for the runner. Without it, only rules decide.")
@click.option("--model-base-url")
@click.option("--timeout", default=3600, show_default=True, help="Seconds for one run.")
@click.option("--results", type=Path, default=CACHE / "results", help="Where runs are kept, and read by --sum.")
@click.option("--replay", is_flag=True, help="Plan on the healthy app, unless that is kept, and replay the Checks.")
@click.option("--replay-from", default=HEALTHY, type=click.Choice(_VARIANTS), help="Plan on this variant instead.")
@click.option("--repair", "repairing", is_flag=True, help="Let the runner push fixes, and judge them.")
@click.option("--verify", is_flag=True, help="Test the truth table with the oracles. The runner is not used.")
@click.option("--export", "exporting", is_flag=True, help="Run the kept healthy runs' browser items in Playwright.")
@click.option("--sum", "summing", is_flag=True, help="Print the figures of the kept runs. Nothing is run.")
def main(
    apps: tuple[str, ...],
    names: tuple[str, ...],
    split: str | None,
    variants: tuple[str, ...],
    together: bool,
    replay: bool,
    repairing: bool,
    verify: bool,
    summing: bool,
    exporting: bool,
    **given: Any,
) -> None:
    """Runs plans on healthy and buggy apps, and counts the verdicts that are right."""
    if together + replay + repairing + verify + summing + exporting > 1:
        raise click.UsageError("Choose one of --together, --replay, --repair, --verify, --export and --sum.")
    plans = [
        plan
        for plan in _PLANS
        if (not apps or plan.app.name in apps) and (not names or plan.name in names) and split in (None, plan.set)
    ]
    if not plans:
        raise click.UsageError("No plan matches all of --app, --plan and --set.")
    if together:
        if len({plan.app.name for plan in plans}) > 1:
            raise click.UsageError("--together needs the plans of one --app.")
        plans = [joined(plans)]
    options = runs.Options(**given)
    if verify:
        _verify(plans, variants)
    elif summing:
        _sum(plans, options.results)
    elif exporting:
        export.print_outcomes([one for plan in plans for one in export.measure(plan, options.results)])
    elif repairing:
        report.print_repairs([repair.measure(plan, options) for plan in plans if plan.repair])
    else:
        _measure(plans, variants or tuple(_VARIANTS), options, replay=replay)


def _measure(plans: list[Plan], variants: tuple[str, ...], options: runs.Options, *, replay: bool) -> None:
    done = []
    for plan in plans:
        jobs = [(variant, replay) for variant in plan.bugs_by_variant if variant in variants]
        if replay and not options.checks_of(plan, options.replay_from).exists():
            jobs.insert(0, (options.replay_from, False))
        for variant, replayed in jobs:
            click.echo(f"{'replaying' if replayed else 'running'} {plan.name} {variant}", err=True)
            done.append(runs.measure(plan, variant, options, replayed=replayed))
    _print(done)


def _sum(plans: list[Plan], results: Path) -> None:
    def kept(pattern: str) -> list[str]:
        return [path.read_text() for plan in plans for path in sorted(results.glob(pattern.format(plan.name)))]

    done, repairs = kept("*/{}-*/run.json"), kept("repair/{}/repair.json")
    if not done and not repairs:
        raise click.ClickException(f"No runs of these plans are kept in {results}.")
    _print([runs.Run.model_validate_json(text) for text in done])
    report.print_repairs([repair.Repair.model_validate_json(text) for text in repairs])


def _print(done: list[runs.Run]) -> None:
    report.print_runs("Fresh cache", [run for run in done if not run.replayed])
    report.print_runs("Replayed cache", [run for run in done if run.replayed])


def _verify(plans: list[Plan], variants: tuple[str, ...]) -> None:
    checked = wrong = 0
    for plan in plans:
        for variant, bugs in (plan.bugs_by_variant | ({"repair": plan.repair} if plan.repair else {})).items():
            if variants and variant not in variants:
                continue
            false = oracle.verify(plan, bugs)
            for name in plan.items:
                agrees = (name in false) == (name in bugs)
                checked, wrong = checked + 1, wrong + (not agrees)
                if name in false or not agrees:
                    label = "as labelled" if agrees else "WRONG LABEL"
                    click.echo(f"{label}, {plan.name} {variant} {name}: {false.get(name, 'true')}")
    click.echo(f"{checked - wrong} of {checked} labels confirmed")
    if wrong:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
