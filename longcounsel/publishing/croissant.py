"""Builds the Croissant 1.0 metadata of a release, with its responsible-AI (RAI) properties."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import orjson
import polars as pl

from longcounsel.config.card_settings import CardSettings
from longcounsel.publishing import design
from longcounsel.publishing.licences import UNSPECIFIED_LICENCE, get_licence_url
from longcounsel.release.format import PARQUET_FILES, Manifest
from longcounsel.release.tables import list_attribute_names
from longcounsel.sources.types import ATTRIBUTE_PREFIX

CROISSANT_FILE = "croissant.json"
_CROISSANT_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references"),
    *("regex", "repeated", "replace", "samplingRate", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS},
}
_COLUMN_DESCRIPTIONS = {
    "run_id": "The trajectory. It names the course, so it must not be an input of a tracker.",
    "session_id": "The number of the session in its trajectory, from 1 and without gaps.",
    "visit": "The scheduled visit of the session, from 1. It differs from session_id after a skipped visit.",
    "profile_id": "The client's profile.",
    "case_id": "Shared by all profiles that describe the same client.",
    "trend_name": "The id of the score course.",
    "split": "train, val or test.",
    "trajectory_type": "The shape of the trajectory's state totals.",
    "severity_band": "The PHQ-8 severity band of state_total.",
    "turns": "The dialogue, in spoken order.",
    "turn_id": "The number of the exchange, from 1.",
    "speaker": "Counselor or Client.",
    "text": "The model-written text of the turn.",
}
_SCORE_DESCRIPTIONS = {
    "state_": "The hidden state, which was fixed before the dialogue",
    "self_report_": "The mean of the simulated client's answers after the session",
    "expected_": "The mean under the model's answer probabilities, or null if the engine gave none",
}


def build_croissant(manifest: Manifest, schema: Mapping[str, pl.DataType], settings: CardSettings) -> bytes:
    """Return the content of `CROISSANT_FILE`. It has no timestamp, so equal arguments give equal bytes.

    Args:
        manifest: Provides the recipe, the licence and the checksums of the Parquet files.
        schema: The schema of the session table.
        settings: Provides the title, the authors and the citation.
    """
    file_names = {split: name for split, name in PARQUET_FILES.items() if manifest.counts[split]}
    licence = None if manifest.licence == UNSPECIFIED_LICENCE else get_licence_url(manifest.licence) or manifest.licence
    summary = (
        f"Synthetic counseling dialogue with controlled PHQ-8 depression states. Trajectories: "
        f"{manifest.counts['trajectories']:,}. Sessions: {manifest.counts['sessions']:,}."
    )
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": ["http://mlcommons.org/croissant/1.0", "http://mlcommons.org/croissant/RAI/1.0"],
        "name": settings.title or design.DEFAULT_TITLE,
        "description": " ".join([summary, *design.describe_design(manifest, schema)]),
        "identifier": manifest.content_id,
        "inLanguage": manifest.language,
        "keywords": ["synthetic", "counseling", "phq-8"],
        "license": licence,
        "creator": [{"@type": "sc:Person", "name": name} for name in settings.authors],
        "citeAs": settings.citation,
        **_build_rai_properties(manifest, list_attribute_names(schema)),
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": name,
                "name": name,
                "contentUrl": name,
                "encodingFormat": "application/x-parquet",
                "sha256": manifest.checksums[name],
            }
            for name in file_names.values()
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": split,
                "name": split,
                "description": f"One record for each session of the {split} split.",
                "key": [{"@id": f"{split}/run_id"}, {"@id": f"{split}/session_id"}],
                "field": [_build_column_field(split, name, column, schema[column]) for column in schema],
            }
            for split, name in file_names.items()
        ],
    }
    return orjson.dumps(
        {key: value for key, value in metadata.items() if value}, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    )


def _build_column_field(record_set_id: str, file_name: str, column: str, data_type: pl.DataType) -> dict[str, Any]:
    source = {"fileObject": {"@id": file_name}, "extract": {"column": column}}
    field = _build_field(record_set_id, column)
    if isinstance(data_type, pl.List) and isinstance(data_type.inner, pl.Struct):
        subfields = [
            _build_field(field["@id"], name)
            | {"dataType": _get_data_type(member_type), "source": source | {"transform": {"jsonPath": name}}}
            for name, member_type in data_type.inner.to_schema().items()
        ]
        return field | {"repeated": True, "subField": subfields}
    return field | {"dataType": _get_data_type(data_type), "source": source}


def _build_field(parent_id: str, name: str) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": f"{parent_id}/{quote(name)}",
        "name": name,
        "description": _describe_column(name),
    }


def _get_data_type(data_type: Any) -> str:
    return "sc:Integer" if data_type.is_integer() else "sc:Float" if data_type.is_float() else "sc:Text"


def _describe_column(name: str) -> str:
    if name.startswith(ATTRIBUTE_PREFIX):
        return f"The client's {name.removeprefix(ATTRIBUTE_PREFIX)}, or null if the profile does not state it."
    for prefix, description in _SCORE_DESCRIPTIONS.items():
        if name.startswith(prefix):
            item = name.removeprefix(prefix)
            return f"{description}: " + ("the PHQ-8 total, 0 to 24." if item == "total" else f"item {item}, 0 to 3.")
    return _COLUMN_DESCRIPTIONS.get(name, name)


def _build_rai_properties(manifest: Manifest, attribute_names: list[str]) -> dict[str, Any]:
    sources = "; ".join(
        f"{source.role}: {source.name} (licence: {source.licence}; {source.note})" for source in manifest.sources
    )
    return {
        "rai:dataCollection": (
            f"The data is synthetic. {manifest.versions['model']} wrote the turns of both the counselor and the "
            f"client, run by longcounsel {manifest.versions['longcounsel']}. No real session was recorded."
        ),
        "rai:dataCollectionType": ["Software Collection"],
        "rai:dataCollectionRawData": f"Generation was conditioned on these sources. {sources}.",
        "rai:dataCollectionMissingData": (
            f"Scheduled visits without a session: {design.count_skipped_visits(manifest):,}. Trajectories dropped "
            f"automatically: {manifest.counts['dropped']:,}. The manifest gives the reason for each drop."
        ),
        "rai:dataManipulationProtocol": design.describe_review(manifest),
        "rai:dataAnnotationProtocol": [
            "A session's state is eight PHQ-8 item scores that were fixed before its dialogue was written. Its "
            "self-report is the mean of the answers that the client's model gave to the PHQ-8 after the session."
        ],
        "rai:annotationsPerItem": f"Model-written self-reports per session: {manifest.recipe['dataset.self_reports']}.",
        "rai:annotatorDemographics": ["Not applicable: there were no human annotators."],
        "rai:machineAnnotationTools": [manifest.models["client"].name] if "client" in manifest.models else None,
        "rai:dataUseCases": [
            "Intended: research on methods that track depression severity across counseling sessions. Train on the "
            "self-reports and evaluate against the states.",
            "Forbidden: diagnosis, triage, treatment or care of any person.",
        ],
        "rai:dataLimitations": list(_list_limitations(manifest)),
        "rai:dataBiases": [
            "The dialogue has the style and the stereotypes of the generating model, including those about gender, "
            "age, culture and mental illness.",
            "The distributions of clients, scores and symptoms follow the sources and the study design. They do not "
            "estimate prevalence in any population.",
            *filter(None, [design.describe_test_selection(manifest)]),
        ],
        "rai:personalSensitiveInformation": list(_list_sensitive_information(manifest, attribute_names)),
        "rai:dataSocialImpact": (
            "The data allows research without disclosing patients' sessions. A model that is trained or validated "
            "only on it can misjudge real people, and harm them if it is used in care."
        ),
    }


def _list_limitations(manifest: Manifest) -> Iterator[str]:
    yield "All dialogue is model-written. A result on it is no evidence of accuracy on real patients."
    yield "The labels are not clinical assessments, and a dialogue may express its state only in part."
    yield "The counselor's turns are not clinical advice. The PHQ-8 has no item on self-harm, so risk is not labelled."
    if failure := manifest.describe_failure():
        yield f"Quality verdict of this release: {failure}"


def _list_sensitive_information(manifest: Manifest, attribute_names: list[str]) -> Iterator[str]:
    yield "The dialogue is simulated. It discusses depression and other sensitive topics, and may be distressing."
    if attribute_names:
        yield f"These attributes of the client profiles are published: {', '.join(attribute_names)}."
    supplied_roles = dict.fromkeys(
        source.role for source in manifest.sources if source.role in ("profiles", "courses") and not source.is_builtin
    )
    if supplied_roles:
        yield (
            f"The publisher supplied the {' and '.join(supplied_roles)}, whose ids and content can appear in the data. "
            "longcounsel does not check whether they describe real people."
        )
