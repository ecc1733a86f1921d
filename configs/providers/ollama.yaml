# Tried, with Ollama 0.24.0 and SmolLM2. Start it with: OLLAMA_CONTEXT_LENGTH=8192 ollama serve
model:
  engine: endpoint
  name: qwen3.5
  urls: [http://localhost:11434/v1]
  thinking_budget: 0  # Remove it to let the model think.
