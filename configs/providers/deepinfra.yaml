# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: deepseek-ai/DeepSeek-V4-Flash
  urls: [https://api.deepinfra.com/v1/openai]
  api_key_env: DEEPINFRA_API_TOKEN
