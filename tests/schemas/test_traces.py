"""Traces as people save them. The expected delays are worked out by hand from the files."""

import random
import re

import pytest

import nashwire
from nashwire import InputError
from nashwire.loading import load_game
from nashwire_schemas.scenario import Channel
from nashwire_schemas.traces import read_trace
from support import ROOT
from support import nashwire as command

FILES = ROOT / "tests/data/traces"
CLEAN = [0.02, 0.02, -1, 0.0305]  # at 0.5 s a tick


@pytest.fixture
def read(tmp_path):
    def read(text, dt=0.5, ticks=40, **keys):
        path = FILES / text if text.endswith(".csv") else tmp_path / "trace.csv"
        if not text.endswith(".csv"):
            path.write_text(text, newline="", encoding="utf-8")
        return read_trace(path, Channel(**{f"trace_{key}": value for key, value in keys.items()}), dt, ticks)

    return read


@pytest.mark.parametrize(
    ("file", "keys", "delays"),
    [
        ("right.csv", {}, [0.18, 0.24, -1, 0.2]),
        ("rtt-lost.csv", {"round_trip": "whole"}, [0.18, 0.24, -1, 0.2]),
        ("rtt-lost.csv", {"round_trip": "half"}, [0.09, 0.12, -1, 0.1]),
        ("ns.csv", {}, [0.18, 0.24, -1]),
        ("epoch-ms.csv", {"time_unit": "ms"}, [0.02] * 4 + [0.4] * 4),
        ("bare-ms.csv", {"delay_unit": "MS"}, [0.018, 0.018, 0.022, 0.022, 0.019, 0.019, 0.031, 0.031]),
        ("bare-ms.csv", {"delay_unit": "s", "time": "none"}, [18, 22, 19, 31]),
        ("latency.csv", {}, [0.0194, 0.0194, 0.022, 0.022]),
        ("tshark.csv", {}, [0.0201]),
        ("tshark.csv", {"round_trip": "half"}, [0.01005]),
        ("timeout.csv", {}, [0.02, 0.02, -1, -1, 0.02, 0.02]),
        ("minus1.csv", {}, [0.02, 0.02, -1, -1, 0.02, 0.02]),
        ("decimal-comma.csv", {}, [0.0125, 0.08]),
    ],
)
def test_a_file_gives_its_delays(read, file, keys, delays):
    assert read(file, **keys).delays == delays


@pytest.mark.parametrize(
    "text",
    [
        "time,delay\n0,0.02\n1,\n1.5,0.0305\n",
        "delay_us\tnote\n20000\ta\n#paused\n20000\nnan\n30500\n",
        "\ufeffTime (ms); Delay (ms) ;Lost\r\n\r\n5000;20;no\r\n6000;0;YES\r\n6500;30,5;0\r\n;;\r\n",
        "sep=,\nLatency of the lab's Wi-Fi,\nDate,2025-03-01\nt,latencyMs\n0,20\n1,*\n1.5,30.5\n",
        "# time delay_ms\n0.000e+00  2.000e+01\n1.000e+00 -1.000e+00\n1.500e+00  3.050e+01\n",
        "time,delay\ns,ms\n0,20\n1,N/A\n1.5,30.5\n",
        "elapsed,one-way delay\n0,20 ms\n1,Request timed out\n1.5,30500 µs\n",
        "delay_ms\n20\n20,0\nlost\n30,5\n",
        ",ts,owd [ms],jitter_ms,status\n0,1700000000.1,20,3,OK\n1,1700000001.1,0,3,Timeout\n2,1700000001.6,30.5,3,OK\n",
        "time_ns,delay_ms,received\n1700000000000000001,20,1\n1700000001000000001,0,0\n1700000001500000001,30.5,1\n",
        "when,delay_ms\n2025-03-01T10:00:00Z,20\n2025-03-01 11:00:01+01:00,\n2025/03/01 10:00:01.5,30.5\n",
        "Date,Time,Delay (ms)\n1/2/25,11:59:59 PM,20\n2/2/25,12:00:00 AM,\n2/2/25,12:00:00.5 AM,30.5\n",
        "time,delay_ms,rtt_ms\n0,20,41\ntime,delay_ms,rtt_ms\n1,,\n1.5,30.5,60\n",
        "time,delay_ms,status\n0,20,Success\n1,0,TimedOut\n1.5,30.5,Success\n",
        "time,delay_ms,result\n0,20,ok\n1,0,timeout\n1.5,30.5,ok\n",
        "time,delay_ms,received\n0,20,T\n\n1,0,F\n,,\n1.5,30.5,T\n",
        "time,delay_ms,not_received\n0,20,0\n1,0,1\n1.5,30.5,0\n",
        "time,delay_ms,noLoss\n0,20,1\n1,0,0\n1.5,30.5,1\n",
        "time_received_s,delay_ms,loss_pct\n0,20,0\n1,,100\n1.5,30.5,0\n",
        "time,delay_ms\n0,20\n0,20\n1,20\n1,\n1.5,30.5\n",
        'delay_ms\r\n\r\n20\r\n20\r\n""\r\n30.5\r\n\r\n# end\r\n',
        'time,delay_us\n0,"20,000.0"\n1,\n1.5,"30,500"\n',
        "time,delay_ms,pinglost\n0,20,0\n1,0,1\n1.5,30.5,0\n",
        "hhmmss,delay_ms\n95959,20\n100000,\n100000.5,30.5\n",
        "time_hhmmss;delay_ms\n235959;20\n000000;\n000000,5;30,5\n",
        "time,delay_ms\n100010,20\n100011,\n100011.5,30.5\n",
        "time,delay_ms\n100099,20\n100100,\n100100.5,30.5\n",
        "time,delay_ms\n0,20.000\n1,\n1.5,30.500\n",
        "time;delay_ms\n0,000;20,000\n1,000;\n1,500;30,500\n",
        "time_ms\tdelay_ms\n0.000\t20.000\n1000.000\t\n1500.000\t30.500\n",
        "delay_ms\n20.000\n20.000\n-1\n30.500\n",
    ],
)
def test_other_spellings_read_as_the_clean_file(read, text):
    assert read(text).delays == CLEAN


def test_keys_pick_columns_whose_headings_are_unknown(read):
    text, keys = "at,Transit (ms),gone\n0,20,0\n1,5,1\n1.5,30.5,0\n", {"delay": "transit", "time": "AT", "lost": "gone"}
    assert read(text, time_unit="s", **keys).delays == CLEAN
    assert read("lost,rssi\n0,-60\n1,-80\n", delay="none").delays == read("seq,lost\n1,0\n2,1\n").delays == [0, -1]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("rtt-lost.csv", {}, "'rtt_ms' is a round trip.*channel.trace_round_trip"),
        ("epoch-ms.csv", {}, 'milliseconds since 1970.*channel.trace_time_unit to "ms"'),
        ("bare-ms.csv", {}, "milliseconds.*channel.trace_delay_unit"),
        ("latency\n0.4\n", {}, "milliseconds or in seconds.*channel.trace_delay_unit"),
        ("time,delay_ms\n0,1\n100,2\n200,3\n", {}, "steps of 100 could be milliseconds"),
        ("time,delay_ms\n" + "".join(f"{10 * row},1\n" for row in range(50)), {}, "steps of 10 could be milliseconds"),
        ("time,delay_ms\n45717.41666,1\n45717.41668,2\n", {}, "spreadsheet"),
        ("A title\nat,transit\n0,20\n", {}, "The headings are 'at', 'transit'. Pick one with channel.trace_delay"),
        ("time,transit_ms,lost\n0,20,0\n", {}, "no heading names a delay"),
        ("seq,time_ms,lost\n1,20.1,0\n2,20.4,0\n3,23.0,1\n", {}, "no heading names a delay"),
        ("start_ms,delay_ms\n0,9\n50,8\n90,9\n", {}, "'start_ms' may hold one.*channel.trace_time"),
        ("Zeit;delay_ms\n0;9\n1;8\n", {}, "'Zeit' may hold one"),
        ("up_delay_ms,down_delay_ms\n1,2\n", {}, "'up_delay_ms', 'down_delay_ms'. Pick one with channel.trace_delay"),
        ("right.csv", {"delay": "late"}, "no column is called 'late'. The headings are 'time_s', 'seq'"),
        ("right.csv", {"delay_unit": "s"}, "is s, but 'delay_ms' is in ms"),
        ("latency.csv", {"time_unit": "s"}, "trace_time_unit has no effect"),
        ("0,20\n1,22\n", {}, "no row names the columns"),
        ("delay\n", {}, "no row below"),
        ("time,delay\n#N/A,1\n", {}, "line 2: the time is '#n/a'"),
        ("time,delay\n1,0\n0,0\n", {}, "line 3: the time goes back"),
        ("time,delay\n1,0\n1,0.1\n", {}, "all rows have the same time"),
        ("time,delay_ms\n0,12,5\n", {}, "line 2 has more cells"),
        ('delay_ms,note\n"1,234",a\n', {}, "line 2: the delay is '1,234'"),
        ("delay_ms\n-0.3\n", {}, "line 2: the delay is '-0.3'"),
        ("delay_ms,loss\n20,0.05\n", {}, "line 2: the loss is '0.05'.*rate of loss"),
        ("t,delay_ms\n01/02/2025 10:00:00,1\n02/02/2025 10:00:01,1\n", {}, "line 3.*either order"),
        ("Time (minutes),delay_ms\n0,1\n0.5,2\n", {}, 'no certain unit.*channel.trace_time_unit.*"min"'),
        ("time_min,delay_ms\n0,1\n1,2\n", {}, "no certain unit.*channel.trace_time_unit"),
        ("time [h],delay_ms\n0,1\n1,2\n", {}, "no certain unit.*channel.trace_time_unit"),
        ("time (ticks),delay_ms\n0,1\n1,2\n", {}, "no certain unit.*channel.trace_time_unit"),
        ("latency_ms_us_east\n20\n", {}, "no certain unit.*channel.trace_delay_unit"),
        ("latency_us_east\n20\n", {}, "no certain unit.*channel.trace_delay_unit"),
        ("delay_ms_us\n0.2\n", {}, "no certain unit.*channel.trace_delay_unit"),
        ("delay (10 ms)\n2\n", {}, "no certain unit.*channel.trace_delay_unit"),
        ("delay_ms,status\n20,Success\n0,TtlExpired\n", {}, "line 3: the loss is 'ttlexpired'.*channel.trace_lost"),
        ("delay_ms,dropped\n20,\n20,x\n", {}, "line 3: the loss is 'x'.*channel.trace_lost"),
        ("delay_ms,lost_packets\n20,0\n20,2\n", {}, "line 3: the loss is '2'.*channel.trace_lost"),
        ("delay_ms,loss_free\n20,1\n20,0\n", {}, "If 1 there means lost.*channel.trace_lost"),
        ("delay_ms,timeout\n20,1\n20,1\n", {}, "every message would be lost.*channel.trace_lost"),
        ("timestamp,delay_ms\n7,\n7,20\n8,\n8,20\n", {}, "lines 2 to 3 have the same time.*channel.trace_time"),
        ("timestamp,delay_ms\n7,20\n8,\n8,20\n", {}, "lines 3 to 4 have the same time"),
        ("delay_ms\n20\n\n20\n", {}, "line 3 is blank.*could be a lost message"),
        ("x" * 200_000, {}, "longer than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubt_or_a_mistake_is_named(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


@pytest.mark.parametrize(("heading", "lost", "arrived"), [("is_lost", 1, 0), ("received", 0, 1)])
def test_a_trace_may_begin_with_a_long_outage(read, heading, lost, arrived):
    text = f"delay_ms,{heading}\n" + f"0,{lost}\n" * 250 + f"20,{arrived}\n" * 750
    assert read(text, ticks=1000).delays == [-1] * 250 + [0.02] * 750


@pytest.mark.parametrize(
    ("text", "keys", "delays"),
    [
        ("Time (minutes),delay_ms\n0,20\n0.025,\n", {"time_unit": "min"}, [0.02] * 3 + [-1] * 3),
        ("time [h],delay_ms\n0,20\n0.0025,\n", {"time_unit": "h"}, [0.02] * 18 + [-1] * 18),
        ("time_ms,lost\n1000,0\n1500,1\n", {}, [0.0, -1]),
        ("time_ms,lost\n600,0\n1100,1\n", {}, [0.0, -1]),
        ("latency_ms_us_east\n20\n", {"delay_unit": "ms"}, [0.02]),
        ("delay_ms,uplink_lost\n20,0\n20,1\n", {"lost": "uplink_lost"}, [0.02, -1]),
        ("delay_ms,timeout\n20,1\n", {"lost": "none"}, [0.02]),
        ("timestamp,delay_ms\n7,\n7,20\n8,\n8,20\n", {"time": "none"}, [-1, 0.02, -1, 0.02]),
    ],
)
def test_the_key_that_a_refusal_names_settles_it(read, text, keys, delays):
    assert read(text, **keys).delays == delays


PINGS = "0,,\n0.02,20,\n0.5,,\n0.52,20,\n1.02,,1\n1.5,,\n1.52,30.5,\n"  # the third request has no reply
LOSSES = "no heading names a delay.*channel.trace_delay"
THOUSANDS = "could have decimals or thousands.*channel.trace_decimal"


@pytest.mark.parametrize(
    ("text", "message", "keys", "delays"),
    [
        ('resp,lost\n"20,000",0\n,1\n', LOSSES, {"delay": "resp", "delay_unit": "us", "decimal": "point"}, [0.02, -1]),
        ("resp,lost\n<1ms,0\n,1\n", LOSSES, {"delay": "none"}, [0, -1]),
        ("ping_count,lost\n20,0\n12,1\n", LOSSES, {"delay": "none"}, [0, -1]),
        ("seq,time_ms,lost\n1,20,0\n2,,1\n", LOSSES, {"delay": "time"}, [0.02, -1]),
        ("time_s,lost\n20,0\n45,0\n19,0\n", LOSSES, {"delay": "time"}, [20, 45, 19]),
        ("resp_time_ms,lost\n20,0\n21,1\n", "is a round trip", {"round_trip": "half"}, [0.01, -1]),
        (
            "seq,delay_ms,resp\n1,0,1\n2,20,0\n",
            "marks the delays of 0.*channel.trace_lost",
            {"lost": "resp"},
            [-1, 0.02],
        ),
        *(
            (f"frame.time_relative,icmp.resptime,icmp.no_resp\n{PINGS}", "every request.*trace_lost", keys, delays)
            for keys, delays in [({"lost": "icmp.no_resp"}, CLEAN), ({"lost": "none"}, [0.02] * 3 + [0.0305] * 2)]
        ),
        ("frame.number,icmp.resptime\n1,20\n2,\n", "every request", {"lost": "icmp.resptime"}, [0.02, -1]),
        ("No.,Protocol,Delay (ms)\n1,ICMP,\n2,ICMP,20\n", "every request", {"lost": "none"}, [0.02]),
        (
            "time,delay_ms\n100058.5,20\n100059,20\n100059.5,\n100100,30.5\n",
            "line 5.*hhmmss",
            {"time_unit": "hhmmss"},
            CLEAN,
        ),
        ("time;delay_us\n0;20.000\n1;\n1,5;30.500\n", THOUSANDS, {"decimal": "comma"}, CLEAN),
        ("time;delay_us\n0;20,000\n1;\n1.5;30,500\n", THOUSANDS, {"decimal": "point"}, CLEAN),
        ("seq;delay_us\n0;20,000\n1;21,500\n", THOUSANDS, {"decimal": "comma"}, [20e-6, 21.5e-6]),
        ("seq,delay_us\n0,20.000\n1,21.000\n", THOUSANDS, {"decimal": "comma"}, [0.02, 0.021]),
        ("time_ms;delay_ms\n0;20\n1.000;\n1.500;30\n", THOUSANDS, {"decimal": "comma"}, [0.02, 0.02, -1, 0.03]),
        ("delay_ms\n850\n1.200\n900\n", THOUSANDS, {"decimal": "comma"}, [0.85, 1.2, 0.9]),
        ("seq;delay_ms\n" + "1;9\n" * 200 + "2;1.200\n", THOUSANDS, {"decimal": "comma"}, [0.009] * 200 + [1.2]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_with_two_readings_is_refused_until_a_key_picks_one(read, text, message, keys, delays):
    with pytest.raises(InputError, match=message):
        read(text, ticks=300)
    assert read(text, ticks=300, **keys).delays == delays


@pytest.mark.parametrize(
    ("text", "delays"),
    [
        ("time,delay_ms\n0,20.000\n1,21.512\n", [0.02, 0.02, 0.021512, 0.021512]),
        ("seq;delay_ms\n0;20,000\n1;21,512\n", [0.02, 0.021512]),
        ("delay_ms\n20\n21.512\n23\n", [0.02, 0.021512, 0.023]),
        ("seq,delay_us\n0,120.250\n1,121.512\n", [120.25e-6, 121.512e-6]),
        ("host;delay_ms\n10.0.0.1;20,000\n", [0.02]),
        ("seq,host,lost\n1,10.0.0.1,0\n2,node-7,1\n", [0, -1]),
    ],
)
def test_ordinary_numbers_raise_no_doubt(read, text, delays):
    assert read(text).delays == delays


def test_a_capture_without_replies_is_no_trace(read):
    with pytest.raises(InputError, match="no row has a delay"):
        read("frame.number,icmp.resptime\n1,\n2,\n", lost="none")


def test_the_delays_do_not_depend_on_units_origin_or_the_order_of_columns(read):
    rng = random.Random(1)
    for _ in range(30):
        rows = [(rng.randint(1, 4), rng.choice([None, rng.randint(0, 900)])) for _ in range(rng.randint(2, 9))]
        rows[-1] = rows[-2][0], rows[-1][1]  # the last row holds for as long as the one before
        (time_unit, per_tick), (unit, per_ms) = rng.choices([("ms", 1), ("us", 1000), ("ns", 10**6)], k=2)
        tick, lines = rng.choice([0, 170_000_000_000]), [[f"Time ({time_unit})", f"latency_{unit}", "host"]]
        for ticks, delay in rows:
            lines.append([str(tick * 10 * per_tick), "timeout" if delay is None else str(delay * per_ms), "a"])
            tick += ticks
        order, delimiter = rng.sample(range(3), 3), rng.choice(",;\t")
        text = "".join(delimiter.join(line[index] for index in order) + "\n" for line in lines)
        expected = [-1 if delay is None else delay / 1000 for ticks, delay in rows for _ in range(ticks)]
        assert read(text, dt=0.01).delays == expected, text


def test_a_run_says_and_stores_what_it_read():
    keys = {"channel.trace": str(FILES / "rtt-lost.csv"), "channel.trace_round_trip": "half", "duration": 0.6}
    result = nashwire.run("pursuit", mode="local", set=keys)
    said = {"file": "rtt-lost.csv", "unused": ["seq"], "rows": 2, "span": 0.6, "median_delay": 0.09, "loss": 0}
    assert result["trace"].items() >= said.items()
    stored = nashwire.load(result["run_id"])
    assert "'rtt_ms' in ms, a round trip" in stored.info.conclusion[-1]
    assert "2 rows over 0.6 s; median delay 90 ms; 0% lost. Not used: seq." in stored.info.conclusion[-1]
    again = load_game(stored.scenario).scenario.channel
    assert (again.trace, again.trace_read.model_dump()) == ([0.09] * 50 + [0.12] * 10, result["trace"])
    assert load_game(stored.scenario, {"channel.trace": [0.1]}).scenario.channel.trace_read is None


def test_a_key_for_a_file_is_refused_without_one():
    with pytest.raises(InputError, match="trace_delay_unit says how to read a trace's file"):
        load_game("pursuit", {"channel.trace": [20], "channel.trace_delay_unit": "ms"})


@pytest.mark.slow
def test_a_sweep_over_how_a_trace_is_read_says_each_reading(tmp_path):
    options = [f"--set=channel.trace={FILES / 'rtt-lost.csv'}", "--set=duration=0.4", "--seeds=1", "--workers=1"]
    done = command(
        "sweep", "pursuit", *options, "--vary=channel.trace_round_trip=half,whole", "--out", tmp_path / "out"
    )
    assert re.findall(r"median delay (\d+) ms", done.stderr) == ["90", "180"]
