import os
import subprocess

from tests.helpers import COMMAND, EXAMPLE, run_cli, run_python
from tests.video_helpers import write_video

COMMANDS = [
    f"segment {EXAMPLE} --stats a.csv --faces b.csv --coco c.json --save cutout",
    f"segment {EXAMPLE} --part face --save overlay --method slic",
    f"segment {EXAMPLE} --method mean-shift --spatial-bandwidth 8 --decision vote",
    f"segment {EXAMPLE} --method ccd --markov --classifier ycbcr --min-region 0.1",
    f"cluster {EXAMPLE} --method slic --mask astronaut.mask.png --save boundaries",
    f"cluster {EXAMPLE} --n-clusters 256 --save labels",
    f"compare {EXAMPLE}",
    "segment clip.mp4 --largest --stats a.csv --faces b.csv --overwrite",
]


def test_warm_up_tasks_load_every_kernel_that_commands_need(astronaut):
    write_video("clip.mp4", [astronaut] * 3)
    code = f"""
from skinmask.cli.app import app
from skinmask.jit.cache import _KernelCache
from skinmask.precompile import list_warm_up_tasks

for task in list_warm_up_tasks():
    task()
missing, load_overload = [], _KernelCache.load_overload
def record_load(cache, signature, context):
    missing.append(f"{{cache._name}}{{signature}}")
    return load_overload(cache, signature, context)
_KernelCache.load_overload = record_load
for command in {COMMANDS!r}:
    assert not app(command.split(), standalone_mode=False)
assert not missing, missing
"""
    assert "clip.mask.mkv" in run_python(code)


def test_command_prints_the_filled_directory():
    directory = run_cli("compile").stdout.strip()
    assert any("slic" in name for name in os.listdir(directory))  # noqa: PTH208


def test_command_fails_if_the_cache_is_unwritable():
    environment = os.environ | {"NUMBA_CACHE_DIR": str(EXAMPLE / "cache")}
    process = subprocess.run([*COMMAND, "compile"], env=environment, capture_output=True, text=True)
    assert process.returncode == 1
    assert "Not a directory" in process.stderr
