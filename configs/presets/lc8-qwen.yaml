# The paper's Qwen edition, on eight A100s of 80 GB. Run `longcounsel sources fetch` first.
dataset:
  trajectories: 3690
  cues_per_item: 5
  self_reports: 5
  thinking: turn
sources:
  profiles: public:psycheval
  courses: public:psyche-d
  symptoms: public:nhanes
cues:
  probe: true
model:
  engine: vllm
  name: Qwen/Qwen3.5-35B-A3B
  temperature: 0.6
  top_p: 0.95
  top_k: 20
  max_tokens: 512
  thinking_budget: 4096
vllm:
  # The weights would leave one card almost no cache, so each replica takes two.
  replicas: 4
  tensor_parallel: 2
  flags: [--max-model-len, 32768, --reasoning-parser, qwen3, --language-model-only]
split:
  by: trajectory
