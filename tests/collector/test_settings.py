"""settings.toml, as people save it and as they mistype it."""

import re
from pathlib import Path

import pytest
from msgspec.structs import asdict

from tests.support.payloads import claude
from tray_monitor.core.errors import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.settings_file import change_settings, read_settings, write_defaults

TEXT = '# 設定\nsound = false\nmuted_projects = ["注文", "주문"]\n'


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.rstrip().encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", " \t\n\n  ").encode(),
    ],
)
def test_each_way_of_saving_reads_the_same_and_can_be_changed(home, data):
    home.settings.write_bytes(data)
    change_settings(home, {"keep_days": 7})
    assert read_settings(home) == Settings(sound=False, muted_projects=("注文", "주문"), keep_days=7)
    assert "# 設定" in home.settings.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("sonud = false", "Did you mean sound?"),
        ("Sound = false", "Did you mean sound?"),
        ("QUIET_HOURS = ''", "Did you mean quiet_hours?"),
        ("sound = False", "sound takes true or false"),
        ("sound = no", "sound takes true or false"),
        ('sound = "false"', "sound takes true or false"),
        ("sound\u3000= false", "full-width or non-breaking space"),
        ("sound: false", "name = value"),
        ("quiet_hours = 22:00-07:00", "in straight quotes"),
        ("machine_name = “desk”", "in straight quotes"),
        ('quiet_hours = "10pm-7am"', '"22:00-07:00"'),
        ('language = "jp"', '"auto", "en", "ja", "ko"'),
        ("quiet_after_s = 3m", "a whole number from 0 to 604800"),
        ("quiet_after_s = -1", "a whole number from 0 to 604800"),
        ('muted_projects = "shop"', '["one", "two"]'),
        ("[notifications]", "there is no setting notifications"),
        ("keep_days = 8", "set twice"),
    ],
)
def test_a_mistake_is_named_with_its_line(home, line, said):
    home.settings.write_text(f"# {line}\nkeep_days = 7\n{line}\nhide_text = true\n", encoding="utf-8")
    with pytest.raises(UserError, match=rf"settings\.toml, line 3: .*{re.escape(said)}"):
        read_settings(home)


@pytest.mark.parametrize("encoding", ["utf-16", "cp932"])
def test_another_encoding_is_refused_with_the_fix(home, encoding):
    home.settings.write_text('muted_projects = ["注文"]', encoding=encoding)
    with pytest.raises(UserError, match=r"line 1: .*Save the file as UTF-8"):
        read_settings(home)


def test_the_last_good_settings_stay_until_the_mistake_is_mended(simulation, home):
    home.settings.write_text("notify_done = false")
    assert simulation.monitor.snapshot().problems == ()
    home.settings.write_text("notify_done = false\nsound = of")
    simulation.send(*claude("Stop"))
    [problem] = simulation.monitor.snapshot().problems
    assert ("line 2" in problem, simulation.screen.alerts) == (True, [])
    with pytest.raises(UserError, match="line 2"):
        change_settings(home, {"sound": False})
    home.settings.write_text("")
    assert simulation.monitor.snapshot().problems == ()


def test_the_first_file_and_the_manual_both_give_every_default(home):
    write_defaults(home)
    lines = re.findall(r"^# (\w+ = .*)", home.settings.read_text(), re.MULTILINE)
    home.settings.write_text("\n".join(lines))
    assert (read_settings(home), len(lines)) == (Settings(), len(asdict(Settings())))
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [line for line in lines if "| `{}` | `{}` |".format(*line.split(" = ")) not in manual] == []
