# Untried: tested only against a local imitation. Load the model with a context of 8,192 tokens or more.
model:
  engine: endpoint
  name: qwen/qwen3.5-9b
  urls: [http://localhost:1234/v1]
  thinking_budget: 0  # Remove it to let the model think.
