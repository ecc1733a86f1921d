# A first run on any machine: a small model on the CPU, and a few short sessions. Its labels are poor.
# With another model or engine for a speaker, the keys marked * take the values in longcounsel/config/quickstart.py.
dataset:
  trajectories: 3  # *
  sessions: 2  # *
  exchanges: 7  # *
  cues_per_item: 1
  experiences: false  # a model this small cannot write them
  self_reports: 1
sources:
  prompts: builtin:small  # *
model:
  engine: cpu
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  max_tokens: 64
split:
  seed: 20  # * It puts one client in each split.
audit:
  early_check: false  # this model fails it
  reader_sessions: 10
  labelled_turns: 0
