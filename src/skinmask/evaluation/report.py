"""The HTML report of a sweep."""

import io
from collections import defaultdict
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from skinmask.array_types import PixelArray
from skinmask.config.methods import METHODS
from skinmask.config.options import Config
from skinmask.config.segmentation import SegmentationConfig
from skinmask.evaluation.results import Evaluation
from skinmask.evaluation.settings import Setting, format_setting, get_swept_names
from skinmask.optional import require_extra
from skinmask.output.encoding import seal_content, to_data_url, to_jpeg_url
from skinmask.output.provenance import Provenance

_PLOT_TITLES = {
    "f1": "Mean F1 (0 to 1)",
    "milliseconds": "Time per image (ms, one thread)",
    "precision": "Mean precision (0 to 1)",
    "recall": "Mean recall (0 to 1)",
}


def import_report_libraries() -> tuple[Any, Any]:
    """Return the Jinja2 module and Matplotlib's `Figure`."""
    with require_extra("report", "The report"):
        import jinja2
        from matplotlib.figure import Figure
    return jinja2, Figure


def render_report(
    fixed: Setting,
    settings: list[Setting],
    evaluations: list[Evaluation],
    examples: dict[str, dict[int, PixelArray]],
) -> str:
    jinja2, _ = import_report_libraries()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "number": _format_number,
        "setting": format_setting,
        "jpeg": to_jpeg_url,
    }
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    rows = list(zip(settings, evaluations, strict=True))
    html = template.render(
        sweep={
            "fixed": fixed,
            "settings": settings,
            "evaluations": evaluations,
            "examples": examples,
        },
        rows=rows,
        names=get_swept_names(settings),
        best=int(np.nan_to_num([evaluation.f1 for evaluation in evaluations]).argmax()),
        curves={title: _plot_metric(rows, metric, title) for metric, title in _PLOT_TITLES.items()},
        provenance_marker=Provenance().to_marker(),
    )
    return seal_content(html.encode(errors="backslashreplace")).decode()


def _plot_metric(rows: list[tuple[Setting, Evaluation]], metric: str, title: str) -> str:
    """Plot against the option with the most values; the others make lines, and seeds a band."""
    settings = [setting for setting, _ in rows]
    shared_names = [name for name in settings[0] if all(name in setting for setting in settings)]
    value_counts = {
        name: len({str(setting[name]) for setting in settings}) for name in shared_names
    }
    x_name = max(value_counts, key=lambda name: (name != "seed", value_counts[name]))
    lines: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for setting, evaluation in rows:
        line_options = {
            name: value for name, value in setting.items() if name not in (x_name, "seed")
        }
        x = setting[x_name]
        x = x if isinstance(x, Real) and not isinstance(x, bool) else str(x)
        lines[format_setting(line_options)][x].append(getattr(evaluation, metric))

    figure = import_report_libraries()[1](figsize=(4.4, 3.1), layout="constrained")
    axes = figure.subplots()
    for label, points in lines.items():
        is_categorical = any(isinstance(x, str) for x in points)
        keys = list(points) if is_categorical else sorted(points)
        xs = [str(x).replace("$", r"\$") for x in keys] if is_categorical else keys
        ys = np.array([points[key] for key in keys])
        style, label = "o" if is_categorical else "o-", label.replace("$", r"\$")
        (line,) = axes.plot(xs, ys.mean(1), style, label=label)
        if ys.shape[1] > 1:
            axes.fill_between(xs, ys.min(1), ys.max(1), color=line.get_color(), alpha=0.2)
    axes.set(xlabel=_get_axis_label(x_name), ylabel=title)
    axes.grid(alpha=0.3)
    if len(lines) > 1:
        axes.legend(fontsize="small")
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return to_data_url("image/svg+xml", file.getvalue())


def _get_axis_label(name: str) -> str:
    config_classes: list[type[Config]] = [SegmentationConfig, *METHODS.values()]
    for config_class in config_classes:
        if spec := config_class.get_option_specs().get(name):
            unit = spec.unit or ("count" if spec.value_type is int and name != "seed" else "")
            return f"{name} ({unit})" if unit else name
    return name


def _format_number(value: float, digits: int = 3) -> str:
    return "n/a" if np.isnan(value) else f"{value:.{digits}f}"
