"""The HTTP APIs of model servers: their request formats, their errors and the connection."""

__all__ = ["base", "connection", "openai_chat", "request_bodies", "server_model"]
