# Untried: tested only against a local imitation. Check the model's name, and add your prices.
model:
  engine: endpoint
  name: my-deployment
  urls: ["https://my-resource.openai.azure.com/openai/deployments/my-deployment?api-version=2024-10-21"]
  api_key_env: AZURE_OPENAI_API_KEY
