# Run with `longcounsel run config.yaml`. Paths are relative to this file, and unknown keys are refused.
dataset:
  seed: 0
  trajectories: 3  # At most profiles x courses. Raise it later, and only the new ones are made.
  sessions: 5  # 1 to 52 visits. study/study.yaml has another design.
  exchanges: 2  # The paper has 20. This and the next two are low so that the embedded model finishes soon.
  cues_per_item: 1  # The paper has 5.
  self_reports: 1  # The paper has 5.
  # mix: {worsening: 2, improving: 1, fluctuating: 1, stable: 1}  # Unset keeps the courses' own mix.

# Each is a path or a list of paths. Remove a line to use the built-in source.
# `longcounsel sources check config.yaml` says what is used of each.
sources:
  profiles: profiles.yaml  # Or public:psycheval, after `longcounsel sources fetch`.
  courses: courses.csv  # Made-up PHQ-9 totals. Or public:psyche-d.
  cues: cues.yaml  # A copy of the built-in bank.
  prompts: prompts  # Copies of the built-in templates. Delete those that you do not change.
  # These two examples are made up and tiny, while the built-in tables count real people.
  # symptoms: symptoms.csv  # Or public:nhanes.
  # turn_forms: dialogue.txt  # Or a directory of such files.
  min_age: 18

model:
  engine: cpu  # A small embedded model: good for trying things, poor at following the hidden state.
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  max_tokens: 64  # The paper has 512.

  # On GPUs, in place of the three lines above:
  # engine: vllm
  # name: Qwen/Qwen3.5-35B-A3B

  # On a server or a hosted API, in their place (providers/ has examples):
  # engine: endpoint
  # name: the-served-name
  # urls: [http://127.0.0.1:8000/v1]
  # api_key_env: OPENAI_API_KEY  # The variable's name, never the key.

split:
  seed: 0
  by: case  # `trajectory` lets one client appear in several splits, as in the paper.
