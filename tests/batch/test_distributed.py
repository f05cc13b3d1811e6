"""Jobs on real Dask clusters, all on loopback."""

import os
import socket
import subprocess
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import skinmask as sm
from tests.helpers import (
    COMMAND,
    RULE_FLAGS,
    RULE_OPTIONS,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    read_csv_rows,
    read_files,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
    wait_until,
)
from tests.model_helpers import write_linear_model

CLUSTER_OPTIONS = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
    "threads_per_worker": 1,
}
SHORT_CONNECT_TIMEOUT = {"distributed.comm.timeouts.connect": "2s"}


@pytest.fixture(scope="module")
def cluster(s3):
    """Two worker processes that restart. The first death of a worker raises `KilledWorker`."""
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=2, **CLUSTER_OPTIONS) as cluster,
    ):
        yield cluster


@pytest.fixture
def local_masks(astronaut):
    for index in range(40):
        save_image(f"in/{index % 3}/[{index}].png", astronaut[index : 200 + index, 130:330])
    assert {outcome.status for outcome in sm.segment_files("in", "local", stats=True)} == {"done"}
    return read_files("local")


def test_job_from_bucket_to_bucket_matches_local_job(cluster, s3, bucket_url, local_masks):
    for name, content in read_files("in").items():
        s3.pipe_file(f"{bucket_url}/in/{name}", content)
    arguments = [*COMMAND, "segment", f"{bucket_url}/in", "-o", f"{bucket_url}/out"]
    arguments += ["--scheduler", cluster.scheduler_address, "--stats", "stats.csv"]
    for status in ("done", "current"):
        subprocess.run(arguments, check=True, timeout=300)
        assert [row["status"] for row in read_csv_rows("stats.csv")] == [status] * 40
    for name in local_masks:
        actual = sm.read_image(s3.cat_file(f"{bucket_url}/out/{name}"))
        assert np.array_equal(actual, sm.read_image(local_masks[name]))


def test_tables_match_those_of_a_local_job(cluster, astronaut):
    save_image("a.png", astronaut)
    tables = []
    for flags in ([], ["--scheduler", cluster.scheduler_address]):
        run_cli(
            "segment", "a.png", "--save", "none", "--faces", "f.csv", "--coco", "c.json", *flags
        )
        tables.append((read_csv_rows("f.csv"), Path("c.json").read_text()))
    assert tables[0] == tables[1]
    assert len(tables[0][0]) == 1


@pytest.mark.parametrize("classifier_type", [str, Path, sm.Network])
def test_relative_model_path_is_resolved_for_workers(cluster, classifier_type):
    save_two_color_images("a.png")
    classifier = classifier_type(write_linear_model("model.onnx"))
    options = {"classifier": classifier, "scheduler": cluster.scheduler_address}
    (outcome,) = sm.segment_files("a.png", "out", **options)
    assert (outcome.source, outcome.status, outcome.message) == ("a.png", "done", "")
    assert np.array_equal(load_image("out/a.mask.png"), make_column_mask())


def test_scheduler_cannot_be_combined_with_pipe(cluster):
    stderr = run_segment("-", "--scheduler", cluster.scheduler_address, exit_code=2)
    assert "--scheduler cannot be combined with standard input" in stderr


def test_killed_worker_loses_no_result(cluster, local_masks):
    statuses = []
    for outcome in sm.segment_files("in", "out", stats=True, scheduler=cluster.scheduler_address):
        statuses.append(outcome.status)
        if len(statuses) == 5:
            psutil.Process(cluster.workers[0].pid).kill()
    assert len(statuses) == 40
    assert set(statuses) <= {"done", "current"}
    assert local_masks.items() <= read_files("out").items()


def test_only_image_that_kills_workers_fails(cluster):
    def classify(rgb):
        if len(rgb) == 9:
            os._exit(1)
        return rgb[..., 0] > 100

    names = [f"in/{index:02}.png" for index in range(40)]
    save_two_color_images(*names)
    fatal_name = names.pop(30)  # Late enough to be in a chunk of several tasks.
    save_image(fatal_name, make_two_color_image(height=9))
    options = {"method": None, "classifier": classify, "scheduler": cluster.scheduler_address}
    outcomes = list(sm.segment_files("in", "out", **options))
    failures = [
        (outcome.source, outcome.message) for outcome in outcomes if outcome.status == "failed"
    ]
    assert failures == [(fatal_name, "every worker that processed it died")]
    assert len(outcomes) == 40
    assert list_files("out") == [f"{Path(name).stem}.mask.png" for name in names]


def test_lost_scheduler_is_reported_for_each_input_and_in_table():
    names = [f"in/{index}.png" for index in range(5)]
    save_two_color_images(*names)
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
    with LocalCluster(n_workers=0, processes=False, **CLUSTER_OPTIONS) as cluster:
        address = cluster.scheduler_address
        arguments = [*COMMAND, "segment", "in", "--stats", "stats.csv", "--scheduler", address]
        process = subprocess.Popen(
            [*arguments, *RULE_FLAGS], env=environment, stderr=subprocess.PIPE, text=True
        )
        wait_until(lambda: cluster.scheduler.tasks or process.poll() is not None)
    assert process.communicate(timeout=120)[1].splitlines() == [
        *(f"skinmask: {name}: lost the scheduler {address}" for name in names),
        "skinmask: 0 done, 5 failed",
    ]
    assert process.returncode == 1
    rows = read_csv_rows("stats.csv")
    assert [(row["path"], row["status"]) for row in rows] == [(name, "failed") for name in names]


def test_scheduler_lost_during_job_gives_one_outcome_per_input():
    names = [f"in/{index:02}.png" for index in range(40)]
    save_two_color_images(*names)
    with dask.config.set(SHORT_CONNECT_TIMEOUT):
        with LocalCluster(n_workers=1, processes=False, **CLUSTER_OPTIONS) as cluster:
            address = cluster.scheduler_address
            iterator = sm.segment_files("in", "out", scheduler=address, **RULE_OPTIONS)
            outcomes = [next(iterator)]
        outcomes += iterator
    assert sorted(outcome.source for outcome in outcomes) == names
    assert {(outcome.status, outcome.message) for outcome in outcomes} == {
        ("done", ""),
        ("failed", f"lost the scheduler {address}"),
    }


def test_unreachable_scheduler_is_reported_in_one_line():
    save_two_color_images("a.png")
    with socket.socket() as unused_socket, dask.config.set(SHORT_CONNECT_TIMEOUT):
        unused_socket.bind(("127.0.0.1", 0))  # Reserves a port that rejects connections.
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        (line,) = run_segment("a.png", "--scheduler", address, exit_code=1).splitlines()
    assert address in line
    assert list_files(".") == ["a.png"]
