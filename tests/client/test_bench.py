"""vexform bench. Nothing here depends on how fast it runs."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

import pytest

QUICK = ["bench", "--seconds", "0.01", "--backend", "cpu"]
STRIDES = {"xyz": 12, "xyzw": 16, "xyz64": 24, "xyzi": 16, "normals": 24, "colors": 27}


def rows(result, *keys):
    return [tuple(row[key] for key in keys) for row in result["results"]]


def test_every_combination_is_timed_and_its_figures_agree(vexform):
    sweep = ["--backends", "cpu,REFERENCE", "--layouts", ",".join(STRIDES), "--memory", "host,resident"]
    result = vexform.json("bench", *sweep, "--points", "1,2k", "--concurrency", "1,3", "--seconds", "0")
    assert rows(result, "backend", "layout", "memory", "points", "concurrency") == list(
        itertools.product(["cpu", "reference"], STRIDES, ["host", "resident"], [1, 2000], [1, 3])
    )
    for row in result["results"]:
        limit, latency = row["limit"], row["latency_seconds"]
        for figures in (row, limit):
            bytes_per_second = figures["points_per_second"] * STRIDES[row["layout"]]
            assert figures["gigabytes_per_second"] == pytest.approx(bytes_per_second / 1e9)
        assert limit["name"] == "memcpy"
        assert limit["share"] == pytest.approx(row["points_per_second"] / limit["points_per_second"])
        assert 0 < latency["p50"] <= latency["p95"] <= latency["p99"]
        assert row["calls"] == 5 * row["concurrency"]
        # With so few calls, p99 is the slowest.
        assert 0 < row["stage_seconds"]["compute"] <= latency["p99"]


def test_the_limit_suits_the_way_to_the_server(vexform, server):
    def limits(*options):
        result = vexform.json(*QUICK, "--points", "100k", *options)
        return [(memory, limit["name"]) for memory, limit in rows(result, "memory", "limit")]

    assert limits("--server", server, "--memory", "host,resident") == [
        ("host", "TCP socket"),
        ("resident", "memcpy"),
    ]
    with vexform.serving("unix:socket") as address:
        assert limits("--server", address, "--verify") == [("host", "unix socket"), ("shared", "memcpy")]
        assert limits("--server", address, "--no-shared-memory") == [("host", "unix socket")]


def test_the_table_and_the_chart_have_a_row_for_each(vexform):
    with vexform.serving("unix:<a&b>") as address:
        arguments = [
            *QUICK,
            "--points",
            "10,1k",
            "--server",
            address,
            "--memory",
            "shared",
            "--svg",
            "chart.svg",
        ]
        title, header, *table, _ = vexform.run(*arguments).stdout.splitlines()
        assert "exists" in vexform.error(*arguments)
    assert header.split()[-5:] == ["p50", "p95", "p99", "compose", "compute"]
    assert [line.split()[:4] for line in table] == [
        ["cpu", "xyz", "shared", count] for count in ("10", "1000")
    ]
    chart = ElementTree.parse("chart.svg")
    texts = [element.text for element in chart.iterfind(".//{*}text")]
    assert title.endswith("unix:<a&b>")
    assert {title, "cpu, xyz, shared, 1000 points"} <= set(texts)
    assert len(chart.findall(".//{*}circle")) == 2 + 2 * len(table)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--points", "0"], 2, "--points"),
        (["--points", "1e13"], 2, "this machine has"),
        (["--layouts", "rgb"], 2, "xyzw"),
        (["--concurrency", "0"], 2, "--concurrency"),
        (["--seconds", "nan"], 2, "--seconds"),
        (["--memory", "shared"], 1, "unix socket"),
        (["--server", "unix:absent"], 1, "unix:absent"),
    ],
)
def test_what_cannot_be_timed_is_refused(vexform, options, status, words):
    assert words in vexform.error("bench", *options, "--svg", "chart.svg", status=status)
    assert list(Path().iterdir()) == []
