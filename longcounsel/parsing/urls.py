"""Validates the URLs that users give. A URL may contain a credential, so no error message quotes one."""

import ipaddress
import re
from urllib.parse import urlsplit

from longcounsel.errors import InputError
from longcounsel.parsing.validation import HIDDEN

_URL_LIKE_PATTERN = re.compile(r"://|:[^@:]*@|\?[^?=]*=")
_VERSION_QUERY_PATTERN = re.compile(r"\?(?:api[-_]?)?version=[\w.-]{1,32}$", re.IGNORECASE)


def is_http_url(url: str) -> bool:
    """Return True if `url` has an HTTP scheme, a host and a valid port, and no space or control character."""
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:  # Its message quotes the host or the port.
        return False
    return parts.scheme in ("http", "https") and has_address and url.isprintable() and " " not in url


def has_login_or_query(address: str) -> bool:
    """Return True if `address` has a login, a query or a fragment. Unlike `urlsplit`, this needs no scheme."""
    return any(character in address for character in "@?#")


def has_credentials(url: str) -> bool:
    """Return True if `url` has a login, a fragment, or any query but the API version that Azure requires."""
    return has_login_or_query(_VERSION_QUERY_PATTERN.sub("", url))


def normalize_base_url(url: str) -> str:
    """Return `url` without a trailing slash, or the route that providers' consoles show after the base URL."""
    address, separator, query = url.partition("?")
    return re.sub(r"(?<!/)/(?:chat/completions|messages)$", "", address.rstrip("/")) + separator + query


def join_url(base_url: str, route: str) -> str:
    """Return `base_url` with `route`, such as `/models`, appended to its path. Its query is kept."""
    address, separator, query = base_url.partition("?")
    return address + route + separator + query


def is_loopback_url(url: str) -> bool:
    """Return True if the host of `url` is this machine. No name is resolved."""
    host = ""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def format_path(path: object) -> str:
    """Return the nonexistent `path` as text for an error message, or `HIDDEN` if it may be a URL."""
    return HIDDEN if _URL_LIKE_PATTERN.search(str(path)) else str(path)


def check_not_url(path: str, key: str) -> None:
    """Raise `InputError` if `path`, the value of the config key `key`, starts with a URL scheme."""
    if re.match(r"[A-Za-z][\w+.-]*://", path):
        raise InputError(f"{key} is a URL, but takes local paths: download the file and give its path")
