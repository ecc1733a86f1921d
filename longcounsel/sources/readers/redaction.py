"""Removes text from a PsychEval case that would contradict the hidden state or leak private facts to the counselor.

The cases are rewritten from published reports, so they contain test results, the outcome, and plans made with
hindsight.
"""

import re
from itertools import takewhile

_SCALE_ABBREVIATIONS = (
    "SDS|SAS|PHQ|BDI|BAI|SCL|HAMD|HAMA|HRSD|HDRS|GAD|CES-?D|DASS|HADS|MADRS|EPDS|CDI|STAI|LSAS|Y-?BOCS|PCL|PSQI|ISI|"
    "AIS|MMPI|EPQ|16PF|UPI|BPRS|PANSS|SIOSS|SES|DES|MHT"
)
_SCALE_REGEX = (
    rf"(?<![A-Za-z])(?:{_SCALE_ABBREVIATIONS})(?![A-Za-z])|量表|问卷|测评|心理测[验试量查]|施测|[初复前后]测|自评|汉密|贝克抑郁|艾森克|"
    r"(?:因子|标准|粗|均)分|总分\D{0,3}\d|阳性项目|(?:正常|标准|临界)值|常模|"
    r"(?:抑郁|焦虑|强迫|敌对|偏执|恐怖|躯体化|敏感|精神病性)[^，。；]{0,6}?(?:\d\.\d|\d分(?!钟)|得分|分值|分数)|"
    r"(?i:\b(?:scale|inventory|questionnaire)s?\b)"
)
# The PHQ-8 has no item on self-harm, and a turn that describes it is rejected, so no prompt should invite one.
_SELF_HARM_REGEX = (
    r"自杀|自伤|自残|轻生|寻死|想死|割腕|划腕|手腕|刀[割划]|割伤|撞墙|洗胃|跳楼|跳河|上吊|"
    r"结束(?:自己的)?生命|(?i:suicid|self-harm)"
)
_OUTCOME_REGEX = (
    r"(?:治疗|咨询|干预|辅导)(?:结束|[中之]?后)|后期|回访|随访|结案|终止治疗|第[二三四五]次(?:会谈|咨询|状态)|随着咨询"
)
_RECOVERY_REGEX = (
    r"巩固|复发|泛化|成效|疗效|效果评估|达成度|进步|进展|好转|康复|收获|成果|结束|告别|总结|终止|\d分(?!钟)|"
    r"已.{0,6}(?:改善|缓解|减轻|下降)"
)
_EXAMPLE_REGEX = r"[“‘\"「→]|例如|比如|^如(?!何|果)|上述"
_HINDSIGHT_PATTERN = re.compile(f"{_RECOVERY_REGEX}|{_EXAMPLE_REGEX}")
_REDACTED_TOPIC_PATTERN = re.compile(f"{_SCALE_REGEX}|{_SELF_HARM_REGEX}|{_OUTCOME_REGEX}")
_SEVERITY_PATTERN = re.compile(
    r"(?:[轻中重][至到、-]?)?[轻中重]度的?(?=抑郁|焦虑)|(?i:\b(?:mild|moderate|severe) (?=depress|anxi))"
)
_PARENTHETICAL_PATTERN = re.compile(r"[（(][^（()）]*[)）]")
_SENTENCE_BOUNDARY_PATTERN = re.compile(r"(?<=[。；;！？\n])|(?<=\. )")
_CLAUSE_BOUNDARY_PATTERN = re.compile(r"(?<=[，,])")
_STEP_CLAUSE_BOUNDARY_PATTERN = re.compile(r"(?<=[，,。；;：:])")
_STEP_LABEL_PATTERN = re.compile(r"^(?:引导性)?任务\d*[：:]")
_TOKEN_PATTERN = re.compile(r"[a-z]+|[^\W\da-z_]")
_PUNCTUATION = " ，,；;：:、。"
PHRASE_TOKEN_COUNT = 3
"""The number of consecutive tokens (Chinese characters or English words) in a phrase."""


def extract_token_phrases(text: str) -> set[tuple[str, ...]]:
    """Return every sequence of `PHRASE_TOKEN_COUNT` consecutive tokens in the lowercased `text`."""
    tokens = _TOKEN_PATTERN.findall(text.lower())
    return {tuple(tokens[start : start + PHRASE_TOKEN_COUNT]) for start in range(len(tokens) - PHRASE_TOKEN_COUNT + 1)}


def redact_text(text: str) -> str:
    """Truncate each sentence of `text` at its first clause about a scale, self-harm or the outcome.

    Parentheticals on those topics and severity qualifiers, such as "mild", are removed too.
    """
    text = _PARENTHETICAL_PATTERN.sub(
        lambda parenthetical: "" if _REDACTED_TOPIC_PATTERN.search(parenthetical[0]) else parenthetical[0], text
    )
    sentences = []
    for sentence in _SENTENCE_BOUNDARY_PATTERN.split(text):
        if match := _REDACTED_TOPIC_PATTERN.search(sentence):
            prefix = "".join(_CLAUSE_BOUNDARY_PATTERN.split(sentence[: match.start()])[:-1]).rstrip(_PUNCTUATION)
            sentence = prefix and f"{prefix}。"
        sentences.append(sentence)
    return _SEVERITY_PATTERN.sub("", "".join(sentences)).strip().rstrip("；;")


def redact_step(step: str, private_phrases: set[tuple[str, ...]]) -> str:
    """Truncate the plan step `step` at its first clause that was written with hindsight.

    Such a clause quotes, gives an example, assumes recovery or contains one of `private_phrases`. Return an empty
    string if too little text remains.
    """
    if "铺垫" in step:  # "Foreshadowing": these steps announce what the client has yet to disclose.
        return ""
    clauses = _STEP_CLAUSE_BOUNDARY_PATTERN.split(
        redact_text(_STEP_LABEL_PATTERN.sub("", _PARENTHETICAL_PATTERN.sub("", step)))
    )
    allowed_clauses = takewhile(
        lambda clause: (
            not _HINDSIGHT_PATTERN.search(clause) and private_phrases.isdisjoint(extract_token_phrases(clause))
        ),
        clauses,
    )
    step = "".join(allowed_clauses).strip(_PUNCTUATION)
    return step if len(step) > PHRASE_TOKEN_COUNT else ""
