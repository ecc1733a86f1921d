"""Tests of reading profiles, PsychEval cases, cue banks and prompts. The cases are synthetic, in PsychEval's format."""

import json
import random

import numpy as np
import pytest
import yaml

from longcounsel.errors import InputError
from longcounsel.paths import get_builtin_path
from longcounsel.phq8 import ITEMS
from longcounsel.sources.cue_bank import Cue, CueBank
from longcounsel.sources.cue_bank_file import dump_cue_bank, read_cue_bank
from longcounsel.sources.readers.redaction import redact_text
from tests.sources.test_tables import read_source, write_file

EXAMPLE_PROFILES_YAML = get_builtin_path("examples/profiles.yaml").read_text()


def generate_story(seed):
    return "".join(random.Random(seed).choices("天地山水风云花草鸟鱼春夏秋冬东南西北红黄蓝绿", k=120))


def build_case(age="30岁", problem="不想去上班", story_seed=1):
    session = {
        "theme": "建立关系",
        "persona_links": ["growth_experiences: 链接里的往事"],
        "case_material": [
            "任务：练习腹式呼吸，再谈被叔叔收养的经历",
            "任务：施测SDS",
            "巩固已有的改变",
            "任务（铺垫）：下次谈童年",
        ],
        "rationale": ["依据：理由里的往事"],
    }
    traits = {
        "age": age,
        "name": "小禾",
        "medical_history": "有胃病；SDS标准分61，属于中度抑郁",
        "educitional": "未提及",
    }
    return {
        "theoretical": None,
        "client_info": {
            "static_traits": traits,
            "main_problem": problem,
            "growth_experiences": ["五岁被叔叔收养", generate_story(story_seed)],
        },
        "global_plan": [
            {"content": {f"第{session_number}次_session_content": session for session_number in range(1, 7)}}
        ],
        "sessions": [],
    }


def write_cases(directory, cases):
    for name, content in cases.items():
        write_file(directory / "data" / f"{name}.json", json.dumps(content))
    return directory


def test_a_case_is_divided_into_counselor_and_client_fields(tmp_path):
    write_file(tmp_path / "config.json", "not a case")
    (profile,), load_report = read_source("profiles", write_cases(tmp_path, {"cbt/79": build_case()}))
    assert (profile.id, profile.age, profile.approach) == ("cbt_079", 30, "cognitive behavioral therapy")
    assert "不想去上班" in profile.intake
    assert "被叔叔收养" in profile.background and "有胃病" in profile.background
    assert profile.visits[4].plan.splitlines()[1:] == ["- 建立关系", "- 练习腹式呼吸"]
    assert "叔叔" not in profile.intake and "胃病" not in profile.intake
    assert not any(text in profile.model_dump_json() for text in ("SDS", "61", "中度", "未提及"))
    assert "CC BY-NC" in load_report.provenance[0].licence


def test_a_nested_case_reads_like_a_flat_one(tmp_path):
    nested_case = build_case()
    nested_case["client_info"] = {
        "basic_info": nested_case["client_info"],
        "theory": {"cbt": {"core_beliefs": ["我必须完美"]}},
    }
    (profile,), _ = read_source("profiles", write_cases(tmp_path, {"integrative/1": nested_case}))
    assert "我必须完美" in profile.background and "小禾" in profile.intake


def test_only_stated_adults_are_taken_unless_min_age_is_zero(tmp_path):
    ages = ["18 周岁", "42", "17岁", "8岁6个月", "2003年生", "生于1994年8月", "未提及", None]
    write_cases(tmp_path, {f"bt/{index}": build_case(age) for index, age in enumerate(ages)})
    adults, load_report = read_source("profiles", tmp_path)
    assert [profile.age for profile in adults] == [18, 42]
    assert sorted(load_report.excluded_counts.values()) == [2, 4]
    assert len(read_source("profiles", tmp_path, min_age=0)[0]) == len(ages)


def test_variants_of_a_story_share_a_case_id(tmp_path):
    cases = {
        "bt/1": build_case(age="未提及", problem="失眠多梦", story_seed=1),
        "cbt/1": build_case(problem="失眠多梦", story_seed=2),
        "het/1": build_case(problem="换了说法的主诉", story_seed=2),
        "pdt/1": build_case(problem="害怕坐电梯", story_seed=3),
    }
    profiles, _ = read_source("profiles", write_cases(tmp_path, cases))
    assert {profile.id: profile.case_id for profile in profiles} == {
        "cbt_001": "bt_001",
        "het_001": "bt_001",
        "pdt_001": "pdt_001",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("常常失眠（PHQ-9：14分）。", "常常失眠。"),
        ("身体健康，汉密尔顿量表24分，偏高。喜欢跑步。", "身体健康。喜欢跑步。"),
        ("SCL90偏高；抑郁2.9，敌对1.5；喜欢跑步", "喜欢跑步"),
        ("去年确诊重度抑郁。", "去年确诊抑郁。"),
        ("朋友很少；咨询后交到了朋友", "朋友很少"),
        ("常哭，曾经割腕。", "常哭。"),
        ("Sleeps badly. Her BDI was 30. Likes Kansas.", "Sleeps badly. Likes Kansas."),
        ("焦虑时会散步30分钟，高考差3分。", "焦虑时会散步30分钟，高考差3分。"),
    ],
)
def test_redaction_removes_results_and_keeps_other_text(text, expected):
    assert redact_text(text) == expected


def test_profiles_read_the_same_from_yaml_and_json_and_keep_text_as_written(tmp_path):
    text = EXAMPLE_PROFILES_YAML.replace("id: marit_solheim", "ID: '007'").replace("Duluth", "{{ 7 * 7 }}")
    yaml_profiles, _ = read_source("profiles", write_file(tmp_path / "p.yaml", "\ufeff" + text.replace("'007'", "007")))
    json_profiles, _ = read_source(
        "profiles", write_file(tmp_path / "p.json", json.dumps(yaml.safe_load(text)["profiles"]))
    )
    assert yaml_profiles == json_profiles
    assert yaml_profiles[2].id == yaml_profiles[2].case_id == "007"
    assert "{{ 7 * 7 }}" in yaml_profiles[2].intake


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ("id: marit_solheim", "id: ../../etc", "profile 3: the id '../../etc' cannot name a directory"),
        ("id: marit_solheim", "id: Kwabena_Osei", "profile 3: .* duplicate of .*profile 2"),
        ("secrets:", "secret:", "did you mean secrets"),
        ("    age: 69\n", "", r"profile 3 \(marit_solheim\): age is missing"),
        ("    age: 69\n", "    age: 69\n    age: 70\n", "age is on line .* and again"),
        ("format: 1", "format: 2", "format '2'"),
        ("Duluth", "x" * 100_000, "limit of 100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_profile_is_named(tmp_path, old_text, new_text, message):
    with pytest.raises(InputError, match=message):
        read_source("profiles", write_file(tmp_path / "p.yaml", EXAMPLE_PROFILES_YAML.replace(old_text, new_text)))


def test_a_dumped_bank_reads_back_with_its_evidence(tmp_path):
    special_character_cue = Cue(item="sleep", score=2, text="no: #1 'é' {x}")
    bank = CueBank(cues=(*read_cue_bank([]).cues, special_character_cue))
    (tmp_path / "b.yaml").write_bytes(
        dump_cue_bank(bank, {special_character_cue.id: {"mean": np.float64(1.5), "ci": (1, 2)}}, "pruned")
    )
    reloaded_bank, load_report = read_source("cues", tmp_path / "b.yaml")
    assert sorted(map(repr, reloaded_bank.cues)) == sorted(map(repr, bank.cues))
    assert load_report.provenance[0].note == "pruned"
    assert yaml.safe_load((tmp_path / "b.yaml").read_bytes())["evidence"] == {
        special_character_cue.id: {"mean": 1.5, "ci": [1, 2]}
    }


def test_the_authors_format_is_read_and_must_fill_every_cell(tmp_path):
    items = {
        item: {"severity_levels": {str(score): [f"{item} at {score}"] for score in range(4)}, "x": 1} for item in ITEMS
    }
    bank = read_cue_bank([write_file(tmp_path / "b.json", json.dumps({"mapping": {"phq8": items}}))])
    assert [cue.text for cue in bank.cells["sleep", 2, "too_much"]] == ["sleep at 2"]
    del items["fatigue"]["severity_levels"]["3"]
    with pytest.raises(InputError, match="no cue for fatigue 3"):
        read_cue_bank([write_file(tmp_path / "b.json", json.dumps({"mapping": {"phq8": items}}))])


def test_a_small_bank_adds_to_a_full_one(tmp_path):
    extra_bank_path = write_file(tmp_path / "b.yaml", "cues: {Self-Worth: {1: [One more., One more.]}}")
    assert len(read_cue_bank([get_builtin_path("cues.yaml"), extra_bank_path]).cues) == len(read_cue_bank([]).cues) + 1


def test_a_prompt_replaces_only_the_one_of_its_name(tmp_path):
    prompts, _ = read_source("prompts", write_file(tmp_path / "counselor.j2", "Help with {{ plan }}").parent)
    assert prompts == read_source("prompts")[0] | {"counselor.j2": "Help with {{ plan }}"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("therapist.j2", "Hello", "replaces no prompt"),
        ("client.j2", "Hello\n{% if %}", "client.j2, line 2"),
        ("counselor.j2", "{{ secrets }}", "uses secrets, but is given"),
    ],
)
def test_a_bad_prompt_is_refused_before_any_model_loads(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_source("prompts", write_file(tmp_path / name, text))
