"""The `longcounsel` command: its subcommands, its global options and its exit status."""

import gc
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from longcounsel.errors import InputError, QualityWarning, RunError
from longcounsel.logs import get_logger

from ...infra.environment import configure_orchestration
from ..api.isolation import claim_process
from ..lifecycle.log_handlers import configure_logging
from .edition_commands import doctor, plan, preview, run, schedule, status, ui, view
from .input_commands import cues, importing, init, sources
from .release_commands import evaluate, export, predict, push, ratings, report, score, show, verify

_GC_ALLOCATION_THRESHOLD = 100_000
"""With Python's default of 700, collections take a quarter of the time to import Prefect and SciPy."""
logger = get_logger(__name__)


def _enable_debug_messages(verbose: bool) -> None:
    if verbose:
        configure_logging(verbose=True)


VerboseOption = Annotated[
    bool,
    typer.Option("--verbose", callback=_enable_debug_messages, expose_value=False, help="Also print debug messages."),
]


def _declare_verbose_option(verbose: VerboseOption = False) -> None: ...


class _Command(TyperCommand):
    """A command that accepts `--verbose` after its name too."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Typer builds options only from a function's signature.
        declaration = typer.Typer(add_completion=False)
        declaration.command()(_declare_verbose_option)
        self.params.extend(typer.main.get_command(declaration).params)


def _build_group(description: str, commands: Mapping[str, Callable[..., None]]) -> typer.Typer:
    group = typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, function in commands.items():
        group.command(name, cls=_Command)(function)
    return group


app = _build_group(
    "Generate, check and score multi-session counseling datasets with controlled PHQ-8 states.",
    {
        "run": run.run_edition,
        "plan": plan.show_plan,
        "doctor": doctor.check_setup,
        "preview": preview.preview_session,
        "status": status.show_status,
        "schedule": schedule.schedule_editions,
        "ui": ui.open_ui,
        "verify": verify.check_release,
        "report": report.create_report,
        "view": view.open_viewer,
        "show": show.show_trajectory,
        "score": score.score_files,
        "evaluate": evaluate.evaluate_methods,
        "predict": predict.apply_tracker,
        "import": importing.import_source,
        "export": export.export_release,
        "ratings": ratings.compare_ratings,
        "push": push.push_release,
        "init": init.write_examples,
    },
)
app.add_typer(
    _build_group(
        "Fetch, check and rebuild the grounding sources.",
        {"fetch": sources.fetch_sources, "check": sources.check_sources, "build": sources.build_tables},
    ),
    name="sources",
)
app.add_typer(
    _build_group(
        "Prune a cue bank, or draft cues for cells that have too few.",
        {"prune": cues.prune_cue_bank, "propose": cues.propose_new_cues},
    ),
    name="cues",
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"longcounsel {version('longcounsel')}")
        raise typer.Exit


@app.callback()
def _configure_process(
    context: typer.Context,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print debug messages.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    configure_orchestration()
    configure_logging(verbose)
    context.with_resource(claim_process())


def main() -> None:
    """Run the command line. Exit with status 2 for an `InputError`, and with 1 for a `RunError`."""
    show_other_warning = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *location: Any, **options: Any) -> None:
        if category is QualityWarning:
            logger.warning("%s", message)
        else:
            show_other_warning(message, category, *location, **options)

    warnings.showwarning = show_warning
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    try:
        app()
    except (InputError, RunError) as error:
        logger.error("%s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
