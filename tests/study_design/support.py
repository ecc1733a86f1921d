"""Builds the files and sources of a study."""

import csv
import io

import xlsxwriter

from longcounsel.config import Config
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.planning import plan_trajectories
from longcounsel.sources.load import load_sources, summarise_role

BUILTIN_SOURCES = load_sources(SourceSettings())
CLIENTS_CSV = (
    "id,case_id,age,intake,plan_1,gender\n"
    "ann,a,30,A woman.,Listen.,female\n"
    "al,a,30,A man.,Listen.,male\n"
    "bea,b,40,Another woman.,Listen.,female\n"
    "bo,b,40,Another man.,Listen.,male\n"
)


def write_workbook(path, **sheets):
    """Write each CSV text in `sheets` as a sheet, with digits as numbers. A name that starts with `_` is hidden."""
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as workbook:
        for name, text in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row_index, cells in enumerate(csv.reader(io.StringIO(text))):
                sheet.write_row(row_index, 0, cells)
            if name.startswith("_"):
                sheet.hide()
    return path


def build_study_config(directory, courses=None, clients=None, course_scale="phq9", **dataset):
    """Write the CSV texts `courses` and `clients` to `directory`, and return a config that uses them."""
    sources = {"course_scale": course_scale}
    for role, text in (("courses", courses), ("profiles", clients)):
        if text:
            (directory / f"{role}.csv").write_text(text)
            sources[role] = str(directory / f"{role}.csv")
    return Config.model_validate({"sources": sources, "dataset": {"trajectories": None} | dataset})


def plan_study(directory, courses=None, clients=CLIENTS_CSV, **settings):
    config = build_study_config(directory, courses, clients, **settings)
    return plan_trajectories(config.dataset, load_sources(config.sources, config.dataset))


def summarise_source(role, path):
    return summarise_role(SourceSettings(**{role: str(path)}), role)
