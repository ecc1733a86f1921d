# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: deepseek-flash
  urls: [https://api.deepseek.com]
  api_key_env: DEEPSEEK_API_KEY
  thinking_budget: 0  # Remove it to let the model think.
