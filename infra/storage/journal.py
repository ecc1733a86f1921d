"""Stores each model reply until its checkpoint is saved, so that a killed run repeats only the calls in flight."""

import asyncio
import contextlib
import zlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from longcounsel.edition.layout import get_journal_key
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import Model, Reply, Request
from longcounsel.parsing.versioned import build_mismatch_error, check_format
from longcounsel.serialization import dump_json
from longcounsel.store import DirectoryStore, Store, build_write_error

T = TypeVar("T")
JournalIdentity = str | Callable[[Request], str]
"""The hash of a model's settings, or a function that returns it for the model that answers a request."""
JOURNAL_FORMAT = 1
_UPLOAD_INTERVAL_SECONDS = 3
_LINE_ADAPTER = TypeAdapter(tuple[str, str, Reply])


async def run_store_operation(store: Store, operation: Callable[[], T]) -> T:
    """Return the result of `operation`, which runs in a thread unless `store` is a directory.

    A local file operation takes less time than dispatching it to a thread.
    """
    return operation() if isinstance(store, DirectoryStore) else await asyncio.to_thread(operation)


@contextlib.asynccontextmanager
async def open_journal(model: Model, store: Store, name: str, identity: JournalIdentity) -> AsyncIterator["Journal"]:
    """Yield the journal `name` in `store`, which wraps `model`, and close it on exit.

    `identity` is a hash of the model and its sampling settings, which a request does not include.
    """
    key = get_journal_key(name)
    journal = Journal(model, store, key, identity, await run_store_operation(store, lambda: store.get(key)) or b"")
    try:
        yield journal
    finally:
        await journal.close()


def _parse_line(body: bytes, location: str) -> tuple[tuple[str, str], Reply]:
    """Return the entry key and reply of a line whose CRC is valid."""
    version, *fields = orjson.loads(body)
    check_format(version, JOURNAL_FORMAT, location)
    try:
        request_id, request_hash, reply = _LINE_ADAPTER.validate_python(fields)
    except ValidationError as error:
        raise build_mismatch_error(error, Reply, location, "delete it to pay for its calls again") from None
    return (request_id, request_hash), reply


class Journal:
    """A model that replays stored replies, and appends new ones.

    Each line holds a CRC, then `[format, request id, request hash, reply]`. Damaged lines are skipped.
    """

    def __init__(self, model: Model, store: Store, key: str, identity: JournalIdentity, stored_data: bytes) -> None:
        self._model = model
        self._store = store
        self._key = key
        self._identity = identity
        self.on_replay: Callable[[Request, Reply], object] = lambda request, reply: None
        self._replies: dict[tuple[str, str], Reply] = {}
        for line in stored_data.splitlines():
            if line[:8] == b"%08x" % zlib.crc32(line[9:]) and line[9:]:
                entry_key, reply = _parse_line(line[9:], f"{store}/{key}")
                self._replies[entry_key] = reply
        self._lines = [stored_data]
        self._uploaded_line_count = 1
        self._path: Path | None = None
        self._close_event = asyncio.Event()
        self._upload_task: asyncio.Task[None] | None = None

    async def __call__(self, request: Request, /) -> Reply:
        identity = self._identity if isinstance(self._identity, str) else self._identity(request)
        entry_key = (request.request_id, compute_digest([identity, request])[:32])
        if entry_key in self._replies:
            self.on_replay(request, self._replies[entry_key])
            return self._replies[entry_key]
        reply = await self._model(request)
        body = dump_json([JOURNAL_FORMAT, *entry_key, reply])
        # The line break comes first, so that a line truncated by a kill cannot corrupt the next.
        self._append_line(b"\n%08x %s" % (zlib.crc32(body), body))
        return reply

    async def delete_replies(self) -> None:
        """Close the journal without uploading its pending lines, and delete it from the store."""
        self._uploaded_line_count = len(self._lines)
        await self.close()
        await run_store_operation(self._store, lambda: self._store.delete(self._key))

    async def close(self) -> None:
        """Wait until all pending lines are uploaded."""
        self._close_event.set()
        if self._upload_task:
            await asyncio.shield(self._upload_task)

    def _append_line(self, line: bytes) -> None:
        if not isinstance(self._store, DirectoryStore):
            self._lines.append(line)
            self._upload_task = self._upload_task or asyncio.create_task(self._upload_periodically())
            return
        path = self._path or self._store.get_path(self._key)
        try:
            if not self._path:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._path = path
            with path.open("ab") as file:
                file.write(line)
        except OSError as error:
            raise build_write_error(path, error) from None

    async def _upload_periodically(self) -> None:
        """Replace the stored object every few seconds, since an object store cannot append."""
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._close_event.wait(), _UPLOAD_INTERVAL_SECONDS)
            if self._uploaded_line_count < len(self._lines):
                self._uploaded_line_count = len(self._lines)
                await asyncio.to_thread(self._store.put, self._key, b"".join(self._lines))
            elif self._close_event.is_set():
                return
