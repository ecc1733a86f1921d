"""Limits the sessions on an API that answers HTTP 429."""

_MAX_THROTTLED_RATIO = 0.2


class RateLimit:
    """Limits concurrent sessions. Only a round with many 429s lowers it, since a busy API always returns a few."""

    def __init__(self, max_sessions: int) -> None:
        self.max_sessions = self._upper_bound = max_sessions
        self._response_count = 0
        self._throttled_count = 0
        self._is_in_cooldown = False

    def observe_response(self, is_throttled: bool, running_count: int) -> None:
        """Count a response, a 429 if `is_throttled`. Adjust `max_sessions` once a round of `running_count` ends."""
        self._response_count += 1
        self._throttled_count += is_throttled
        if self._response_count < max(running_count, 32 if self._throttled_count else 4):
            return
        if self._is_in_cooldown:
            self._is_in_cooldown = False
        elif self._throttled_count > _MAX_THROTTLED_RATIO * self._response_count:
            self.max_sessions = max(1, int(min(self.max_sessions, running_count) * 0.75))
            self._is_in_cooldown = True
        else:
            self.max_sessions = min(
                self.max_sessions + 1 + (0 if self._throttled_count else self.max_sessions // 8), self._upper_bound
            )
        self._response_count = 0
        self._throttled_count = 0
