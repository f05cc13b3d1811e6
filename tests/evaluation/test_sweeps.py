import itertools
from pathlib import Path
from unittest import mock

import pytest

import skinmask as sm
from skinmask.image import rgb_image
from tests.helpers import read_csv_rows, run_cli


def test_sweep_writes_table_and_self_contained_report(dataset):
    flags = "--method kmeans --classifier kovac --n-clusters 1,2 --seed 0,1 -o report"
    run_cli("sweep", dataset, *flags.split())
    rows = read_csv_rows("report/sweep.csv")
    assert [(row["n_clusters"], row["seed"]) for row in rows] == list(itertools.product("12", "01"))
    assert [float(row["f1"]) for row in rows] == pytest.approx([0, 0, 5 / 6, 5 / 6])
    html = Path("report/report.html").read_text("utf-8")
    assert "&lt;b&gt;.BMP" in html
    assert html.count('src="') == html.count('src="data:') > 4


def test_sweep_decodes_each_image_once(dataset):
    with mock.patch.object(rgb_image, "decode_image", wraps=rgb_image.decode_image) as decode_image:
        result = sm.sweep(dataset, classifier="kovac", method=["kmeans", None])
    assert [evaluation.count for evaluation in result.evaluations] == [3, 3]
    assert decode_image.call_count == 3


def test_each_method_gets_only_its_own_options(dataset):
    flags = "--method kmeans,slic --n-clusters 4,12 --n-segments 10,30 --classifier kovac"
    assert "n_segments" in run_cli("sweep", dataset, *flags.split()).stdout
    rows = [tuple(row.values())[:3] for row in read_csv_rows("report/sweep.csv")]
    assert rows == [
        ("kmeans", "4", ""),
        ("kmeans", "12", ""),
        ("slic", "", "10"),
        ("slic", "", "30"),
    ]


def test_option_of_no_swept_method_is_an_error(dataset):
    with pytest.raises(sm.OptionError, match="n_segments"):
        sm.sweep(dataset, method=["kmeans", "ccd"], n_segments=[10, 30])
