"""An edition resumes to the plan that it was begun with, also if an earlier version began it."""

import json

import pytest

from longcounsel.config import Config
from longcounsel.edition.layout import SNAPSHOT_KEY
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.store import DirectoryStore
from tests.sources.test_documents import EXAMPLE_PROFILES_YAML
from tests.sources.test_tables import COURSES_HEADER, write_file, write_psyche_d
from tests.study_design.support import CLIENTS_CSV, build_study_config, write_workbook

COURSE_ROWS = [f"c{number},{number},9,9,9,{2 * number}" for number in range(4)]
PREVIOUS_PLAN_DIGEST = "ba92d4d78c0a2222b6124fa4a08618d9d1eda0cbb500d7622ad974ad90791503"
"""The digest of the plan that the version before `uses_courses_evenly` drew for `COURSE_ROWS`."""


def save_edition(config, store):
    edition, snapshot = start_edition(config, store)
    save_snapshot(edition, snapshot)
    return edition


def test_an_earlier_edition_keeps_its_plan_and_ignores_what_its_version_did_not_read(tmp_path):
    store = DirectoryStore(tmp_path / "out")
    write_file(tmp_path / "profiles/p.yaml", EXAMPLE_PROFILES_YAML)
    courses_path = write_file(tmp_path / "courses/c.csv", "\n".join([COURSES_HEADER, *COURSE_ROWS]))
    sources = {role: str(tmp_path / role) for role in ("profiles", "courses")}
    config = Config.model_validate({"sources": sources})
    assert compute_digest(save_edition(config, store).plan) != PREVIOUS_PLAN_DIGEST
    snapshot = json.loads(store.get(SNAPSHOT_KEY))
    del snapshot["reader_version"], snapshot["sources"]["uses_courses_evenly"]
    store.put(SNAPSHOT_KEY, json.dumps(snapshot).encode())

    rows = [f"{row},not a total,someone" for row in COURSE_ROWS]
    write_file(courses_path, "\n".join([f"{COURSES_HEADER},visit_6,client", *rows]))
    write_workbook(tmp_path / "courses/more.xlsx", courses=f"{COURSES_HEADER}\nmore,1,1,1,1,1")
    write_file(tmp_path / "profiles/more.csv", CLIENTS_CSV)
    for edition in (start_edition(config, store)[0], open_edition(store)):
        assert compute_digest(edition.plan) == PREVIOUS_PLAN_DIGEST
    write_file(courses_path, "\n".join([COURSES_HEADER, *COURSE_ROWS[1:]]))
    with pytest.raises(InputError, match=r"sources\.courses has other content"):
        start_edition(config, store)


def test_psyche_d_is_still_drawn_at_random_and_stores_no_new_key(tmp_path):
    config = Config.model_validate({"sources": {"courses": str(write_psyche_d(tmp_path / "d.parquet"))}})
    sources = start_edition(config, DirectoryStore(tmp_path / "out"))[0].sources.model_dump()
    assert "uses_courses_evenly" not in sources and "attributes" not in sources["profiles"][0]


def test_a_study_resumes_from_its_snapshot_and_refuses_another_scale(tmp_path):
    store = DirectoryStore(tmp_path / "out")
    study = {"courses": "id,visit_1,visit_2,client\nx,9,,a\ny,3,4,\n", "clients": CLIENTS_CSV, "sessions": 2}
    config = build_study_config(tmp_path, course_scale="phq8", match_by="gender", **study)
    plan = save_edition(config, store).plan
    assert open_edition(store).plan == start_edition(config, store)[0].plan == plan
    with pytest.raises(InputError, match=r'sources\.course_scale was "phq8"'):
        start_edition(build_study_config(tmp_path, match_by="gender", **study), store)
