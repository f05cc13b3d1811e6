import re

from skinmask.cli.app import app
from tests.helpers import run_cli, run_python


def test_help_imports_neither_numba_nor_onnx_runtime():
    code = """
import sys
from skinmask.cli.app import app
app(["segment", "--help"], standalone_mode=False)
print(sorted({"numba", "onnxruntime"} & sys.modules.keys()))
"""
    assert run_python(code).endswith("[]")


def test_each_command_summary_is_one_complete_line(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    panel = run_cli("--help").stdout.partition("Commands")[2]
    summaries = re.findall(r"^│ (.*?) *│$", panel, re.M)
    assert len(summaries) == len(app.registered_commands)
    assert all(re.search(r"\w\.$", summary) for summary in summaries)


def test_segment_help_has_a_panel_per_method_and_ends_with_examples():
    text = run_cli("segment", "--help").stdout
    for name, flag in (("kmeans", "--n-clusters"), ("slic", "--n-segments"), ("ccd", "--bins")):
        assert flag in text.partition(f"With --method {name}")[2].partition("╰")[0]
    assert text.strip().splitlines()[-1].strip().startswith("skinmask segment ")
