# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: gpt-5.6-luna
  urls: [https://api.openai.com/v1]
  api_key_env: OPENAI_API_KEY
  reasoning_effort: low
