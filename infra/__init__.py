"""Everything that talks to another process: Ray, Prefect, model servers and S3.

`stores.open_store` opens a directory or an S3 location. `environment` sets every environment variable.
"""

__all__ = [
    "backoff",
    "diagnostics",
    "direct_model",
    "engines",
    "environment",
    "orchestration",
    "processes",
    "serving",
    "storage",
    "stores",
    "viewer",
    "workers",
]
