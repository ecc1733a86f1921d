"""Tests of the `init` and `sources` commands. A local server replaces the public download hosts."""

import dataclasses
import hashlib
import json
import socket
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from longcounsel.config.loader import load_config
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.planning import plan_trajectories
from longcounsel.errors import InputError, RunError
from longcounsel.flows.cli.application import app
from longcounsel.infra.storage import downloads
from longcounsel.paths import get_builtin_path
from longcounsel.sources.load import load_sources
from longcounsel.sources.public import PSYCHEVAL_COMMIT, PUBLIC_SOURCES
from tests.sources.test_documents import build_case, write_cases
from tests.sources.test_tables import build_sas_transport, write_file, write_psyche_d

PUBLIC_SOURCE_SETTINGS = SourceSettings(
    profiles="public:psycheval", courses="public:psyche-d", symptoms="public:nhanes"
)


def invoke_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


class TruncatingHandler(SimpleHTTPRequestHandler):
    def copyfile(self, source, outputfile):
        outputfile.write(source.read()[: self.server.max_response_bytes])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site_directory = tmp_path / "site"
    site_directory.mkdir()
    write_psyche_d(site_directory / "anon_processed_df_parquet")
    (site_directory / "DPQ_L.xpt").write_bytes(nhanes_bytes := build_sas_transport([[1] * 11]))
    fake_source = dataclasses.replace(PUBLIC_SOURCES["nhanes"], sha256=hashlib.sha256(nhanes_bytes).hexdigest())
    monkeypatch.setitem(PUBLIC_SOURCES, "nhanes", fake_source)
    with tarfile.open(site_directory / f"{PSYCHEVAL_COMMIT}.tar.gz", "w:gz") as archive:
        write_file(tmp_path / "repository" / "code.py", "")
        archive.add(write_cases(tmp_path / "repository", {"cbt/79": build_case()}), "PsychEval-e04")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(TruncatingHandler, directory=site_directory)) as httpd:
        httpd.max_response_bytes = None
        httpd.site_directory = site_directory
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_public_sources_must_be_fetched_and_then_carry_their_licences(server, tmp_path):
    with pytest.raises(InputError, match="run `longcounsel sources fetch`"):
        load_sources(PUBLIC_SOURCE_SETTINGS)
    assert invoke_cli("sources", "fetch", "--mirror", server.url).count("licence: CC BY-NC 4.0") == 2
    sources = load_sources(PUBLIC_SOURCE_SETTINGS)
    assert ([profile.id for profile in sources.profiles], list(sources.courses)) == (["cbt_079"], ["34"])
    assert ["CC BY-NC" in source.licence for source in sources.provenance[:3]] == [True, True, False]
    assert not list(tmp_path.glob("cache/**/code.py"))
    assert invoke_cli("sources", "fetch", "--mirror", server.url).count("already in") == 3
    assert invoke_cli("sources", "fetch", "--mirror", server.url, "--force").count("downloaded to") == 3


def test_a_wrong_download_is_not_kept_and_does_not_stop_the_others(server):
    write_file(server.site_directory / "DPQ_L.xpt", "changed")
    write_file(server.site_directory / "anon_processed_df_parquet", "<html>Try later</html>")
    with pytest.raises(RunError, match=r"(?s)its SHA-256 is.*PSYCHE-D could not be fetched"):
        invoke_cli("sources", "fetch", "nhanes", "psyche-d", "psycheval", "--mirror", server.url)
    assert [name for name, source in PUBLIC_SOURCES.items() if source.path.exists()] == ["psycheval"]


def test_a_truncated_download_keeps_the_cached_copy(server):
    invoke_cli("sources", "fetch", "--mirror", server.url)
    cached_sources = load_sources(PUBLIC_SOURCE_SETTINGS)
    server.max_response_bytes = 100
    with pytest.raises(RunError, match="closed after 100 of"):
        invoke_cli("sources", "fetch", "--force", "--mirror", server.url)
    assert load_sources(PUBLIC_SOURCE_SETTINGS) == cached_sources


def test_a_download_reports_exact_progress_and_logs_nothing(server, monkeypatch):
    log_records = []
    monkeypatch.setattr(downloads.pooch.get_logger(), "handle", log_records.append)
    progress_reports = []
    downloads.fetch_public_source(PUBLIC_SOURCES["nhanes"], lambda *report: progress_reports.append(report), server.url)
    size = (server.site_directory / "DPQ_L.xpt").stat().st_size
    assert progress_reports == [(size, size)]
    assert not log_records


def test_a_download_over_the_size_limit_is_not_kept(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", 100)
    with pytest.raises(RunError, match="over the limit"):
        invoke_cli("sources", "fetch", "nhanes", "--mirror", server.url)
    assert not PUBLIC_SOURCES["nhanes"].path.exists()


def test_a_refused_connection_is_reported_without_the_url(server):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        with pytest.raises(RunError, match="Connection refused") as error_info:
            invoke_cli(
                "sources", "fetch", "nhanes", "--mirror", f"http://127.0.0.1:{unused_socket.getsockname()[1]}/token123"
            )
    assert "token123" not in str(error_info.value)


def test_a_damaged_cached_file_is_fetched_again(server):
    write_file(PUBLIC_SOURCES["nhanes"].path, "damaged")
    assert "downloaded to" in invoke_cli("sources", "fetch", "nhanes", "--mirror", server.url)


def test_a_public_source_serves_only_its_role():
    with pytest.raises(InputError, match="public:nhanes for symptoms"):
        load_sources(SourceSettings(courses="public:nhanes"))


def test_what_init_writes_can_be_planned_with_every_example_in_use(tmp_path):
    invoke_cli("init", tmp_path)
    overrides = [f"sources.symptoms={tmp_path}/symptoms.csv", f"sources.turn_forms={tmp_path}/dialogue.txt"]
    config = load_config(str(tmp_path / "config.yaml"), overrides)
    sources = load_sources(config.sources)
    assert not any(source.name.startswith("built-in") for source in sources.provenance)
    assert len(plan_trajectories(config.dataset.model_copy(update={"trajectories": 36}), sources)) == 36


def test_init_never_overwrites(tmp_path):
    user_file = write_file(tmp_path / "courses.csv", "mine")
    assert f"kept {user_file}" in invoke_cli("init", tmp_path)
    assert user_file.read_text() == "mine"
    assert (tmp_path / "config.yaml").exists()


def test_check_reports_exclusions_and_every_invalid_source(tmp_path):
    write_cases(tmp_path, {"bt/1": build_case(), "bt/2": build_case("12岁")})
    assert "left out: 1 are younger than 18" in invoke_cli("sources", "check", "--profiles", tmp_path)
    summary = json.loads(invoke_cli("sources", "check", "--profiles", tmp_path, "--set", "sources.min_age=0", "--json"))
    assert summary["profiles"]["used"] == 2
    with pytest.raises(InputError, match=r"(?s)sources.courses.*sources.cues"):
        invoke_cli("sources", "check", "--courses", tmp_path / "no.csv", "--cues", tmp_path / "no.yaml")


def test_build_rebuilds_the_stored_courses_and_counts_what_it_is_given(tmp_path):
    (tmp_path / "DPQ.xpt").write_bytes(build_sas_transport([[1] * 11]))
    corpus = get_builtin_path("examples/dialogue.txt")
    invoke_cli("sources", "build", "--nhanes", tmp_path / "DPQ.xpt", "--annomi", corpus, "--out", tmp_path)
    assert (tmp_path / "courses.json").read_bytes() == get_builtin_path("tables/courses.json").read_bytes()
    assert ["1" * 9, 1] in json.loads((tmp_path / "symptoms.json").read_bytes())["rows"]
    assert sum(row[-1] for row in json.loads((tmp_path / "turn_forms.json").read_bytes())["rows"]) == 16
