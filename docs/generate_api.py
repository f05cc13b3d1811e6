"""Print docs/api.md from the docstrings: `make docs`."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import skinmask as sm
from skinmask.batch.outcome import Stats
from skinmask.clustering.ccd.algorithm import CCDSteps
from skinmask.evaluation.results import Row

INTRODUCTION = """# Python reference

<!-- Generated from the docstrings by `make docs`. -->

Every public name, after `import skinmask as sm`. Shapes are (height, width), and boxes are
(top, left, bottom, right). [Formats](formats.md#images) lists the accepted files and arrays.
"""
SECTIONS = {
    "Skin": [sm.segment, sm.Segmentation, sm.Region, sm.compare],
    "Classifiers": [sm.Network, sm.ColorClassifier, sm.PictureClassifier],
    "Clustering": [sm.cluster, sm.apply_palette, sm.Clustering, sm.inspect_ccd, CCDSteps],
    "Methods": [sm.KMeans, sm.MeanShift, sm.SLIC, sm.CCD],
    "Measures": [
        function
        for name, function in vars(sm.measures).items()
        if getattr(function, "__module__", "") == sm.measures.__name__ and name[0] != "_"
    ],
    "Files and video": [
        sm.read_image,
        sm.segment_files,
        sm.Outcome,
        Stats,
        sm.segment_video,
        sm.Frame,
    ],
    "Evaluation": [
        sm.score,
        sm.Score,
        sm.evaluate,
        sm.Dataset,
        sm.Evaluation,
        Row,
        sm.sweep,
        sm.Sweep,
    ],
    "Threads and errors": [sm.set_threads, sm.OptionError, sm.ReadError, sm.MissingExtraError],
}
CONSTRUCTED_BY_USERS = (sm.Network, sm.Dataset, *SECTIONS["Methods"])
# These members connect the modules of the package, and may change in any version.
INTERNAL_MEMBERS = {
    *("compute_score_maps", "count_channels", "create_faces", "face_instances", "from_record"),
    *("get_labels_at", "list_categorized_regions", "list_samples", "mask_format", "materialize"),
    *("render_output", "tabulate"),
}


def format_signature(function: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def format_docstring(target: Any) -> str:
    """Convert a Google-style docstring to Markdown."""
    text = re.sub(r"\n {8}", " ", inspect.getdoc(target) or "")
    text = re.sub(r"^ {4}(\w+): ", r"- `\1`: ", text, flags=re.M)
    text = re.sub(r"^(Returns|Yields):\n {4}", r"\1: ", text, flags=re.M)
    text = re.sub(r"^Args:", "Arguments:", text, flags=re.M)
    return re.sub(r"^(\w+:)\n", r"\1\n\n", text, flags=re.M).replace("\n    ", " ")


def generate_blocks(target: Any) -> Iterator[str]:
    name = f"{'measures.' if target in SECTIONS['Measures'] else ''}{target.__name__}"
    yield f"### {name}"
    if not inspect.isclass(target) or target in CONSTRUCTED_BY_USERS:
        yield f"`sm.{name}{format_signature(target)}`"
    yield format_docstring(target)
    properties, methods = [], []
    for member_name, member in vars(target).items() if inspect.isclass(target) else ():
        if member_name[0] == "_" or member_name in INTERNAL_MEMBERS:
            continue
        if isinstance(member, property | cached_property):
            summary = " ".join(format_docstring(member).replace("\n- ", "").split())
            properties.append(f"- `{member_name}`: {summary}")
        elif inspect.isroutine(method := getattr(target, member_name)):
            signature = f"`{name}.{member_name}{format_signature(method)}`"
            methods += [f"#### {name}.{member_name}", signature, format_docstring(method)]
    if properties:
        yield from ("Properties:", "\n".join(properties))
    yield from methods


def generate_reference() -> str:
    blocks = [INTRODUCTION.rstrip()]
    for title, targets in SECTIONS.items():
        blocks += [f"## {title}", *(block for each in targets for block in generate_blocks(each))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    print(generate_reference(), end="")
