"""SIGINT and SIGTERM during each command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import COMMAND, EXAMPLE, list_files, read_files, run_python, save_image
from tests.video_helpers import write_video

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")

SLOW_FLAGS = "--method mean-shift --exact --bandwidth 0.3 --kernel gaussian"
COMMAND_LINES = (
    f"segment set/images/0.png {SLOW_FLAGS}",
    f"segment set/images -o masks --stats images.csv {SLOW_FLAGS}",
    f"segment video.mkv --stats frames.csv {SLOW_FLAGS}",
    f"cluster set/images/0.png {SLOW_FLAGS}",
    f"evaluate set --csv scores.csv {SLOW_FLAGS}",
    f"sweep set --threshold 0.4,0.6 {SLOW_FLAGS.replace('--exact', '--exact true')}",
    "compare - -o sheet.png",  # Blocks on standard input.
    "view --no-browser",
)


def reset_sigint_handler():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background test run ignores SIGINT.


def test_sigint_exits_130_and_leaves_no_file(astronaut):
    for index in range(3):
        save_image(f"set/images/{index}.png", astronaut)
        save_image(f"set/masks/{index}.png", (astronaut[..., 0] > 200) * np.uint8(255))
    write_video("video.mkv", [astronaut] * 3)
    expected_files = list_files(".")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:
        processes = {}
        for line in COMMAND_LINES:
            arguments = [*COMMAND, *line.split()]
            process = subprocess.Popen(
                arguments, text=True, preexec_fn=reset_sigint_handler, **pipes
            )
            processes[line] = stack.enter_context(process)
            stack.callback(process.kill)
        processes[COMMAND_LINES[-1]].stdout.readline()  # The viewer, started last, is listening.
        time.sleep(10)
        for process in processes.values():
            process.send_signal(signal.SIGINT)
        for line, process in processes.items():
            exit_code, stderr = process.wait(30), process.stderr.read()
            assert exit_code == 130, f"{line}\n{stderr}"
            assert "Traceback" not in stderr, line
    assert list_files(".") == expected_files


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(
    "statement",
    [
        "ctypes.CFUNCTYPE(None)(send_signal)(); [time.sleep(0.01) for _ in range(1000)]",
        "ctypes.CFUNCTYPE(None)(send_signal)(); raise RuntimeError",
        "ctypes.pythonapi.Py_IncRef(Argument())",  # ctypes wraps it in an ArgumentError.
        "with contextlib.suppress(BaseException): send_signal()",
    ],
)
def test_swallowed_or_wrapped_signal_exits_130(statement, signal_name):
    code = f"""
import contextlib, ctypes, os, signal, time
from skinmask.cli.console import handle_errors

def send_signal(*_):
    signal.raise_signal(signal.{signal_name})

class Argument:
    _as_parameter_ = property(send_signal)

def run_command():
    {statement}

signal.signal(signal.SIGINT, signal.default_int_handler)
original_exit, os._exit = os._exit, lambda code: (print(code, flush=True), original_exit(0))
handle_errors(run_command)()
"""
    assert run_python(code) == "130"


def run_with_interrupted_import(module, handler_statement, line):
    """Run a command in which the import of `module` receives and catches SIGINT."""
    code = f"""
import signal, sys
from skinmask.__main__ import main

class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            sys.meta_path.remove(self)
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {handler_statement}

sys.meta_path.insert(0, Finder())
main()
"""
    arguments = [sys.executable, "-c", code, *line.split(), EXAMPLE]
    return subprocess.run(
        arguments, capture_output=True, text=True, preexec_fn=reset_sigint_handler
    )


@pytest.mark.parametrize("handler_statement", ["raise ImportError('not initialized')", "pass"])
def test_swallowed_sigint_exits_130_and_preserves_output(handler_statement):
    Path("stats.csv").write_text("earlier")
    line = "segment --stats stats.csv --overwrite"
    process = run_with_interrupted_import("onnxruntime", handler_statement, line)
    assert process.returncode == 130
    assert EXAMPLE.name not in process.stderr
    assert read_files(".") == {"stats.csv": b"earlier"}


def test_sigint_during_startup_prints_no_traceback():
    process = run_with_interrupted_import("typer", "raise", "segment")
    assert (process.returncode, process.stderr) == (-signal.SIGINT, "")
