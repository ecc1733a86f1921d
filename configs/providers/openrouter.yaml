# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: openai/gpt-4o-mini
  urls: [https://openrouter.ai/api/v1]
  api_key_env: OPENROUTER_API_KEY
