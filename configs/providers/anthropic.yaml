# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: claude-sonnet-5
  urls: [https://api.anthropic.com/v1]
  api_key_env: ANTHROPIC_API_KEY
  thinking_budget: 0  # Remove it to let the model think.
