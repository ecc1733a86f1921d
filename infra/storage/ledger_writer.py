"""Records a worker's usage in the ledger before each reply is used, so that a kill loses only the calls in flight."""

import asyncio
import os
import uuid
from itertools import cycle

from longcounsel.config import ModelSetup
from longcounsel.edition.accounting.ledger import LedgerEntry
from longcounsel.edition.layout import get_ledger_key
from longcounsel.llm.protocol import Usage
from longcounsel.serialization import dump_json
from longcounsel.store import DirectoryStore, Store, build_write_error

from .journal import run_store_operation

_PADDING_BYTES = 160
"""Padding that lets the usage counts appear and gain digits without growing the file."""
_SLOT_COUNT = 16
"""Keys that an object store's writes rotate over, since some stores accept one write a second to each key."""


class LedgerWriter:
    """Writes the ledger entry of one worker."""

    def __init__(self, store: Store, setup: ModelSetup, counts_toward_default_cap: bool = False) -> None:
        """The entry in `store` names the model of `setup`, and whether its usage `counts_toward_default_cap`."""
        self._store = store
        self._entry_name = uuid.uuid4().hex
        self._usage = Usage()
        config = setup.config
        entry = LedgerEntry(
            model=config.model.name,
            prices=config.prices,
            section=setup.section,
            counts_toward_default_cap=counts_toward_default_cap,
        )
        self._entry = entry.model_dump() | {"usage": self._usage}
        self._descriptor: int | None = None
        self._slots = cycle(range(_SLOT_COUNT))
        self._upload_lock = asyncio.Lock()
        self._uploaded_call_count = 0

    async def create_entry(self) -> None:
        """Create the entry. A local one gets its final size, so that updates succeed on a full disk."""
        key = get_ledger_key(self._entry_name)
        await run_store_operation(
            self._store, lambda: self._store.put(key, dump_json(self._entry) + b" " * _PADDING_BYTES)
        )
        if isinstance(self._store, DirectoryStore):
            self._descriptor = os.open(self._store.get_path(key), os.O_WRONLY)

    async def record_usage(self, usage: Usage) -> None:
        """Add `usage` to the entry, and return once it is stored."""
        self._usage.add(usage)
        await self.flush_usage()

    async def flush_usage(self) -> None:
        """Store the usage that has been recorded so far."""
        if self._descriptor is not None:
            try:
                os.pwrite(self._descriptor, dump_json(self._entry), 0)
            except OSError as error:
                raise build_write_error(f"{self._store}/{get_ledger_key(self._entry_name)}", error) from None
            return
        required_call_count = self._usage.calls
        # Replies that arrive during one upload share the next.
        async with self._upload_lock:
            if self._uploaded_call_count < required_call_count:
                call_count = self._usage.calls
                key = get_ledger_key(self._entry_name, next(self._slots))
                await asyncio.to_thread(self._store.put, key, dump_json(self._entry))
                self._uploaded_call_count = call_count
