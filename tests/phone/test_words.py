import json
import re
from pathlib import Path

import pytest

import tray_monitor
from tray_monitor.alerts.wording import alert_words, summary_text
from tray_monitor.core.records import MINUTE_US, Alert, PlanLimit, State
from tray_monitor.core.sharing import Sharing

PACKAGE = Path(tray_monitor.__file__).parent


@pytest.mark.parametrize(
    ("language", "minutes", "title"),
    [
        ("en", 300, "Codex: 81% of the 5-hour limit"),
        ("en", 299, "Codex: 81% of the 5-hour limit"),
        ("en", 10_079, "Codex: 81% of the weekly limit"),
        ("ja", 10_080, "Codex: 週間の上限の 81% を使用"),
        ("ko", 10_080, "Codex: 주간 한도의 81% 사용"),
        ("ko", 90, "Codex: 90분 한도의 81% 사용"),
    ],
)
def test_a_plan_limit_names_its_window(language, minutes, title):
    alert = Alert(0, "limit", 0, "group", limit=PlanLimit("codex", minutes, 81.7, None, 0))
    assert alert_words(alert, language, runs=1, sharing=Sharing.EXCERPTS, now_us=0).title == title


@pytest.mark.parametrize(
    ("language", "minutes", "sent_after_minutes", "body"),
    [
        ("en", 300, 0, "At this pace it runs out in about 30 min, before it resets."),
        ("en", 300, 20, "At this pace it runs out in about 10 min, before it resets."),
        ("en", 300, 45, "Near a plan limit."),
        ("ja", 10_080, 0, "このペースでは、リセット前の約17時間後に上限に達します。"),
        ("ko", 43_200, 0, "이 속도라면 초기화 전인 약 3일 후에 한도에 도달합니다."),
    ],
)
def test_a_plan_limit_says_how_long_it_lasts_from_when_the_message_is_sent(language, minutes, sent_after_minutes, body):
    limit = PlanLimit("codex", minutes, 80, minutes * MINUTE_US * 6 // 10, 0)
    alert, now_us = Alert(0, "limit", 0, "group", limit=limit), sent_after_minutes * MINUTE_US
    assert alert_words(alert, language, runs=1, sharing=Sharing.EXCERPTS, now_us=now_us).body == body


@pytest.mark.parametrize("language", ["en", "ja", "ko"])
def test_the_summary_has_words_for_every_state_that_counts(language):
    assert summary_text({state: 2 for state in State if state is not State.IDLE}, language).count("2") == 6


def test_the_dashboard_translates_every_reason_in_the_phones_trace():
    files = ("core/phone.py", "alerts/channels/ntfy.py", "server/phones.py", "server/hub.py", "alerts/retries.py")
    sources = "".join((PACKAGE / name).read_text(encoding="utf-8") for name in files)
    reasons = set(re.findall(r'"(?:sent|held|suppressed): ([^"{]+)"', sources))
    catalogue = json.loads((PACKAGE / "web/static/locales/en.json").read_text(encoding="utf-8"))
    assert "at the PC" in reasons
    assert {f"reason.{reason}" for reason in reasons} - set(catalogue) == set()
