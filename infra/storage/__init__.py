"""The S3 store, locks, the journal of model replies, the ledger's writer and downloads."""

__all__ = ["downloads", "hub", "journal", "ledger_writer", "lock", "s3"]
