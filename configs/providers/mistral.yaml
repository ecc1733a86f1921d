# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: mistral-small-latest
  urls: [https://api.mistral.ai/v1]
  api_key_env: MISTRAL_API_KEY
