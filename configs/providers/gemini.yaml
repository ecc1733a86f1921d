# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: gemini-3.8-flash
  urls: [https://generativelanguage.googleapis.com/v1beta/openai]
  api_key_env: GEMINI_API_KEY
