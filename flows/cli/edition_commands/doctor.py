"""`longcounsel doctor`."""

from dataclasses import asdict
from functools import partial

import typer

from ..options import ConfigArgument, EditionOption, JsonOption, SetOption
from ..output import print_json, print_text

_STYLES = {"ok": None, "warning": "yellow", "failed": "red", "skipped": "dim"}


def check_setup(
    config: ConfigArgument = "quickstart",
    out: EditionOption = None,
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the machine, the store and each model, in under a minute. Exit with status 0 if a run would work."""
    import asyncio

    from longcounsel.config.loader import load_config
    from longcounsel.edition.retained_settings import retain_preset_values

    from ....infra.diagnostics.doctor import diagnose_config
    from ....infra.stores import open_store
    from ...api.arguments import resolve_edition_location

    settings = load_config(config, overrides)
    store = open_store(resolve_edition_location(config, out))
    retain_values = partial(retain_preset_values, config_name=config, overrides=overrides or (), store=store)
    groups = asyncio.run(diagnose_config(settings, store, retain_values))
    statuses = [result.status for results in groups.values() for result in results]
    if as_json:
        checks = [{"group": heading, **asdict(result)} for heading, results in groups.items() for result in results]
        print_json({"passed": "failed" not in statuses, "checks": checks})
    else:
        for heading, results in groups.items():
            print_text(heading, style="bold")
            for result in results:
                remedy = f"\n{'':26}Remedy: {result.remedy}" if result.remedy else ""
                print_text(f"  {result.status:9}{result.name:15}{result.detail}{remedy}", _STYLES[result.status])
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in _STYLES if status in statuses)
        print_text(f"\n{'A run would fail' if 'failed' in statuses else 'No check failed'}: {counts}.")
    if "failed" in statuses:
        raise typer.Exit(1)
