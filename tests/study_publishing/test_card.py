"""The dataset card states the config's metadata, the design and the manual review."""

import random
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from longcounsel import load_release, verify_release
from longcounsel.config import Config
from longcounsel.config.card_settings import CardSettings
from longcounsel.edition.layout import PUBLISHED_STAMP_KEY
from longcounsel.errors import InputError
from longcounsel.publishing.card import render_dataset_card
from longcounsel.publishing.licences import check_card_settings
from longcounsel.release.format import ManualReview, ReviewedRun
from tests.study_publishing.releases import add_study_fields, build_draft, publish_release


def parse_card(card):
    _, front_matter, body = re.split(r"(?m)^---\n", card, maxsplit=2)
    return yaml.safe_load(front_matter), body


def read_card(store):
    return parse_card(store.get("README.md").decode())


def test_the_card_has_the_configured_metadata(edition, tmp_path):
    settings = {"title": "Weekly: a study", "authors": ["Doe, J.", "Roe"], "citation": "@misc{a}", "text": "## *Aim*"}
    metadata, body = read_card(publish_release(build_draft(edition, tmp_path, card=settings)))
    assert (metadata["pretty_name"], metadata["authors"]) == (settings["title"], settings["authors"])
    for expected in ("# Weekly: a study\n", "By Doe, J.; Roe\n", "\n## *Aim*\n", "```\n@misc{a}\n```"):
        assert expected in body


def test_user_text_is_literal_in_yaml_and_markdown(edition):
    manifest = load_release(edition.store).manifest
    fragments = [*"\"'\\#:*_`[]<>|&~$!(){}%-\n é\u2028", "```", "\n---\n", "<b>", "{{ 7 }}", "&amp;", "no", "~~", "😀"]
    rng = random.Random(0)
    for _ in range(100):
        text = "".join(rng.choices(fragments, k=8)) + rng.choice("a#")
        settings = CardSettings(title=text, authors=[text], citation=text)
        metadata, body = parse_card(render_dataset_card(manifest, "", settings))
        assert (metadata["pretty_name"], metadata["authors"]) == (settings.title, [settings.title])
        tokens = MarkdownIt().enable("strikethrough").parse(body)
        for token, expected in ((tokens[1], settings.title), (tokens[4], f"By {settings.title}")):
            assert [(child.type, child.content) for child in token.children] == [("text", expected)]
        assert [token.content for token in tokens if token.type == "fence"] == [f"{settings.citation}\n"]


@pytest.mark.parametrize(
    ("licence", "expected_licence", "expected_metadata"),
    [
        (" ", "unspecified", {}),
        ("CC BY 4.0", "CC BY 4.0", {"license": "cc-by-4.0"}),
        ("cc-by-nc-4.0", "CC BY-NC 4.0", {"license": "cc-by-nc-4.0"}),
        ("Apache 2.0", "apache-2.0", {"license": "apache-2.0"}),
        ("Lab: terms #2", "Lab: terms #2", {"license": "other", "license_name": "custom-lab-terms-2"}),
    ],
)
def test_the_licence_reaches_the_manifest_and_the_card(edition, tmp_path, licence, expected_licence, expected_metadata):
    store = publish_release(build_draft(edition, tmp_path, card={"licence": licence}))
    metadata, body = read_card(store)
    assert load_release(store).manifest.licence == expected_licence
    assert {key: value for key, value in metadata.items() if key.startswith("license")} == expected_metadata
    assert "A source requires it" not in body


def test_a_noncommercial_source_permits_only_noncommercial_licences(edition):
    source = edition.sources.provenance[0].model_copy(update={"name": "PsychEval", "is_noncommercial": True})
    sources = edition.sources.model_copy(update={"provenance": (source,)})
    for licence in (None, "CC BY-NC 4.0", "cc-by-nc-sa-4.0"):
        check_card_settings(Config(card={"licence": licence}), sources)
    for licence in ("cc-by-4.0", "mit", "unspecified", "our own terms"):
        with pytest.raises(InputError, match=r"card\.licence .* PsychEval: .*cc-by-nc-4\.0"):
            check_card_settings(Config(card={"licence": licence}), sources)


def test_the_card_states_the_design_of_unequal_trajectories(edition, tmp_path):
    dataset = {"interval_days": 7, "language": "pt-BR", "courses_per_client": 2, "match_by": "gender"}
    store = publish_release(build_draft(edition, tmp_path, dataset=dataset, transform_record=add_study_fields))
    metadata, body = read_card(store)
    assert (metadata["language"], metadata["language_bcp47"]) == (["pt"], ["pt-BR"])
    for expected in (
        *("3 scheduled visits, 7 days apart", "Skipped visits: 1 of 9", "only English were not applied"),
        *("gender, größe", "under 2 courses", "differ in gender", "simulated, not observed in patients"),
        *("interval_days is 7", "Some visits are skipped", "Portuguese (Brazil); the paper's"),
    ):
        assert expected in body
    release = load_release(store)
    assert (release.manifest.counts["sessions"], release.manifest.counts["turns"]) == (8, len(release.turns))


def test_norwegian_is_a_string_in_the_front_matter(edition, tmp_path):
    metadata, _ = read_card(publish_release(build_draft(edition, tmp_path, dataset={"language": "no"})))
    assert metadata["language"] == ["no"]


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_manual_review_changes_the_stamp_the_manifest_and_the_card(edition, tmp_path, split):
    draft = build_draft(edition, tmp_path)
    assert "by hand" not in read_card(publish_release(draft))[1]
    previous_stamp = draft.edition.store.get(PUBLISHED_STAMP_KEY)
    draft.review = ManualReview(
        excluded={"a": ReviewedRun(split="train"), "b": ReviewedRun(split="val")},
        regenerated={"c": ReviewedRun(split=split, regeneration_count=2)},
    )
    store = publish_release(draft)
    body = read_card(store)[1]
    assert draft.edition.store.get(PUBLISHED_STAMP_KEY) != previous_stamp
    assert load_release(store).manifest.review == draft.review
    assert "excluded by hand: 2. Regenerated by hand: 1." in body
    assert "or reviewed" not in body
    assert ("selection on the test set" in body) == (split == "test")


def test_new_card_settings_change_the_stamp_and_merge_with_manual_edits(edition, tmp_path):
    store = publish_release(build_draft(edition, tmp_path))
    previous_stamp = store.get_parent().get(PUBLISHED_STAMP_KEY)
    edited_card = store.get("README.md").replace(b"configs:\n", b"license: mit\nconfigs:\n") + b"\nThanks to all.\n"
    store.put("README.md", edited_card)
    publish_release(build_draft(edition, tmp_path, card={"title": "New", "licence": "cc0-1.0"}))
    metadata, body = read_card(store)
    assert store.get_parent().get(PUBLISHED_STAMP_KEY) != previous_stamp
    assert (metadata["pretty_name"], metadata["license"], store.get("README.md").count(b"\nlicense:")) == (
        "New",
        "cc0-1.0",
        1,
    )
    assert body.endswith("Thanks to all.\n")
    assert verify_release(store) == []
