"""The provenance fields that the dataset card is written from, and their migration for stored records."""

import json
import shutil

import pytest

from longcounsel import load_release
from longcounsel.config import Config
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.snapshot import open_edition, start_edition
from longcounsel.paths import get_builtin_path
from longcounsel.publishing.card import build_manifest, render_dataset_card
from longcounsel.sources.load import load_sources
from longcounsel.sources.types import Provenance
from longcounsel.store import DirectoryStore
from tests.sources.test_documents import build_case, write_cases
from tests.sources.test_tables import build_sas_transport, write_psyche_d
from tests.support.paths import TESTS_DIRECTORY

FORMAT_1_OUTPUT = TESTS_DIRECTORY / "format1"
ADDED_FIELDS = {"is_builtin", "origin", "is_noncommercial"}


def render_card(edition):
    return render_dataset_card(build_manifest(edition, load_release(FORMAT_1_OUTPUT), {}, {}, []), "")


def test_a_format_1_snapshot_and_manifest_gain_the_fields():
    expected = [(True, origin, False) for origin in (None, None, "nhanes", "annomi", None, None)]
    edition = open_edition(DirectoryStore(FORMAT_1_OUTPUT))
    for sources in (edition.sources.provenance, load_release(FORMAT_1_OUTPUT).manifest.sources):
        assert [(source.is_builtin, source.origin, source.is_noncommercial) for source in sources] == expected


def test_a_format_1_edition_from_psycheval_keeps_its_licence(tmp_path):
    output_directory = shutil.copytree(FORMAT_1_OUTPUT, tmp_path / "out")
    snapshot = json.loads((output_directory / "edition.json").read_bytes())
    snapshot["sources"]["provenance"][0] |= {"name": "PsychEval", "licence": "CC BY-NC 4.0"}
    (output_directory / "edition.json").write_text(json.dumps(snapshot))
    card = render_card(open_edition(DirectoryStore(output_directory)))
    assert "license: cc-by-nc-4.0" in card
    assert "removed from the PsychEval profiles" in card


def test_the_migration_agrees_with_the_readers(tmp_path):
    write_psyche_d(tmp_path / "courses.parquet")
    (tmp_path / "DPQ.xpt").write_bytes(build_sas_transport([[1] * 11]))
    settings = SourceSettings(
        profiles=str(write_cases(tmp_path / "cases", {"cbt/79": build_case()})),
        courses=str(tmp_path / "courses.parquet"),
        symptoms=str(tmp_path / "DPQ.xpt"),
        cues=str(shutil.copy(get_builtin_path("cues.yaml"), tmp_path / "built-in.yaml")),
    )
    sources = load_sources(settings).provenance
    assert [source.is_noncommercial for source in sources] == [True, True, False, False, False, False]
    assert tuple(Provenance.model_validate(source.model_dump(exclude=ADDED_FIELDS)) for source in sources) == sources


@pytest.mark.parametrize("file_name", ["built-in.yaml", "PsychEval.yaml"])
def test_the_name_of_a_users_file_does_not_change_the_card(tmp_path, file_name):
    bank_path = shutil.copy(get_builtin_path("cues.yaml"), tmp_path / file_name)
    config = Config.model_validate({"sources": {"cues": str(bank_path)}, "dataset": {"trajectories": 1}})
    card = render_card(start_edition(config, DirectoryStore(tmp_path / "out"))[0])
    assert "The cue bank was used as its source gave it" in card
    assert "removed from the PsychEval profiles" not in card
