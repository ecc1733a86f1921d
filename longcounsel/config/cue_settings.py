"""The `cues` section of a config."""

from pydantic import Field, StrictInt

from longcounsel.config.base import Section


class CueSettings(Section):
    probe: bool = False
    """Probe the bank on the generating model first, and generate with the cues that pass."""
    repeats: StrictInt = Field(default=4, ge=1, le=24)
    """The number of times that a probe asks about each cue, each time with the options in a different order."""
    tolerance: float = Field(default=0.5, gt=0, le=3)
    """The maximum difference, in score levels, between the probed score of a cue and its declared score."""
    noise_margin: float = Field(default=2.5, ge=0, le=10)
    """A difference counts only if it also exceeds this many standard deviations of the model's own noise."""
    min_per_cell: StrictInt = Field(default=5, ge=1, le=1000)
    """Pruning leaves at least this many cues for each item, score and direction."""
    held_out: StrictInt = Field(default=200, ge=0, le=100_000)
    """The number of states on which a probe compares the bank before and after pruning. 0 skips the comparison."""
    min_sessions: StrictInt = Field(default=500, ge=1)
    """The minimum number of training sessions that a run needs before its self-reports can prune a cue."""
