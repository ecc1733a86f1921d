# Eight weekly visits from the built-in profiles and simulated therapy courses, on one GPU of 24 GB or more.
dataset:
  trajectories: null  # one for each profile
  sessions: 8
  interval_days: 7
model:
  engine: vllm
  name: Qwen/Qwen3-8B
  temperature: 0.7
  top_p: 0.8
  top_k: 20
  thinking_budget: 0
vllm:
  replicas: 1
  flags: [--max-model-len, 16384, --reasoning-parser, qwen3]
