"""Summarises what a config would generate and cost, without calling a model."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from longcounsel.config import Config, DatasetSettings
from longcounsel.dialogue.template_check import check_templates
from longcounsel.edition.planning import Trajectory, plan_trajectories, split_plan
from longcounsel.edition.split import assign_cases
from longcounsel.estimate import estimate_run
from longcounsel.llm.protocol import sum_usage
from longcounsel.phq8 import get_severity_band
from longcounsel.publishing.licences import check_card_settings
from longcounsel.sources.design import StudyDesign, build_design
from longcounsel.sources.load import load_sources
from longcounsel.sources.provenance import join_names
from longcounsel.sources.readers.attributes import count_attribute_values
from longcounsel.sources.types import Sources

_OMITTED_IF_ZERO = ("skipped_visits", "matched_sets", "incomplete_sets", "unused_profiles")


@dataclass(frozen=True)
class PlanSummary:
    """The field names are the keys of `longcounsel plan --json`. `str` gives the command's table."""

    profiles: int
    cases: int
    courses: int
    trajectories: int
    whole_design: int
    """The number of trajectories with `dataset.trajectories: null`."""
    unused_profiles: int
    """The number of profiles that have no trajectory in this plan."""
    visits: int
    """The number of scheduled visits in each trajectory."""
    interval_days: int
    skipped_visits: int
    sessions: int
    matched_sets: int
    """A set is a case's variants under one course or, with `dataset.courses_per_client`, under all their courses."""
    incomplete_sets: int
    """1 if `dataset.trajectories` ends the plan inside a matched set, and otherwise 0."""
    attributes: dict[str, dict[str, int]]
    """For each attribute, the number of trajectories with each value."""
    types: dict[str, int]
    bands: dict[str, int]
    splits: dict[str, int]
    calls: int
    tokens_in: int
    tokens_cached: int
    tokens_out: int
    cost: float | None
    """None if no model has prices, like the other costs."""
    cost_without_cache: float | None
    tokens_with_audits: int
    cost_with_audits: float | None
    longest_context: int
    prompts: dict[str, str] = field(repr=False)
    """Sample prompts by name."""

    def __str__(self) -> str:
        rows = []
        for name in (summary_field.name for summary_field in fields(self) if summary_field.repr):
            value = getattr(self, name)
            if name == "attributes":
                rows += [(f"attribute {attribute}", _format_counts(counts)) for attribute, counts in value.items()]
            elif isinstance(value, dict):
                rows.append((name, _format_counts(value)))
            elif value or (value is not None and name not in _OMITTED_IF_ZERO):
                rows.append((name.replace("_", " "), f"{value:,}"))
        lines = [f"{label:19} {text}" for label, text in rows]
        if self.incomplete_sets:
            lines.append("dataset.trajectories ends inside a matched set. Raise it, or set it to null.")
        lines.append(
            "Tokens and costs are estimates for generation alone, unless they say otherwise."
            + (" Set prices for a cost." if self.cost is None else "")
        )
        return "\n".join(lines)


def check_study(config: Config, sources: Sources, plan: Sequence[Trajectory]) -> None:
    """Raise `InputError` if the templates or licences of `sources` contradict `config` or its `plan`."""
    check_templates(config.dataset, sources.prompts, plan)
    check_card_settings(config, sources)


def summarise_plan(config: Config) -> PlanSummary:
    """Plan the edition of `config` and estimate its model calls. Raise `InputError` if it cannot be planned."""
    dataset = config.dataset
    sources = load_sources(config.sources, dataset)
    design = build_design(dataset, sources)
    plan = plan_trajectories(dataset, sources)
    check_study(config, sources, plan)
    splits = split_plan(plan, assign_cases(sources.profiles, config.split), config.split)
    estimate = estimate_run(config, sources, plan, sample_size=50)
    role_usage = estimate.generation.role_usage
    usage = sum_usage(role_usage.values())
    cost = estimate.compute_cost(role_usage)
    uncached_cost = estimate.compute_cost({role: replace(part, tokens_cached=0) for role, part in role_usage.items()})
    total_cost = estimate.compute_cost(estimate.role_usage)
    session_count = sum(len(trajectory.states) for trajectory in plan)
    set_count, incomplete_set_count = _count_matched_sets(plan, dataset, design)
    return PlanSummary(
        profiles=len(sources.profiles),
        cases=len({profile.case_id for profile in sources.profiles}),
        courses=len(sources.courses),
        trajectories=len(plan),
        whole_design=design.trajectory_count,
        unused_profiles=len(sources.profiles) - len({trajectory.profile_id for trajectory in plan}),
        visits=dataset.sessions,
        interval_days=dataset.interval_days,
        skipped_visits=len(plan) * dataset.sessions - session_count,
        sessions=session_count,
        matched_sets=set_count,
        incomplete_sets=incomplete_set_count,
        attributes=count_attribute_values(trajectory.attributes for trajectory in plan),
        types=_count_values(trajectory.type for trajectory in plan),
        bands=_count_values(get_severity_band(sum(state)) for trajectory in plan for state in trajectory.states),
        splits=_count_values(splits.values()),
        calls=usage.calls,
        tokens_in=usage.tokens_in,
        tokens_cached=usage.tokens_cached,
        tokens_out=usage.tokens_out,
        cost=cost and round(cost, 2),
        cost_without_cache=uncached_cost and round(uncached_cost, 2),
        tokens_with_audits=sum_usage(estimate.role_usage.values()).tokens,
        cost_with_audits=total_cost and round(total_cost, 2),
        longest_context=max(estimate.context_tokens.values()),
        prompts=dict(estimate.generation.prompts),
    )


def _count_matched_sets(plan: Sequence[Trajectory], dataset: DatasetSettings, design: StudyDesign) -> tuple[int, int]:
    """Return the number of matched sets in `plan`, and the number of those that lack a trajectory."""
    if not dataset.match_by and (dataset.courses_per_client or 1) == 1:
        return 0, 0
    groups_by_profile = {profile.id: group for group in design.groups for profile in group.profiles}
    set_sizes = Counter(
        (
            groups_by_profile[trajectory.profile_id].profiles[0].id,
            None if dataset.courses_per_client else trajectory.course_id,
        )
        for trajectory in plan
    )
    incomplete_count = sum(
        size < len(groups_by_profile[profile_id].profiles) * (dataset.courses_per_client or 1)
        for (profile_id, _), size in set_sizes.items()
    )
    return len(set_sizes), incomplete_count


def _count_values(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())


def _format_counts(counts: Mapping[str, int]) -> str:
    return join_names([f"{count:,} {category}" for category, count in counts.items()])
