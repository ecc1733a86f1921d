# The paper's gpt-5.4-mini edition. Run `longcounsel sources fetch` first. Set `prices` for `plan` to give a cost.
dataset:
  trajectories: null  # one for each adult profile
  cues_per_item: 5
  self_reports: 5
sources:
  profiles: public:psycheval
  courses: public:psyche-d
  symptoms: public:nhanes
cues:
  probe: true
model:
  engine: endpoint
  name: gpt-5.4-mini
  urls: [https://api.openai.com/v1]
  api_key_env: OPENAI_API_KEY
  reasoning_effort: low
  max_tokens: 512
split:
  by: case
