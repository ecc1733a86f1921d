# Untried with these providers: a local client, a hosted counselor, and a judge from a third family.
model:
  engine: endpoint
  name: qwen3.5
  urls: [http://localhost:11434/v1]
roles:
  counselor:
    name: claude-sonnet-5
    urls: [https://api.anthropic.com/v1]
    api_key_env: ANTHROPIC_API_KEY
  judge:
    name: gemini-3.8-flash
    urls: [https://generativelanguage.googleapis.com/v1beta/openai]
    api_key_env: GEMINI_API_KEY
