"""Opens the loopback socket of a server that a user visits in a browser."""

import socket

from longcounsel.errors import InputError


def open_listener(port: int | None, default_port: int) -> socket.socket:
    """Return a socket that listens on loopback at `port`. If `port` is None, use `default_port`, or else any."""
    try:
        return socket.create_server(("127.0.0.1", port or default_port))
    except OSError as error:
        if port:
            raise InputError(f"--port {port} cannot be used ({error.strerror}): choose another") from None
        return socket.create_server(("127.0.0.1", 0))
