"""A simulated vLLM server for tests and benchmarks. It runs no model. Start at `server`."""
