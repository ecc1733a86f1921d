"""Tests of the checks that apply to new editions only, and of the startup checks of `run` and `schedule`."""

import logging

import pytest

from longcounsel.config import Config
from longcounsel.edition.snapshot import start_edition
from longcounsel.errors import InputError
from longcounsel.flows.cli.edition_commands.schedule import _check_scheduled_study
from longcounsel.flows.lifecycle import run_setup
from longcounsel.sources import load
from longcounsel.sources.design import build_design
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.store import DirectoryStore
from tests.study_design.support import CLIENTS_CSV, build_study_config, plan_study
from tests.study_design.test_stored_editions import save_edition

CONFOUNDED_CLIENTS_CSV = (
    "id,case_id,age,intake,plan_1,gender,job\nann,a,30,A woman.,Listen.,f,nurse\nal,a,30,A man.,Listen.,m,cook\n"
)
CLIENTS_WITH_MINOR_CSV = "id,age,intake,plan_1\nann,30,A woman.,Listen.\nkim,15,A pupil.,Listen.\n"


def build_clients_csv(header):
    return f"id,age,intake,plan_1,{header}\nann,30,A woman.,Listen.,x\n"


@pytest.mark.parametrize(
    "header",
    [
        *("Name", "First name", "Email", "E-mail", "Phone", "Address", "DOB", "Date of birth", "Backstory"),
        *("Hidden agenda", "Trauma history", "Risk", "Confidential", "baseline", "PHQ-8 baseline", "phq"),
    ],
)
def test_a_private_or_score_header_is_rejected(tmp_path, header):
    with pytest.raises(InputError, match=f"the column '{header}' would be published as an attribute"):
        plan_study(tmp_path, clients=build_clients_csv(header))


@pytest.mark.parametrize(("header", "name"), [("attribute_risk", "risk"), ("Sex at birth", "sex_at_birth")])
def test_a_prefixed_or_public_header_is_published(tmp_path, header, name):
    assert plan_study(tmp_path, clients=build_clients_csv(header))[0].attributes == {name: "x"}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"clients": CONFOUNDED_CLIENTS_CSV, "match_by": "gender"}, "ann and al also differ in job.*with #"),
        ({"clients": build_clients_csv("Name")}, "'Name' would be published"),
        ({"clients": CLIENTS_CSV.replace("al,a,", "al,A,")}, "'a' of ann and 'A' of al differ only in letter case"),
        ({"courses": "id,week_1,week_2\nc,1,2\n"}, "every 7 days"),
        ({"courses": "id,baseline,visit_1,visit_2\nc,9,1,2\n"}, "'baseline' would not be part"),
        ({"clients": CLIENTS_WITH_MINOR_CSV, "courses": "id,phq8_1,phq8_2\nAnn,1,2\nkim,3,4\n"}, "column to client"),
    ],
)
def test_a_new_edition_is_rejected_but_a_stored_edition_resumes(tmp_path, monkeypatch, study, message):
    config = build_study_config(tmp_path, sessions=2, **study)
    store = DirectoryStore(tmp_path / "out")
    with pytest.raises(InputError, match=message):
        start_edition(config, store)
    with monkeypatch.context() as patch:  # Store the edition as a version without these checks would.
        patch.setattr(SourceLoadReport, "record_rejection", lambda *_: None)
        patch.setattr(load, "check_course_ids", lambda *_: None)
        patch.setattr(load, "check_variant_attributes", lambda *_: None)
        expected_plan = save_edition(config, store).plan
    assert start_edition(config, store)[0].plan == expected_plan
    for path in tmp_path.glob("*.csv"):  # Change the checksum but not the content.
        path.write_text(path.read_text() + "\n")
    assert start_edition(config, store)[0].plan == expected_plan


def test_a_factorial_design_is_accepted(tmp_path):
    clients = CONFOUNDED_CLIENTS_CSV + "bea,a,30,A female cook.,Listen.,f,cook\nbo,a,30,A male nurse.,Listen.,m,nurse\n"
    plan = plan_study(tmp_path, clients=clients, match_by="gender")
    assert (len(plan), len({trajectory.states for trajectory in plan})) == (4, 1)


def test_match_by_age_names_the_attribute_column(tmp_path):
    with pytest.raises(InputError, match="add the column attribute_age"):
        plan_study(tmp_path, match_by="age")


def test_an_intake_column_without_a_plan_column_assigns_no_course(tmp_path):
    plan = plan_study(tmp_path, "id,intake,phq8_1\nc,2024-01-05,7\n", sessions=1)
    assert {trajectory.run_id for trajectory in plan} == {"c_ann", "c_al", "c_bea", "c_bo"}


def test_the_course_of_an_excluded_client_is_dropped_and_reported(tmp_path):
    table = "id,age,intake,plan_1,phq8_1\nann,30,A woman.,Listen.,7\nKim,15,A pupil.,Listen.,20\n"
    config = build_study_config(tmp_path, table, table, sessions=1)
    store = DirectoryStore(tmp_path / "out")
    save_edition(config, store)
    edition = start_edition(config, store)[0]
    assert [(trajectory.run_id, sum(trajectory.states[0])) for trajectory in edition.plan] == [("ann_ann", 7)]
    assert build_design(config.dataset, edition.sources).list_remarks()[-1].endswith("all their clients: Kim")
    with pytest.raises(InputError, match=r"every course is assigned to a client whom sources\.min_age excludes"):
        plan_study(tmp_path, "client,phq8_1\nkim,20\n", CLIENTS_WITH_MINOR_CSV, sessions=1)


def test_run_logs_the_published_attribute_names(tmp_path, monkeypatch, caplog):
    config = build_study_config(tmp_path, clients=CONFOUNDED_CLIENTS_CSV)
    monkeypatch.setattr(run_setup, "logger", logging.getLogger(__name__))
    with caplog.at_level(logging.INFO, __name__):
        run_setup._log_published_attributes(start_edition(config, DirectoryStore(tmp_path / "out"))[0])
    assert caplog.messages == ["The release will publish these client attributes: gender, job."]


def test_schedule_rejects_exclusions_and_a_template_that_contradicts_the_study(tmp_path):
    with pytest.raises(InputError, match=r"filter\.exclude names run ids of one edition"):
        _check_scheduled_study(Config.model_validate({"filter": {"exclude": ["1_ann"]}}))
    (tmp_path / "counselor.j2").write_text("You are a counselor. Speak English. Visits are three months apart.")
    settings = {"sources": {"prompts": str(tmp_path)}, "dataset": {"language": "de", "interval_days": 7}}
    with pytest.raises(InputError, match=r"counselor\.j2"):
        _check_scheduled_study(Config.model_validate(settings))
