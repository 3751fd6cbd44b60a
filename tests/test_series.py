import logging

import numpy as np
import pandas as pd
import pytest

from datasets_scripts.files import InputError
from datasets_scripts.rows import ReadOptions
from datasets_scripts.series import read_series

CLEAN = "datetime,level,rain\n2024-03-12 09:00,1200.5,0\n2024-03-13 09:00,,0.25\n2024-03-14 09:00,-3,1\n"


def read(tmp_path, text, name="a.csv", **options):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    return read_series(tmp_path / name, ReadOptions(**options), "level")


def table(header, times):
    """The level counts up from 1."""
    return f"{header},level\n" + "".join(f"{time},{level}\n" for level, time in enumerate(times, 1))


def dates(start, count, step, spelling="%Y-%m-%d"):
    return list(pd.date_range(start, periods=count, freq=step).strftime(spelling))


def following(series, steps=1):
    return series.timeline.spell(series.timeline.times[-1], steps)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Station 4\r\n\r\nDATE;Level;Rain\r\n12.03.2024 09:00;1.200,5;0\r\n"
        "13.03.2024 09:00;NA;0,25\r\n;;\r\n14.03.2024 09:00;-3;1\r\n",
        'Date,Time,rain,level\n3/14/24,9:00 AM,1,-3\n3/12/24,9:00 AM,0,"1,200.5"\n3/13/24,9:00 AM,.25,-\n',
        "时间,level,rain,站\n2024年3月12日9时00分,1200.5,0,甲\n"
        "2024年3月13日 09:00,,0.25,甲\n2024年3月14日 09:00,-3,1,甲\n",
        ",when,level,rain\n0,2024-03-12T09:00+00:00,1.2005e3,0\n1,2024-03-13T09:00Z,nan,0.25\n2,2024-03-14T09:00Z,-3,1\n",
        "time\tlevel\train\n202403120900\t1200.5\t0\n202403130900\t\t0.25\n202403140900\t-3\t1\n",
        "date,level,rain\n,m3/m3,mm\n45363.375,１２００．５,0\n45364.375,#DIV/0!,0.25\n45365.375,-3,1\n",
        CLEAN + CLEAN,
    ],
)
def test_every_spelling_gives_the_same_series(tmp_path, text):
    series = read(tmp_path, text)
    np.testing.assert_equal(series.columns, {"level": [1200.5, np.nan, -3], "rain": [0, 0.25, 1]})
    assert [*map(series.timeline.spell, series.timeline.times)] == [f"2024-03-{day} 09:00:00" for day in (12, 13, 14)]


def test_a_decimal_comma_elsewhere_makes_a_point_a_thousands_mark(tmp_path):
    assert read(tmp_path, "level;rain\n1.200;0,250\n1.300;0,500\n").columns["level"].tolist() == [1200, 1300]


def test_gaps_keep_their_length_and_months_are_steps(tmp_path):
    series = read(tmp_path, "month,level\n2023-12,1\n2024-01,2\n2024-02,3\n2024-03,4\n2024-07,5\n")
    assert (series.timeline.slots.tolist(), following(series, 7)) == ([0, 1, 2, 3, 7], "2025-02")


def test_without_times_the_rows_are_in_order(tmp_path):
    series = read(tmp_path, "level\n5\n4\n6\n")
    assert (series.columns["level"].tolist(), following(series)) == ([5, 4, 6], "4")


MARKET_HOURS = [f"{day} {hour}:00" for day in dates("2024-01-01", 15, "B") for hour in range(9, 17)]


@pytest.mark.parametrize(
    ("header", "times", "after", "season"),
    [
        ("月份", dates("2023-11", 14, "MS", "%Y年%m月"), "2025-01", 12),
        ("month", dates("2023-11", 14, "MS", "%Y%m"), "2025-01", 12),
        ("period", dates("2023-11", 14, "MS", "%b-%y"), "2025-01", 12),
        ("month", [f"{year}-{month:02}" for year in range(1, 5) for month in range(1, 13)], "5-01", 12),
        ("year,month", dates("2022-07", 12, "MS", "%Y,%m"), "2023-07", 12),
        ("年,月", dates("2022-07", 12, "MS", "%Y,%b"), "2023-07", 12),
        ("year,quarter", ["2023,Q3", "2023,Q4", "2024,Q1"], "2024-04-01", 4),
        ("year,week", ["2020,52", "2020,53", "2021,1"], "2021-01-11", 52),
        ("year,doy", ["2023,364", "2023,365", "2024,1"], "2024-01-02", 7),
        ("year,month,day,hour", dates("2023-02-28", 48, "h", "%Y,%m,%d,%H"), "2023-03-02 00:00:00", 24),
        ("year", [2021, 2022, 2023], "2024", 1),
        ("week", ["W8", "W9", "W10"], "W11", 1),
        ("LST_DATE", dates("2023-05-30", 10, "D", "%Y%m%d"), "2023-06-09", 7),
        ("LST_DATE,LST_TIME", dates("2023-05-30 22:00", 4, "h", "%Y%m%d,%H%M"), "2023-05-31 02:00:00", 24),
        ("dteday,hr", dates("2023-05-30 22:00", 4, "h", "%Y-%m-%d,%H"), "2023-05-31 02:00:00", 24),
        ("date", ["2024-03-01 23:00", "2024-03-01 24:00", "2024-03-02 01:00"], "2024-03-02 02:00:00", 24),
        ("date", dates("2024-03-01", 20, "D", "%y/%m/%d"), "2024-03-21", 7),
        ("date", dates("2024-03-01", 20, "D", "%d/%m/%y"), "2024-03-21", 7),
        ("date", dates("2024-03-01", 20, "D", "%d-%b-%y"), "2024-03-21", 7),
        ("time", ["22:00", "23:00", "00:00", "01:00"], "02:00:00", 24),
        ("date", dates("2024-01-01", 15, "B"), "2024-01-22", 5),
        ("time", MARKET_HOURS, "2024-01-22 09:00:00", 8),
        ("date", dates("2023-12-31", 3, "ME"), "2024-03-31", 12),
        ("date", ["2022-12-28", "2023-01-28", "2023-02-28"], "2023-03-28", 12),
        ("date", dates("2024-03-01", 3, "D", "%Y-%m-%dT00:00:00+08:00"), "2024-03-04", 7),
        ("date", ["2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"], "2024-04-02", 7),
        ("time", ["2024-03-31T00:00Z", "2024-03-31T03:00+02:00"], "2024-03-31 04:00:00+02:00", 24),
    ],
)
def test_forecasts_follow_the_files_own_calendar_whichever_end_comes_first(tmp_path, header, times, after, season):
    names, *rows = table(header, times).splitlines()
    for ordered in (rows, rows[::-1]):
        series = read(tmp_path, "\n".join([names, *ordered]))
        np.testing.assert_equal(series.columns, {"level": np.arange(1, len(rows) + 1)})
        assert series.timeline.slots.tolist() == [*range(len(rows))]
        assert (following(series), series.timeline.season) == (after, season)


def test_a_holiday_is_a_gap_and_a_weekend_is_none(tmp_path):
    days = dates("2024-01-01", 15, "B")
    assert read(tmp_path, table("date", days[:7] + days[8:])).timeline.slots.tolist() == [*range(7), *range(8, 15)]


def test_columns_lined_up_with_spaces(tmp_path):
    series = read(tmp_path, "# mean level by month\n year month level\n 2020    12 400.0\n 2021     1 400.2\n", "a.txt")
    assert (series.columns["level"].tolist(), following(series)) == ([400, 400.2], "2021-02")
    with pytest.raises(InputError, match=":3: found 2 columns, expected 3"):
        read(tmp_path, "year month level\n2020 12 400.0\n2021    400.2\n", "a.txt")


@pytest.mark.parametrize(
    ("header", "label", "total"),
    [("week", "W{}", "Total,78"), ("year", "20{:02}", "合计,78"), ("day", "{}", "Average,6.5"), ("shop", "a", ",78")],
)
def test_a_row_of_totals_is_no_data(tmp_path, header, label, total):
    text = table(header, map(label.format, range(1, 13))) + total
    assert read(tmp_path, text).columns["level"].tolist() == [*range(1, 13)]


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ("0.3 -99.0 0.31", {}, [0.3, np.nan, 0.31]),
        ("-20 35 -9999 999.9", {}, [-20, 35, np.nan, np.nan]),
        ("0 360 999", {}, [0, 360, np.nan]),
        ("60 99 70", {}, [60, 99, 70]),
        ("-80 -99 -70", {}, [-80, -99, -70]),
        ("99 99 999", {}, [99, 99, 999]),
        ("1 -1.0 M -99 2", {"missing_values": ("-1", "M")}, [1, np.nan, np.nan, np.nan, 2]),
        ("1 -99 2", {"missing_values": ("none",)}, [1, -99, 2]),
        ("1.234 987 1.050", {"decimal": "comma"}, [1234, 987, 1050]),
        ("1.234 987 1.050", {"decimal": "point"}, [1.234, 987, 1.05]),
        ("1.234 9.870 1.050", {}, [1.234, 9.87, 1.05]),
        ("$5 $6.50 -$1 ($2) 3-", {}, [5, 6.5, -1, -2, -3]),
    ],
)
def test_codes_are_blanks_and_numbers_are_numbers(tmp_path, values, options, expected):
    np.testing.assert_equal(read(tmp_path, "\n".join(["level", *values.split()]), **options).columns["level"], expected)


def test_a_code_is_logged(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "datasets_scripts"):
        read(tmp_path, "level\n1\n-99\n-99\n2\n")
    assert "-99 taken as blank in 'level' (2)" in caplog.text


def test_the_options_that_errors_name_settle_them(tmp_path):
    assert following(read(tmp_path, table("date", ["01/02/2024", "01/03/2024"]), date_order="dmy")) == "2024-04-01"
    assert following(read(tmp_path, table("month", [11, 12, 1, 2]), time_column="none")) == "5"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-3", "low") + "2024-03-15 09:00,2,1\n", ":4: 'low' in the column 'level' is not a number"),
        (CLEAN.replace("03-13", "13-45"), ":3: .* is not a date"),
        (CLEAN.replace("2024-03-13 09:00", ""), ":3: no time"),
        (CLEAN + "2024-03-14 09:00,7,1\n", ":5: the same time as .*:4"),
        (CLEAN + "2024-03-14 09:05,7,1\n", ":5: under half the usual step"),
        ("date,level\n01/02/2024,1\n01/03/2024,2\n", ":2: .* the day or the month first; pass --date-order"),
        ("date;level\n2024-01-01;1.234\n2024-01-02;987\n", ":2: '1.234' .* pass --decimal"),
        ("date;level\n2024-01-01;1.234\n2024-01-02;1.050\n", ":2: '1.234' .* pass --decimal"),
        ("level\n1.234\n987\n", ":2: '1.234' .* pass --decimal"),
        (table("month", [11, 12, 1, 2]), ":4: '1' .* starts again.* --time-column none"),
        (table("time", [2200, 2300, 0, 100]), ":4: '0' .* starts again"),
        (table("obs_date", ["spring", "summer"]), ":2: 'spring' .* is not a date.* --time-column none"),
        (table("when", ["3月1日", "3月2日"]), ":2: .* is not a date"),
        (table("year,month,day", ["2023,2,28", "2023,2,29"]), ":3: '2023-2-29' .* is not a date"),
        (table("time", ["2024-03-01T00:00+08:00", "2024-03-01T01:00"]), ":3: .* has no time zone"),
        ("level;rain\n1,234;2\n5;6\n", ":2: '1,234' .* a decimal or a thousands comma"),
        (CLEAN.replace("level", "height"), "no target column among 'datetime', 'height'"),
        ("date,level\n2024-01-01,1\n", "two or more rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
