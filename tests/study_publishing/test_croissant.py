"""`croissant.json` is valid, deterministic and sufficient to load the Parquet files."""

import json

import mlcroissant
import pytest

from longcounsel import load_release, verify_release
from tests.study_publishing.releases import add_study_fields, build_draft, publish_release

CARD = {"title": "Our study: 2", "authors": ["Doe"], "licence": "cc-by-4.0", "citation": "@misc{a}"}


def decode_text(value):
    return value.decode() if isinstance(value, bytes) else value


def test_mlcroissant_validates_the_metadata_and_loads_the_records(edition, tmp_path):
    draft = build_draft(edition, tmp_path, card=CARD, transform_record=add_study_fields)
    dataset = mlcroissant.Dataset(publish_release(draft).get_path("croissant.json"))
    metadata = dataset.metadata
    assert metadata.ctx.issues.errors == set()
    assert (metadata.name, metadata.license) == (CARD["title"], ["https://creativecommons.org/licenses/by/4.0/"])
    assert "no human annotators" in metadata.annotator_demographics[0]
    assert all([metadata.data_biases, metadata.data_limitations, metadata.data_use_cases, metadata.data_collection])
    assert "gender" in " ".join(metadata.personal_sensitive_information)
    assert [record_set.id for record_set in metadata.record_sets] == ["train", "test"]
    for record_set in metadata.record_sets:
        assert all(field.description != field.name for field in record_set.fields)
        rows = [
            {field.name: decode_text(record[field.id]) for field in record_set.fields}
            for record in dataset.records(record_set.id)
        ]
        for row in rows:
            row["turns"] = [
                {key.rpartition("/")[2]: decode_text(value) for key, value in turn.items()} for turn in row["turns"]
            ]
        assert rows == draft.table.filter(split=record_set.id).to_dicts()


@pytest.mark.parametrize("card", [{}, CARD])
def test_the_metadata_is_deterministic_and_checksummed(edition, tmp_path, card):
    first_store, second_store = (publish_release(build_draft(edition, tmp_path / name, card=card)) for name in "ab")
    data = first_store.get("croissant.json")
    assert data == second_store.get("croissant.json")
    assert str(tmp_path.parent).encode() not in data
    assert json.loads(data)["identifier"] == load_release(first_store).content_id
    first_store.put("croissant.json", b"{}")
    assert "croissant.json does not match its checksum" in verify_release(first_store)[0]
