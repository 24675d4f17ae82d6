import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ident_engine.data.dataset import Dataset, same_sample_time
from ident_engine.errors import DataError
from ident_engine.reading import read


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def timed(time, name="time", /, **options):
    return Dataset.from_arrays({name: time, "y": noise(len(time))}, targets="y", **options)


def log(stamps, header="stamp"):
    return f"{header};y\n" + "".join(
        f"{s};{y:.3f}\n" for s, y in zip(stamps, noise(len(stamps)), strict=True)
    )


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("t", 2),
        ("Time", 2),
        ("time (ms)", 0.002),
        ("t_ms", 0.002),
        ("Zeit [min]", 120),
        ("TimeStamp", 2),
        ("seconds", 2),
        ("elapsed_h", 7200),
        ("T", 2),
    ],
)
def test_time_gives_the_sample_time_and_is_no_input(name, seconds):
    data = timed(2.0 * np.arange(30) + 10, name)
    assert (data.sample_time, data.inputs) == (seconds, ())


@pytest.mark.parametrize("name", ["T", "T (degC)", "residence time", "delay (s)", "level"])
def test_a_rising_signal_is_not_time(name):
    data = timed(20 - 15 * np.exp(-np.arange(60) / 20), name)
    assert (data.sample_time, data.inputs) == (None, (name,))


def test_nothing_is_time_in_static_data():
    data = timed(np.arange(30), static=True)
    assert (data.sample_time, data.inputs) == (None, ("time",))
    assert timed(45352 + np.arange(30), "Day", static=True).inputs == ()


@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M:%S",
        "%m-%d-%Y %H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%d-%b-%Y %H:%M:%S",
        "%b %d, %Y %H:%M",
        "%H:%M:%S",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d %H:%M:%S+02:00",
    ],
)
def test_dates_in_any_spelling(saved, form, rows):
    stamps = pd.date_range("2024-03-01 20:00", periods=rows, freq="10min").delete([40, 41])
    data = read(saved(log(stamps.strftime(form), "datetime")), targets="y")
    assert (data.sample_time, data.time_unit, len(data)) == (600, "s", rows)
    assert np.flatnonzero(~data.records[0].present).tolist() == [40, 41]
    assert_allclose(data.records[0].time, 600 * np.arange(rows))


def test_date_and_time_apart(saved):
    stamps = pd.date_range("2004-03-10 18:00", periods=80, freq="h").strftime("%d/%m/%Y;%H.%M.%S")
    for time in (None, "Date", "time"):
        data = read(saved(log(stamps, "Date;Time")), time=time)
        assert (data.sample_time, len(data), data.channels) == (3600, 80, ("y",))


def test_offsets_carry_time_through_a_change_to_winter_time(saved):
    stamps = pd.date_range("2024-10-26 20:00", periods=20, freq="h", tz="Europe/Berlin")
    for form in ("%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %z"):
        assert len(read(saved(log(stamps.strftime(form))))) == 20


def test_serial_dates_months_and_minutes(saved):
    assert read(saved(log(45352 + np.arange(50) / 48))).sample_time == 1800
    months = pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%d/%m/%Y")
    assert read(saved(log(months))).sample_time == pytest.approx(30.4 * 86400, rel=0.01)
    minutes = pd.date_range("2020-01-01 00:59:55", periods=30, freq="500ms").strftime("%M:%S.%f")
    assert read(saved(log(minutes))).sample_time == 0.5


@pytest.mark.parametrize("empty", [0, 5, 39])
@pytest.mark.parametrize("form", ["%Y%m%d%H%M", "%Y%m%d%H%M%S", "serial"])
def test_numbers_are_still_dates_when_a_cell_is_empty(saved, form, empty):
    stamps = pd.date_range("2024-03-01", periods=40, freq="30min")
    cells = list(45352 + np.arange(40) / 48 if form == "serial" else stamps.strftime(form))
    cells[empty] = ""
    data = read(saved(log(cells, "datetime")))
    assert (data.sample_time, data.time_unit, len(data)) == (1800, "s", 40)


def test_an_ambiguous_date_is_not_guessed(saved):
    path = saved(log([f"{day:02}/03/2024" for day in range(1, 11)]))
    with pytest.raises(DataError, match=r"line 3.*--day-first"):
        read(path)
    assert read(path, day_first=True).sample_time == 86400


@pytest.mark.parametrize("seed", range(5))
def test_jitter_is_accepted_and_skipped_samples_become_gaps(seed):
    random = np.random.default_rng(seed)
    kept = np.r_[True, random.random(998) > 0.05, True]
    time = 0.1 * (np.arange(1000) + random.uniform(-0.2, 0.2, 1000))
    y = noise(1000)
    data = Dataset.from_arrays({"t": time[kept], "y": y[kept]}, targets="y")
    assert data.sample_time == pytest.approx(0.1, rel=1e-3)
    assert_array_equal(data.records[0].present, kept)
    assert_array_equal(data.column("y"), np.where(kept, y, np.nan))


def test_one_late_sample_is_no_gap():
    time = np.arange(50.0)
    time[20] += 0.7
    assert len(timed(time)) == 50


def test_a_counter_shows_gaps_but_is_no_input_unless_asked_for():
    counts = np.delete(np.arange(1, 41), [7, 20])
    data = timed(counts, "sample")
    assert (len(data), data.inputs, data.sample_time) == (40, (), None)
    assert timed(counts, "sample", inputs="sample").inputs == ("sample",)


def test_an_empty_time_cell_loses_no_row():
    time = np.arange(30.0)
    time[[0, 9, 29]] = np.nan
    assert_array_equal(timed(time).records[0].time, np.arange(30))


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (np.r_[0:30, 10:40], r"row 30 .*runs backwards.*Sort"),
        (np.arange(60)[::-1], r"row 1 .*runs backwards"),
        (np.r_[0:30, 29:59], r"row 30 .*repeats.*--resample"),
        (
            np.random.default_rng(0).exponential(size=200).cumsum(),
            r"row \d+ .*irregular.*--resample",
        ),
        (np.random.default_rng(0).uniform(0.5, 1.5, 200).cumsum(), "irregular"),
        (np.r_[0:100, 100:250:2], r"row 101 .*changes its rate"),
        (np.r_[0:100, 100:230:1.3], "changes its rate"),
        (np.r_[0:30, 1e12], r"row 30 .*jumps"),
    ],
)
@pytest.mark.parametrize("name", ["time", "t"])
def test_odd_time_is_refused_with_its_row_and_the_remedy(time, message, name):
    with pytest.raises(DataError, match=message):
        timed(time, name)
    data = timed(time, name, time="none")
    assert (len(data), data.inputs, data.sample_time) == (len(time), (), None)


def test_rows_are_taken_before_time_is_judged():
    assert len(timed(np.r_[0:30, 10:40], rows="30:")) == 30


def test_records_must_share_a_sample_time():
    records = [{"t": step * np.arange(40), "y": noise(40)} for step in (1, 2)]
    with pytest.raises(DataError, match=r"different sample times.*--resample 2"):
        Dataset.from_arrays(records)
    assert [len(r.values) for r in Dataset.from_arrays(records, resample=2).records] == [20, 40]
    assert same_sample_time(1.0, 1.0015)
    assert same_sample_time(None, 3.0)
    assert not same_sample_time(1.0, 1.1)


@pytest.mark.parametrize("step", [0.1, "100ms", 0.025])
@pytest.mark.parametrize("jitter", [0, 0.49])
def test_resampling_keeps_the_slow_and_does_not_fold_the_fast(step, jitter):
    time = 0.002 * (np.arange(10_000) + np.random.default_rng(0).uniform(-jitter, jitter, 10_000))
    slow, fast = np.sin(2 * np.pi * time), np.sin(2 * np.pi * 41 * time)
    arrays = {"time (s)": time, "y": slow + fast, "held": np.full(10_000, 0.3)}
    data = Dataset.from_arrays(arrays, resample=step)
    assert data.sample_time == (0.025 if step == 0.025 else 0.1)
    expected = np.sin(2 * np.pi * data.records[0].time)
    assert_allclose(data.column("y")[10:-10], expected[10:-10], atol=0.01)
    assert (data.column("held") == 0.3).all()


def test_resampling_makes_irregular_time_regular_and_bridges_no_long_gap():
    time = np.random.default_rng(1).uniform(0.3, 1.7, 600).cumsum()
    time = time[(time < 200) | (time > 260)]
    data = Dataset.from_arrays({"t": time, "y": np.sin(time / 20)}, resample="auto")
    new, y = data.records[0].time, data.column("y")
    assert np.isnan(y[(new > 201) & (new < 259)]).all()
    outside = (new < 198) | (new > 262)
    assert_allclose(y[outside], np.sin(new[outside] / 20), atol=0.01)


def test_resampling_invents_no_samples_and_needs_a_time():
    with pytest.raises(DataError, match="cannot add samples"):
        timed(np.arange(50), resample=0.1)
    with pytest.raises(DataError, match="--sample-time"):
        Dataset.from_arrays({"y": noise(50)}, resample=2)
    assert len(Dataset.from_arrays({"y": noise(50)}, sample_time="1s", resample=2)) == 25
