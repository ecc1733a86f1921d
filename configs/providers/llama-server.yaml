# Tried, with SmolLM2. Start it with: llama-server --model MODEL.gguf --ctx-size 16384
model:
  engine: endpoint
  name: my-model  # The server takes any name, and the dataset card shows this one.
  urls: [http://localhost:8080/v1]
