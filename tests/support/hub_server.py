"""A stand-in for the Hugging Face Hub on loopback, with the routes that `huggingface_hub` uses to push a dataset.

It stores large files through the LFS batch API. It has no Xet service, so a client needs `HubServer.environment`.
"""

import base64
import contextlib
import hashlib
import json
import re
import secrets
import threading
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TREE_PAGE_SIZE = 1000
MAX_DIRECTORY_ENTRIES = 10_000
REPOSITORY_PATTERN = r"([^/]+/[^/]+)"


class HubResponseError(Exception):
    def __init__(self, status, message, error_code=""):
        self.response = (status, {"error": message}, {"X-Error-Message": message, "X-Error-Code": error_code})


def is_lfs_path(path):
    return path.endswith(".parquet")


@dataclass
class HubRepository:
    is_private: bool
    files: dict[str, bytes] = field(default_factory=lambda: {".gitattributes": b"*.parquet filter=lfs\n"})
    commits: list[list[str]] = field(default_factory=list)
    """The paths that each commit added or deleted."""

    @property
    def revision(self):
        return f"{len(self.commits):040x}"

    def write_files(self, directory):
        """Write the files to `directory`, as a download does, and return `directory`."""
        for path, data in self.files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(data)
        return directory

    def describe_file(self, path):
        data = self.files[path]
        entry = {"type": "file", "path": path, "size": len(data)}
        if is_lfs_path(path):
            lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}
            return entry | {"oid": hashlib.sha1(lfs["oid"].encode()).hexdigest(), "lfs": lfs}
        return entry | {"oid": hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()}


class HubServer(ThreadingHTTPServer):
    """`token` can write to the repositories of `owner`, and `read_only_token` can only read."""

    def __init__(self, owner):
        super().__init__(("127.0.0.1", 0), HubRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.owner = owner
        self.token = f"hf_{secrets.token_hex(16)}"
        self.read_only_token = f"hf_{secrets.token_hex(16)}"
        self.repositories: dict[str, HubRepository] = {}
        self.lfs_objects: dict[str, bytes] = {}
        self.user_agents: set[str] = set()
        self.before_commit = lambda repository: None
        """A hook that can raise `HubResponseError` to reject the commit."""

    @property
    def environment(self):
        """The environment variables that direct a `longcounsel push` process to this server."""
        return {"HF_ENDPOINT": self.url, "HF_TOKEN": self.token, "HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0"}


class HubRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.user_agents.add(self.headers.get("User-Agent", ""))
        try:
            status, body, headers = self.dispatch_request()
        except HubResponseError as error:
            status, body, headers = error.response
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = handle_request

    def log_message(self, *arguments):
        pass

    def dispatch_request(self):
        repository_route = f"/api/datasets/{REPOSITORY_PATTERN}"
        routes = {
            "POST /api/repos/create": self.create_repository,
            "POST /api/validate-yaml": self.validate_card,
            f"GET {repository_route}(?:/revision/[^/]+)?": self.get_info,
            f"GET {repository_route}/tree/[^/]+": self.list_tree,
            f"PUT {repository_route}/settings": self.update_settings,
            f"POST {repository_route}/preupload/main": self.get_upload_modes,
            f"POST {repository_route}/commit/main": self.create_commit,
            f"POST /datasets/{REPOSITORY_PATTERN}.git/info/lfs/objects/batch": self.list_lfs_actions,
            f"GET /datasets/{REPOSITORY_PATTERN}/resolve/[^/]+/(.+)": self.get_file,
            "PUT /lfs/([0-9a-f]{64})": self.store_lfs_object,
        }
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, f"{self.command} {unquote(urlsplit(self.path).path)}"):
                response = handler(*match.groups())
                return response if isinstance(response, tuple) else (200, response, {})
        raise HubResponseError(404, "No such route")

    def check_access(self, repository_id):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (self.server.token, self.server.read_only_token):
            raise HubResponseError(401, "Invalid credentials in Authorization header")
        can_write = token == self.server.token and repository_id.startswith(f"{self.server.owner}/")
        if self.command != "GET" and not can_write:
            raise HubResponseError(403, "No write access to this namespace")

    def get_repository(self, repository_id):
        self.check_access(repository_id)
        if repository_id not in self.server.repositories:
            raise HubResponseError(404, "Repository not found", "RepoNotFound")
        return self.server.repositories[repository_id]

    def is_private_requested(self):
        settings = json.loads(self.body)
        return settings.get("visibility") == "private" or settings.get("private") is True

    def create_repository(self):
        repository_id = "{organization}/{name}".format(**json.loads(self.body))
        self.check_access(repository_id)
        if repository_id in self.server.repositories:
            raise HubResponseError(409, "The repository exists")
        self.server.repositories[repository_id] = HubRepository(self.is_private_requested())
        return {"url": f"{self.server.url}/datasets/{repository_id}"}

    def validate_card(self):
        front_matter = re.match(r"(?s)---\r?\n(.*?)\n---", json.loads(self.body)["content"])
        try:
            yaml.safe_load(front_matter[1] if front_matter else "")
        except yaml.YAMLError:
            return 400, {"errors": [{"message": "Invalid YAML"}]}, {}
        return {"errors": [], "warnings": []}

    def get_info(self, repository_id):
        repository = self.get_repository(repository_id)
        return {"id": repository_id, "private": repository.is_private, "sha": repository.revision}

    def update_settings(self, repository_id):
        self.get_repository(repository_id).is_private = self.is_private_requested()
        return {}

    def list_tree(self, repository_id):
        repository = self.get_repository(repository_id)
        url = urlsplit(self.path)
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        end = start + TREE_PAGE_SIZE
        next_link = {"Link": f'<{self.server.url}{url.path}?cursor={end}>; rel="next"'}
        entries = list(map(repository.describe_file, list(repository.files)[start:end]))
        return 200, entries, next_link if end < len(repository.files) else {}

    def get_file(self, repository_id, path):
        if (data := self.get_repository(repository_id).files.get(path)) is None:
            raise HubResponseError(404, "Entry not found", "EntryNotFound")
        return data

    def get_upload_modes(self, repository_id):
        repository = self.get_repository(repository_id)
        request = json.loads(self.body)
        ignore_patterns = (request.get("gitIgnore") or repository.files.get(".gitignore", b"").decode()).split()

        def describe_upload(path):
            entry = repository.describe_file(path) if path in repository.files else {}
            return {
                "path": path,
                "uploadMode": "lfs" if is_lfs_path(path) else "regular",
                "shouldIgnore": any(fnmatch(path, pattern) for pattern in ignore_patterns),
                "oid": entry.get("lfs", entry).get("oid"),
            }

        return {"files": [describe_upload(file["path"]) for file in request["files"]]}

    def list_lfs_actions(self, repository_id):
        self.get_repository(repository_id)
        objects = json.loads(self.body)["objects"]
        for entry in objects:
            if entry["oid"] not in self.server.lfs_objects:
                entry["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{entry['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def store_lfs_object(self, object_id):
        if hashlib.sha256(self.body).hexdigest() != object_id:
            raise HubResponseError(400, "Checksum mismatch")
        self.server.lfs_objects[object_id] = self.body
        return {}

    def create_commit(self, repository_id):
        repository = self.get_repository(repository_id)
        self.server.before_commit(repository)
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", repository.revision) != repository.revision:
            raise HubResponseError(412, "A commit has happened since")
        files = dict(repository.files)
        for operation in operations:
            value = operation["value"]
            if operation["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif operation["key"] == "lfsFile":
                files[value["path"]] = self.server.lfs_objects[value["oid"]]
            elif files.pop(value["path"], None) is None:
                raise HubResponseError(404, "A file with this name doesn't exist", "EntryNotFound")
        if count_largest_directory(files) > MAX_DIRECTORY_ENTRIES:
            raise HubResponseError(400, "Too many files per directory")
        repository.files = files
        repository.commits.append([operation["value"]["path"] for operation in operations])
        commit_url = f"{self.server.url}/datasets/{repository_id}/commit/{repository.revision}"
        return {"commitUrl": commit_url, "commitOid": repository.revision}


def count_largest_directory(paths):
    """Return the largest number of entries in one directory of the tree with the file `paths`."""
    entry_counts = Counter()
    while paths:
        known_directories = set(entry_counts)
        entry_counts.update(path.rpartition("/")[0] for path in paths)
        paths = entry_counts.keys() - known_directories - {""}
    return max(entry_counts.values(), default=0)


@contextlib.contextmanager
def serve_hub(owner="lab"):
    """Yield a running `HubServer` whose token can write to the repositories `owner/NAME`."""
    with HubServer(owner) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
