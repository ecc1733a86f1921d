"""Builds the metadata of a release: its manifest and its dataset card."""

import platform
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import yaml

from longcounsel.config.card_settings import CardSettings
from longcounsel.config.languages import DEFAULT_LANGUAGE, get_language_name, is_english
from longcounsel.config.roles import SPEAKER_ROLES
from longcounsel.dialogue.resources import uses_experiences
from longcounsel.edition.accounting.progress import ReplicaProgress
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.snapshot import build_recipe
from longcounsel.edition.split import SPLITS
from longcounsel.llm.templates import render_template
from longcounsel.paths import get_builtin_path
from longcounsel.phq8 import PAPER_INTERVAL_DAYS
from longcounsel.publishing import design
from longcounsel.publishing.hub_layout import describe_hub_layout
from longcounsel.publishing.licences import build_licence_metadata, resolve_licence
from longcounsel.publishing.model_entries import build_model_entries, sanitize_setting
from longcounsel.release.format import Manifest, ManualReview
from longcounsel.release.read import Release
from longcounsel.text import strip_control_characters


def build_manifest(
    edition: Edition,
    release: Release,
    dropped: Mapping[str, str],
    quality: dict[str, Any],
    replicas: Sequence[ReplicaProgress],
    review: ManualReview | None = None,
) -> Manifest:
    """Return the manifest of `release`, without checksums.

    Only an allowlist of settings is published: no URL, path or server flag.

    Args:
        edition: Provides the settings, the provenance and the model pin.
        release: Provides the content id and the counts.
        dropped: The exclusion reason of each excluded trajectory, by run id.
        quality: The verdict of the gates and its figures.
        replicas: Provide the engine versions and the GPU names.
        review: The trajectories that were excluded or regenerated manually.
    """
    config = edition.config
    provenance = edition.sources.provenance
    recipe = {key: sanitize_setting(key, value) for key, value in build_recipe(config).items()} | {
        "dataset.trajectories": len(edition.plan),
        "dataset.experiences": uses_experiences(config, edition.sources),
        "dataset.interval_days": config.dataset.interval_days,
        "dataset.language": config.dataset.language,
        "model.engine": config.model.engine,
        "split.seed": edition.assignment.seed,
        "split.inherited": edition.assignment.is_inherited,
        "split.by": config.split.by,
    }
    models = build_model_entries(config, edition.store)
    speaker_models = ("@".join(filter(None, (models[role].name, models[role].revision))) for role in SPEAKER_ROLES)
    engine_versions = sorted({replica.engine_version for replica in replicas if replica.engine_version})
    return Manifest(
        content_id=release.content_id,
        recipe=recipe,
        sources=list(provenance),
        licence=resolve_licence(config.card.licence, provenance),
        versions={
            **{package: version(package) for package in ("longcounsel", "prefect", "ray")},
            "python": platform.python_version(),
            "model": " and ".join(dict.fromkeys(speaker_models)),
            "engine": ", ".join(engine_versions) or "unknown",
        },
        gpus=[gpu for replica in replicas for gpu in replica.gpus],
        counts={
            "trajectories": len(release.runs),
            "sessions": len(release.sessions),
            "turns": 2 * config.dataset.exchanges * len(release.sessions),
            "dropped": len(dropped),
            "cases": release.runs["case_id"].n_unique(),
            **{split: len(release.runs.filter(split=split)) for split in SPLITS},
        },
        dropped=dict(dropped),
        quality=quality,
        checksums={},
        models={str(role): entry for role, entry in models.items()},
        review=review or ManualReview(),
    )


def render_dataset_card(
    manifest: Manifest, audit_markdown: str, settings: CardSettings | None = None, column_names: Sequence[str] = ()
) -> str:
    """Return the Markdown dataset card.

    Args:
        manifest: Provides the counts, the recipe, the sources, the licence and the manual review.
        audit_markdown: The body of the quality section.
        settings: The `card` section of the config.
        column_names: The columns of the session table, which name the client attributes.
    """
    settings = settings or CardSettings()
    longest_backtick_run = max(map(len, re.findall(r"`+", settings.citation or "")), default=0)
    card = render_template(
        get_builtin_path("dataset_card.md.j2").read_text(encoding="utf-8"),
        **dict(manifest),
        card=settings,
        title=settings.title or design.DEFAULT_TITLE,
        front_matter=list(_list_front_matter_lines(manifest, settings)),
        audit=audit_markdown,
        design=list(design.describe_design(manifest, column_names)),
        review_summary=design.describe_review(manifest),
        test_selection_warning=design.describe_test_selection(manifest),
        hub_layout=describe_hub_layout(manifest.counts["trajectories"]),
        differences=list(_list_paper_differences(manifest)),
        citation_fence="`" * max(3, longest_backtick_run + 1),
        plain=_escape_markdown,
    )
    return card + "\n"


def _list_front_matter_lines(manifest: Manifest, settings: CardSettings) -> Iterator[str]:
    """Yield one line for each configurable key, so that a user's edits of other keys merge."""
    if settings.title:
        yield f"pretty_name: {_quote_yaml(settings.title)}"
    if settings.authors:
        yield f"authors: [{', '.join(map(_quote_yaml, settings.authors))}]"
    yield from (f"{key}: {value}" for key, value in build_licence_metadata(manifest.licence).items())
    # The Hub accepts only ISO 639 codes as `language`. Without quotes, YAML reads `no` (Norwegian) as false.
    tag = manifest.language
    code = tag.partition("-")[0]
    yield f"language: [{code if code == DEFAULT_LANGUAGE else _quote_yaml(code)}]"
    if tag != code:
        yield f"language_bcp47: [{_quote_yaml(tag)}]"


def _quote_yaml(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).strip()


def _list_paper_differences(manifest: Manifest) -> Iterator[str]:
    recipe = manifest.recipe
    yield "The prompts, turn cards, guards and memory notes are longcounsel's own, and were written by a model."
    for source in manifest.sources:
        if source.is_builtin and source.role != "prompts":
            yield f"It uses the {source.name} ({source.note})."
    if recipe["sources.min_age"]:
        yield f"Only clients stated to be {recipe['sources.min_age']} or older take part; the paper includes minors."
    if any(source.origin == "psycheval" for source in manifest.sources):
        yield "Names and results of scales were removed from the PsychEval profiles and plans."
    if recipe["split.by"] == "case":
        yield "No client's story is on two sides of the split; the paper's two large editions let profiles cross."
    for key, paper_value in (
        ("sessions", 5),
        ("exchanges", 20),
        ("cues_per_item", 5),
        ("self_reports", 5),
        ("mix", None),
    ):
        if (value := recipe[f"dataset.{key}"]) != paper_value:
            yield f"dataset.{key} is {value}; the paper has {paper_value or 'the mix of its source'}."
    for flag in sorted({flag for model in manifest.models.values() for flag in model.precision_flags}):
        yield f"A model was served with {flag}, which changes its arithmetic."
    if recipe.get("dataset.thinking") == "visit" and recipe.get("model.thinking_budget"):
        yield "The model thinks once before each visit; in the paper, it thinks before every turn."
    interval_days = manifest.interval_days
    if interval_days != PAPER_INTERVAL_DAYS and recipe["dataset.sessions"] > 1:
        yield f"dataset.interval_days is {interval_days}; the paper's visits are three months apart."
    if design.count_skipped_visits(manifest):
        yield "Some visits are skipped; in the paper, every trajectory has a session at every visit."
    if not is_english(language := manifest.language):
        yield f"The dialogue is in {get_language_name(language)}; the paper's is in English."
    if (recipe.get("dataset.courses_per_client") or 1) > 1 or recipe.get("dataset.match_by"):
        yield "Trajectories form matched sets; the paper's do not."
    if recipe["dataset.experiences"]:
        yield "Clients speak from experiences that the model wrote from their cues; the paper's clients see the cues."
    if not recipe["cues.probe"]:
        yield _describe_unprobed_bank(manifest)


def _describe_unprobed_bank(manifest: Manifest) -> str:
    """Describe a bank that this edition did not probe.

    A bank from a file, such as a schedule's, may have been probed before. Its provenance note then states that.
    """
    if all(source.is_builtin for source in manifest.sources if source.role == "cues"):
        return "The cue bank was not pruned on the generating model first."
    return "The cue bank was used as its source gave it. See its note under Sources for any earlier pruning."


def _escape_markdown(value: object) -> str:
    """Return `value` on one line with Markdown syntax escaped, so that a user's text is rendered literally."""
    return re.sub(
        r"([\\`*\[\]<>|&#~$]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(strip_control_characters(str(value)).split())
    )
