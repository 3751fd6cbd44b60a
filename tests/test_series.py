import numpy as np
import pytest

from datasets_scripts.files import InputError
from datasets_scripts.rows import DEFAULT_OPTIONS
from datasets_scripts.series import read_series

CLEAN = "datetime,level,rain\n2024-03-12 09:00,1200.5,0\n2024-03-13 09:00,,0.25\n2024-03-14 09:00,-3,1\n"


def read(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode("gbk"))
    return read_series(tmp_path / "a.csv", DEFAULT_OPTIONS, "level")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Station 4\r\n\r\nDATE;Level;Rain\r\n12.03.2024 09:00;1.200,5;0\r\n"
        "13.03.2024 09:00;NA;0,25\r\n;;\r\n14.03.2024 09:00;-3;1\r\n",
        'Date,Time,rain,level\n3/14/24,9:00 AM,1,-3\n3/12/24,9:00 AM,0,"1,200.5"\n3/13/24,9:00 AM,.25,-\n',
        "时间,level,rain,站\n2024年3月12日9时00分,1200.5,0,甲\n"
        "2024年3月13日 09:00,,0.25,甲\n2024年3月14日 09:00,-3,1,甲\n",
        ",when,level,rain\n0,2024-03-12T17:00+08:00,1.2005e3,0\n1,2024-03-13T09:00Z,nan,0.25\n2,2024-03-14T09:00Z,-3,1\n",
        "time\tlevel\train\n202403120900\t1200.5\t0\n202403130900\t\t0.25\n202403140900\t-3\t1\n",
        "date,level,rain\n,m3/m3,mm\n45363.375,１２００．５,0\n45364.375,#DIV/0!,0.25\n45365.375,-3,1\n",
        CLEAN + CLEAN,
    ],
)
def test_every_spelling_gives_the_same_series(tmp_path, text):
    series = read(tmp_path, text)
    np.testing.assert_equal(series.columns, {"level": [1200.5, np.nan, -3], "rain": [0, 0.25, 1]})
    assert [series.spell(time) for time in series.times] == [f"2024-03-{day} 09:00:00" for day in (12, 13, 14)]


def test_a_decimal_comma_elsewhere_makes_a_point_a_thousands_mark(tmp_path):
    assert read(tmp_path, "level;rain\n1.200;0,250\n1.300;0,500\n").columns["level"].tolist() == [1200, 1300]


def test_gaps_keep_their_length_and_months_are_steps(tmp_path):
    series = read(tmp_path, "month,level\n2023-12,1\n2024-01,2\n2024-02,3\n2024-03,4\n2024-07,5\n")
    assert (series.slots.tolist(), series.spell(series.times[-1], 7)) == ([0, 1, 2, 3, 7], "2025-02-01")


def test_without_times_the_rows_are_in_order(tmp_path):
    series = read(tmp_path, "level\n5\n4\n6\n")
    assert (series.columns["level"].tolist(), series.spell(series.times[-1], 1)) == ([5, 4, 6], "4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-3", "low") + "2024-03-15 09:00,2,1\n", ":4: 'low' in the column 'level' is not a number"),
        (CLEAN.replace("03-13", "13-45"), ":3: .* is not a date"),
        (CLEAN.replace("2024-03-13 09:00", ""), ":3: no time"),
        (CLEAN + "2024-03-14 09:00,7,1\n", ":5: the same time as .*:4"),
        (CLEAN + "2024-03-14 09:05,7,1\n", ":5: under half the usual step"),
        ("date,level\n01/02/2024,1\n01/03/2024,2\n", ":2: .* the day or the month first"),
        ("level;rain\n1,234;2\n5;6\n", ":2: '1,234' .* a decimal or a thousands comma"),
        (CLEAN.replace("level", "height"), "no target column among 'datetime', 'height'"),
        ("date,level\n2024-01-01,1\n", "two or more rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
