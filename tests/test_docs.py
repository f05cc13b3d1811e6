"""The examples in the README and the docs run as they are written."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import skinmask as sm
from skinmask.config.methods import METHODS
from tests.helpers import ROOT, save_image
from tests.video_helpers import write_video

DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These commands require a browser, a Dask cluster or a trained model.
EXCLUDED_COMMANDS = ("skinmask view", "s3://", "my.onnx")


def find_code_blocks(document, language):
    return re.findall(rf"^```{language}\n(.*?)^```", document.read_text("utf-8"), re.M | re.S)


def find_commands(document):
    lines = (line for block in find_code_blocks(document, "sh") for line in block.splitlines())
    commands = (line for line in lines if line.startswith(("skinmask ", "python examples/")))
    return [line for line in commands if not any(text in line for text in EXCLUDED_COMMANDS)]


def list_anchors(document):
    headings = re.findall(r"^#+ (.*)", document.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture
def example_files(astronaut, monkeypatch):
    image = astronaut[30:222, 130:322]
    for directory in (".", "photos", "dataset/images"):
        save_image(f"{directory}/photo.jpg", image)
    save_image("dataset/masks/photo.png", sm.segment(image).mask * np.uint8(255))
    shutil.copytree("dataset/masks", "other-tool")
    write_video("clip.mp4", [image] * 8)
    shutil.copytree(ROOT / "examples", "examples")
    capture_class = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture_class("clip.mp4"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize(
    "document",
    [path for path in DOCUMENTS if find_code_blocks(path, "python") or find_commands(path)],
    ids=lambda path: path.name,
)
def test_examples_run_without_error(document, example_files):
    exec("".join(find_code_blocks(document, "python")), {})
    for command in find_commands(document):
        process = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert process.returncode == 0, f"{command}\n{process.stderr}"


def test_relative_links_and_their_anchors_resolve():
    for document in [*DOCUMENTS, ROOT / "CHANGELOG.md"]:
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", document.read_text("utf-8"))
        for target, anchor in links:
            path = document.parent / target if target else document
            assert path.exists(), f"{document.name}: {target}"
            assert not anchor or anchor in list_anchors(path), f"{document.name}: {anchor}"


def test_api_reference_matches_the_docstrings_and_has_every_public_name():
    reference = runpy.run_path(str(ROOT / "docs/generate_api.py"))["generate_reference"]()
    assert (ROOT / "docs/api.md").read_text("utf-8") == reference, "run `make docs`"
    assert {name for name in sm.__all__ if f"### {name}" not in reference} == set()


def test_every_argument_of_a_public_function_is_documented():
    for function in filter(inspect.isfunction, (getattr(sm, name) for name in sm.__all__)):
        arguments = re.search(r"Args:\n(.*?)(\n\n|$)", inspect.getdoc(function), re.S)[1]
        names = re.findall(r"^    (\w+):", arguments, re.M)
        assert names == list(inspect.signature(function).parameters), function.__name__


def test_every_method_option_is_documented():
    text = (ROOT / "docs/methods.md").read_text("utf-8")
    names = {name for method_class in METHODS.values() for name in method_class.get_option_specs()}
    assert {name for name in names if f"`{name}" not in text} == set()
