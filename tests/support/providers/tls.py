"""A private certificate authority for HTTPS tests."""

import ssl
from dataclasses import dataclass
from pathlib import Path

import trustme


@dataclass(frozen=True)
class PrivateCA:
    ca_path: Path
    """The CA certificate in PEM format, for example as the value of `SSL_CERT_FILE`."""
    ssl_context: ssl.SSLContext
    """The server context to pass to `serve_provider`."""


def create_private_ca(directory: Path, *host_names: str) -> PrivateCA:
    """Write a new CA to `directory`/ca.pem, and issue a certificate for 127.0.0.1, localhost and `host_names`."""
    authority = trustme.CA()
    ca_path = directory / "ca.pem"
    authority.cert_pem.write_to_path(ca_path)
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "localhost", *host_names).configure_cert(ssl_context)
    return PrivateCA(ca_path, ssl_context)
