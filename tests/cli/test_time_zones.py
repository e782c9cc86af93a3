"""NOW follows the system's time zone data, as Python's zoneinfo does."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from harness import write


def offset_in_hours(sheaf, zone):
    hours = "(NOW() - DATE(1970, 1, 1)) * 24"
    there = sheaf("run", write(f"set timezone {zone}\n"), "--show", hours, "--format", "json").stdout
    return round((json.loads(there)[0][0] - datetime.now().timestamp() / 3600) * 4) / 4


@pytest.mark.parametrize("zone", ["Asia/Almaty", "America/Nuuk", "America/Asuncion", "Asia/Kathmandu"])
def test_a_zone_has_its_current_offset(sheaf, zone):
    assert offset_in_hours(sheaf, zone) == datetime.now(ZoneInfo(zone)).utcoffset() / timedelta(hours=1)


def test_a_fixed_offset_is_a_zone_and_a_path_is_not(sheaf):
    assert offset_in_hours(sheaf, "GMT+05:30") == 5.5
    for name in ("localtime", "Europe/../Europe/Paris", "/usr/share/zoneinfo/Europe/Paris"):
        assert "zone" in sheaf("run", write(f"set timezone {name}\n"), status=2).stderr
