"""What a notification on the phone says, whether it goes by Web Push or by ntfy."""

from collections import Counter
from typing import Literal, NamedTuple

from tray_monitor.agents import AGENTS
from tray_monitor.core.excerpts import plain
from tray_monitor.core.limits import reached_at_us, window_length
from tray_monitor.core.overview import Overview
from tray_monitor.core.records import DAY_US, HOUR_US, MINUTE_US, Alert, PlanLimit, State
from tray_monitor.core.roots import abridged
from tray_monitor.core.sharing import Sharing, shared

Language = Literal["en", "ja", "ko"]

_LANGUAGES = ("en", "ja", "ko")
_NAME_CHARACTERS = 40
_TEXTS = {
    "needs_you": ("{agent} needs you", "{agent} が対応を待っています", "{agent} 응답 필요"),
    "done": ("{agent} is done", "{agent} が完了しました", "{agent} 작업 완료"),
    "failed": ("{agent} failed", "{agent} が失敗しました", "{agent} 작업 실패"),
    "quiet": ("{agent} may be waiting", "{agent} が待機中かもしれません", "{agent} 대기 중일 수 있음"),
    "runs": ("{count} scripted runs failed", "スクリプト実行が {count} 件失敗しました", "스크립트 실행 {count}개 실패"),
    "needs_you.body": ("It is waiting for your answer.", "あなたの応答を待っています。", "응답을 기다리고 있습니다."),
    "done.body": ("The turn has finished.", "作業が完了しました。", "작업이 끝났습니다."),
    "failed.body": ("The turn ended in an error.", "作業はエラーで終了しました。", "작업이 오류로 끝났습니다."),
    "quiet.body": (
        "It has gone quiet, and may be waiting for your approval.",
        "動きがありません。承認を待っている可能性があります。",
        "활동이 없습니다. 승인을 기다리고 있을 수 있습니다.",
    ),
    "limit": (
        "{agent}: {percent}% of the {window} limit",
        "{agent}: {window}の上限の {percent}% を使用",
        "{agent}: {window} 한도의 {percent}% 사용",
    ),
    "limit.body": ("Near a plan limit.", "プランの上限に近づいています。", "요금제 한도에 가까워졌습니다."),
    "limit.reached": (
        "At this pace it runs out in about {duration}, before it resets.",
        "このペースでは、リセット前の約{duration}後に上限に達します。",
        "이 속도라면 초기화 전인 약 {duration} 후에 한도에 도달합니다.",
    ),
    "in.days": ("{count} days", "{count}日", "{count}일"),
    "in.hours": ("{count} hours", "{count}時間", "{count}시간"),
    "in.minutes": ("{count} min", "{count}分", "{count}분"),
    "week": ("weekly", "週間", "주간"),
    "days": ("{count}-day", "{count}日間", "{count}일"),
    "hours": ("{count}-hour", "{count}時間", "{count}시간"),
    "minutes": ("{count}-minute", "{count}分間", "{count}분"),
    "silent": ("{machine} went silent", "{machine} からの応答が途絶えました", "{machine} 연결 끊김"),
    "silent.body": (
        "It may be asleep or offline. Conversations at work: {count}.",
        "スリープ中かオフラインの可能性があります。作業中だった会話: {count} 件。",
        "절전 중이거나 오프라인일 수 있습니다. 작업 중이던 대화: {count}개.",
    ),
    "test.body": (
        "Notifications reach this phone.",
        "このスマートフォンに通知が届きます。",
        "이 휴대폰으로 알림이 옵니다.",
    ),
    "count.needs_you.one": ("1 needs you", "要対応 1 件", "응답 필요 1개"),
    "count.needs_you": ("{count} need you", "要対応 {count} 件", "응답 필요 {count}개"),
    "count.failed": ("{count} failed", "失敗 {count} 件", "실패 {count}개"),
    "count.done": ("{count} done", "完了 {count} 件", "완료 {count}개"),
    "count.working": ("{count} working", "作業中 {count} 件", "작업 중 {count}개"),
    "count.unknown": ("{count} unknown", "不明 {count} 件", "알 수 없음 {count}개"),
    "count.interrupted": ("{count} interrupted", "中断 {count} 件", "중단됨 {count}개"),
    "count.none": ("Nothing is running", "実行中のものはありません", "실행 중인 작업 없음"),
}


class Words(NamedTuple):
    title: str
    body: str


def alert_words(alert: Alert, language: str, *, runs: int, sharing: Sharing, now_us: int) -> Words:
    conversation = alert.conversation and shared(alert.conversation, sharing)
    if conversation is None:
        if alert.limit is None:
            return Words("", _say("limit.body", language))
        return _limit_words(alert.limit, now_us, language)
    news = _say("runs" if runs > 1 else alert.kind, language, agent=_agent_name(conversation.agent), count=runs)
    title = ": ".join(filter(None, (abridged(plain(conversation.project) or "", _cut, _NAME_CHARACTERS), news)))
    said = {"needs_you": conversation.request, "failed": conversation.error, "done": conversation.last_reply}
    detail, subject = plain(said.get(alert.kind)), plain(conversation.title)
    machine = _name(conversation.machine) if sharing > Sharing.NAMELESS else None
    place = " · ".join(filter(None, (machine, subject)))
    return Words(title, "\n".join(filter(None, (detail or _say(f"{alert.kind}.body", language), place))))


def silence_words(machine: str, at_work: int, language: str) -> Words:
    return Words(_say("silent", language, machine=_name(machine)), _say("silent.body", language, count=at_work))


def trial_words(language: str) -> Words:
    return Words("Tray Monitor", _say("test.body", language))


def count_states(overview: Overview) -> dict[State, int]:
    """Most urgent first."""
    counts = Counter(row.conversation.state for row in overview.rows if row.counted)
    return {state: counts[state] for state in State if counts[state]}


def summary_text(counts: dict[State, int], language: str) -> str:
    """Such as "1 needs you · 2 working"."""

    def phrase(state: State, count: int) -> str:
        singular = f"count.{state}.one"
        return _say(singular if count == 1 and singular in _TEXTS else f"count.{state}", language, count=count)

    return " · ".join(phrase(*pair) for pair in counts.items()) or _say("count.none", language)


def _limit_words(limit: PlanLimit, now_us: int, language: str) -> Words:
    """The forecast is a length of time, because a server does not know the phone's time zone."""
    unit, count = window_length(limit.window_minutes)
    window = _say(unit, language, count=count)
    title = _say("limit", language, agent=_agent_name(limit.agent), percent=int(limit.used_percent), window=window)
    if (reached_us := reached_at_us(limit, now_us)) is None:
        return Words(title, _say("limit.body", language))
    return Words(title, _say("limit.reached", language, duration=_rough_duration(reached_us - now_us, language)))


def _rough_duration(length_us: int, language: str) -> str:
    if length_us >= 2 * DAY_US:
        return _say("in.days", language, count=round(length_us / DAY_US))
    if length_us >= 2 * HOUR_US:
        return _say("in.hours", language, count=round(length_us / HOUR_US))
    return _say("in.minutes", language, count=max(1, round(length_us / MINUTE_US)))


def _agent_name(agent: str) -> str:
    return AGENTS[agent].label if agent in AGENTS else _name(agent)


def _name(text: str | None) -> str:
    return _cut(plain(text) or "", _NAME_CHARACTERS)


def _cut(name: str, characters: int) -> str:
    return name if len(name) <= characters else name[: characters - 1] + "…"


def _say(key: str, language: str, **values: object) -> str:
    return _TEXTS[key][_LANGUAGES.index(language)].format(**values)
