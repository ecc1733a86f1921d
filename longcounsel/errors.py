"""Errors that a user can act on. Each message names the cause and the remedy."""

import copyreg


class InputError(Exception):
    """A config, source or argument is invalid, and nothing was changed. The exit status is 2."""


class RunError(Exception):
    """The run cannot continue, and all completed work is stored. The exit status is 1."""

    def __reduce__(self) -> tuple[object, ...]:
        # The default would pass the finished message to a subclass's constructor, which builds one.
        return copyreg.__newobj__, (type(self), *self.args), vars(self)  # pyright: ignore[reportAttributeAccessIssue]


class StoreLockedError(RunError):
    """Another run holds the lock."""

    def __init__(self, location: object) -> None:
        super().__init__(f"another run is writing to {location}: wait for it, stop it, or choose another --out")


class LockLostError(RunError):
    """Another run has acquired the lock that this run held."""

    def __init__(self, location: object) -> None:
        super().__init__(f"this run has lost its lock on {location} to another run: let that one finish")


class LimitReachedError(RunError):
    """The run reached a limit that the user set, so a retry would stop immediately."""


class QualityWarning(UserWarning):
    """The release that is being read failed its quality gates."""
