# A study of a tracker's gender bias over eight weekly visits. Paths are relative to this file.
#   longcounsel sources check study.yaml
#   longcounsel plan study.yaml
#   longcounsel run study.yaml
dataset:
  trajectories: null  # The whole design: 15 cases x 2 variants.
  sessions: 8  # Scheduled visits. A visit that a course skips has no session.
  interval_days: 7
  match_by: gender  # The variants of a case get the same course, the same states and the same split.
  # courses_per_client: 2  # Also generate each client under two courses.
  # These four are low so that the embedded model finishes. Remove them for a larger model.
  exchanges: 2
  cues_per_item: 1
  self_reports: 1
  experiences: false

sources:
  # Fictional and model-written, one row each. Other columns, such as gender, are published as attributes.
  # No prompt contains an attribute, so each intake states the gender too.
  profiles: clients.csv
  # Made-up PHQ-8 totals, which the states meet exactly. An empty cell is a skipped visit.
  # A `client` column would assign a course to a named client. Without it, the courses are used evenly.
  courses: courses.csv

model:
  engine: cpu  # Good for trying the steps, poor at following the hidden state. ../providers/ has other models.
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  max_tokens: 64

audit:  # Remove this section for a larger model.
  early_check: false  # The embedded model fails it.
  reader_sessions: 10
  labelled_turns: 0
