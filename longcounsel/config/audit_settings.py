"""The `audit` section of a config."""

from pydantic import Field, StrictInt

from longcounsel.config.base import Section
from longcounsel.config.source_settings import SourcePaths


class AuditSettings(Section):
    require_pass: bool = False
    """Exit with status 1 if the edition fails a gate."""
    early_check: bool = True
    """Stop a run, resumably, if its first trajectories (2%, and at least 10) clearly fail a gate."""
    max_total_mae: float = Field(default=1.0, ge=0)
    """Gate: the mean absolute error of self-reported against hidden totals. The paper's editions have 0.29-0.54."""
    max_change_mae: float = Field(default=1.0, ge=0)
    """Gate: the mean absolute error of the change between adjacent sessions. The paper's editions have 0.31-0.63."""
    max_questionnaire_talk: float = Field(default=0.01, ge=0, le=1)
    """Gate: the share of sessions with questionnaire wording. It is above 0, since a pattern has false positives."""
    max_recited_cues: float = Field(default=0.02, ge=0, le=1)
    """Gate: the share of sessions in which the client closely paraphrases one of its private cues."""
    max_frequency_statements: float = Field(default=2.0, ge=0)
    """Gate: the number of client turns that state a count or share of days, per 20 client turns."""
    max_dropped: float = Field(default=0.05, ge=0, le=1)
    """Gate: the share of trajectories that were dropped."""
    min_reader_correlation: float = Field(default=0.3, ge=-1, le=1)
    """Advisory gate: the correlation of the blind reader's totals with the hidden ones."""
    reader_sessions: StrictInt = Field(default=300, ge=0, le=100_000)
    """The number of sessions that the judge reads. With 0, the verdict says that the dialogue was not checked."""
    excerpts: StrictInt = Field(default=100, ge=0, le=100_000)
    """The number of excerpts of the edition, and of `reference`, that the judge discriminates. 0 disables this."""
    labelled_turns: StrictInt = Field(default=600, ge=0, le=100_000)
    """The number of counselor turns of each corpus that the model labels by behaviour. 0 disables this."""
    realism_dialogues: StrictInt = Field(default=1000, ge=2, le=100_000)
    """The maximum number of dialogues of each corpus on which realism is measured."""
    reference: SourcePaths = ()
    """A corpus of real counseling to compare with. If unset, the built-in statistics of AnnoMI are used."""
    corpora: SourcePaths = ()
    """Other corpora, each of which is compared with the reference as the edition is."""
    seed: StrictInt = Field(default=0, ge=0, lt=2**32)
    """The seed of the audits' samples, resamples and shuffles."""
