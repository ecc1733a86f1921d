# The two questionnaires of ChangeTrack, model-written. Each is asked about the eight PHQ-8 items.
# The first option must mean "no evidence". The others must be equally spaced, in ascending order of severity.
ratings:
  instruction: >-
    Rate how often the client has had each problem in the last two weeks, from what the client says about themselves.
    A denial of the problem is evidence. If the transcript does not bear on a problem, choose "No evidence": do not
    infer it from other problems, or from what the counselor says.
  options:
    - No evidence
    - Not at all
    - A day or two at most
    - Several days
    - About half the days
    - More than half the days
    - All but a few days
    - Nearly every day
comparisons:
  instruction: >-
    Compare the client in transcript 2 with the same client in transcript 1. For each problem, say how it has changed.
    Allow for this client's usual way of speaking. Choose "No evidence" unless both transcripts bear on the problem, or
    the client says how it has changed.
  options:
    - No evidence
    - Better, from nearly every day to not at all
    - Much better
    - Clearly better
    - Slightly better
    - The same
    - Slightly worse
    - Clearly worse
    - Much worse
    - Worse, from not at all to nearly every day
