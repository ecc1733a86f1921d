"""The inputs that all sessions of an edition share: templates, cue bank, turn forms and profiles."""

import re
from typing import Any

from longcounsel.config import Config
from longcounsel.config.roles import SPEAKER_ROLES, ModelRole
from longcounsel.dialogue.history import VisitTiming
from longcounsel.dialogue.language import DialogueLanguage
from longcounsel.dialogue.turn_cards.sampler import TurnCardSampler
from longcounsel.edition.planning import Trajectory
from longcounsel.hashing import derive_random
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.llm.templates import find_variables, is_flag_set, render_template
from longcounsel.sources.cue_bank import Cue
from longcounsel.sources.types import Sources

CLIENT_ARRIVAL_MESSAGE = "(The client comes in and sits down.)"
_TEMPLATE_TAG = re.compile(r"\{[{%#].*?[}%#]\}", re.DOTALL)


def uses_experiences(config: Config, sources: Sources) -> bool:
    """Return True if `config.dataset.experiences` is set and the `client.j2` of `sources` reads `experiences`."""
    return config.dataset.experiences and "experiences" in find_variables(sources.prompts["client.j2"])


class SessionResources:
    """The shared inputs of session generation.

    `screening_enabled` is True if the judge has passed the screening controls, and so screens each dialogue.
    """

    def __init__(self, config: Config, sources: Sources, screening_enabled: bool = False) -> None:
        self.config = config
        self.models = config.resolve_role_models()
        self.screening_enabled = screening_enabled
        self.language = DialogueLanguage(config.dataset.language)
        self.prompts = sources.prompts
        self.cue_bank = sources.cues
        self.turn_card_sampler = TurnCardSampler(sources.turn_forms)
        self.profiles = {profile.id: profile for profile in sources.profiles}
        self.instruction_texts = [_TEMPLATE_TAG.sub(" ", " ".join(sources.prompts.values())), CLIENT_ARRIVAL_MESSAGE]
        self.writes_experiences = uses_experiences(config, sources)
        self.uses_directions = "direction" in find_variables(self.prompts["turn.j2"])
        self.keeps_turn_cards = is_flag_set(self.prompts["turn.j2"], "keep_in_context")
        self.has_compact_forms = self.models["client"].form_size > 1 and "shared_stem" in find_variables(
            self.prompts["questionnaire.j2"]
        )
        self.roles_thinking_once = {
            role for role in SPEAKER_ROLES if config.dataset.thinking == "visit" and self.models[role].thinking_budget
        }
        """The roles that think only before the dialogue: to prepare the visit, or to write the experiences."""
        self.prepares_visits = "counselor" in self.roles_thinking_once
        self._language_variables = {
            "language": self.language.name,
            "is_english": self.language.is_english,
            "format_length": self.language.format_length,
        }

    def count_calls(self, session_number: int, session_count: int) -> int:
        """Return the number of model calls in session `session_number` of `session_count` if no reply is rejected."""
        return sum(self.count_role_calls(session_number, session_count).values())

    def count_role_calls(self, session_number: int, session_count: int) -> dict[ModelRole, int]:
        """Return the result of `count_calls` for `session_number` and `session_count`, by role."""
        dataset = self.config.dataset
        form_count = QuestionnaireReader(self.models["client"].form_size).count_calls(len(PHQ8))
        speaker_count = dataset.exchanges + (session_number < session_count)
        return {
            "counselor": self.prepares_visits + speaker_count,
            "client": self.writes_experiences + speaker_count + dataset.self_reports * form_count,
            "judge": int(self.screening_enabled),
        }

    def draw_cues(self, trajectory: Trajectory, session_number: int) -> list[Cue]:
        """Draw the cues for the state of `trajectory` at `session_number` (counted from 1). The draw is seeded."""
        dataset = self.config.dataset
        rng = derive_random(dataset.seed, trajectory.run_id, session_number, "cues")
        return self.cue_bank.draw_cues(
            trajectory.states[session_number - 1], trajectory.directions, dataset.cues_per_item, rng
        )

    def get_timing(self, trajectory: Trajectory, session_number: int) -> VisitTiming:
        """Return the timing of session `session_number` (counted from 1) of `trajectory`."""
        return VisitTiming.from_trajectory(trajectory, session_number, self.config.dataset.interval_days)

    def render_prompt(self, name: str, /, **values: Any) -> str:
        """Render the edition's template `name` with `values` and the language as its variables."""
        return render_template(self.prompts[name], **self._language_variables, **values)
