"""Sends a job's requests for another role to the workers that serve that role's model."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Mapping
from itertools import count
from typing import Any

from longcounsel.config.roles import ModelRole
from longcounsel.llm.protocol import Model, Reply, Request

from ..engines.failures import ReplicaCrashError

PeerHandles = Mapping[ModelRole, Mapping[str, Any]]
"""For each role, the actor handles of the workers that serve it, by an id that changes when a worker is restarted."""


class PeerModels:
    """A session stays with one peer, whose cache has its context, and moves only if that peer fails."""

    def __init__(self) -> None:
        self._peers: PeerHandles = {}
        self._update_event = asyncio.Event()
        self._session_counts: dict[str, int] = {}
        """The open sessions of this worker on each peer."""
        self._sequence = count()

    def update_peers(self, peers: PeerHandles) -> None:
        """Replace the known workers with `peers`."""
        self._peers = peers
        self._update_event.set()
        self._update_event.clear()

    @contextlib.asynccontextmanager
    async def open_session(self, role: ModelRole, calls: int) -> AsyncIterator[Model]:
        """Yield a model for about `calls` requests of `role`. While it has no replica, a request waits."""
        from ray.exceptions import RayError

        session_id = uuid.uuid4().hex
        peer_id = ""
        failed_peer_ids: set[str] = set()

        async def call_peer(request: Request) -> Reply:
            nonlocal calls, peer_id
            while True:
                peers = {key: peer for key, peer in self._peers.get(role, {}).items() if key not in failed_peer_ids}
                if not peers:
                    await self._update_event.wait()
                    failed_peer_ids.clear()
                    continue
                if peer_id not in peers:
                    peer_id = self._choose_peer(list(peers))
                called_id = peer_id
                with contextlib.suppress(RayError):
                    outcome = await peers[called_id].call_for_peer.remote(session_id, role, max(calls, 1), request)
                    if isinstance(outcome, Reply):
                        calls -= 1
                        return outcome
                    if not isinstance(outcome, ReplicaCrashError):
                        raise outcome
                failed_peer_ids.add(called_id)

        try:
            yield call_peer
        finally:
            if peer_id:
                self._session_counts[peer_id] -= 1
            if peer := self._peers.get(role, {}).get(peer_id):
                peer.close_for_peer.remote(session_id)

    def _choose_peer(self, peer_ids: list[str]) -> str:
        """Return the peer with the fewest sessions, so that a faster one takes more. Ties rotate."""
        offset = next(self._sequence) % len(peer_ids)
        peer_id = min(peer_ids[offset:] + peer_ids[:offset], key=lambda key: self._session_counts.get(key, 0))
        self._session_counts[peer_id] = self._session_counts.get(peer_id, 0) + 1
        return peer_id
