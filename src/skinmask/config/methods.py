"""The clustering methods and their options. `clustering.dispatch` runs them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skinmask.array_types import FloatArray
from skinmask.config.enums import ChromaSpace, ColorSpace, KernelProfile
from skinmask.config.options import Config, option
from skinmask.errors import OptionError

MAX_COLORS = 4096


def validate_palette(colors: Any, name: str) -> FloatArray:
    """Return `colors` as (K, 3) float64, or raise an `OptionError` for the option `name`."""
    with suppress(TypeError, ValueError):
        array = np.array(colors, float)
        has_valid_shape = array.shape[1:] == (3,) and 1 <= len(array) <= MAX_COLORS
        if has_valid_shape and 0 <= array.min() <= array.max() <= 255:
            return array
    raise OptionError(f"must be K x 3 RGB colors in 0..255, with K from 1 to {MAX_COLORS}", name)


def _declare_seed(default: int | None, **requires: tuple[Any, ...]) -> Any:
    return option(
        default,
        "Random seed.",
        value_type=int,
        max_value=2**32 - 1,
        slider_range=(0, 50),
        requires=requires,
    )


def _declare_max_iterations(default: int) -> int:
    return option(
        default,
        "Iteration limit.",
        min_value=1,
        max_value=10_000,
        slider_range=(1, 100),
        requires={"exact": (False,)},
    )


class PrecomputedClustering:
    """Base of `Clustering`, by which a configuration accepts one instead of a method."""


@dataclass(frozen=True, kw_only=True)
class Method(Config):
    """Base of the clustering methods."""

    name: ClassVar[str]

    exact: bool = option(False, "Disable approximations: use every pixel and run to convergence.")


@dataclass(frozen=True, kw_only=True)
class Auto(Method):
    """K-means with settings that suit the `blend` decision."""

    name = "auto"


@dataclass(frozen=True, kw_only=True)
class KMeans(Method):
    """Cluster pixels into a fixed number of colors by Lloyd's algorithm.

    Centers are fitted to a sample of the pixels; then every pixel is assigned to the nearest.
    See Lloyd, "Least squares quantization in PCM" (1982), and Arthur and Vassilvitskii,
    "k-means++: the advantages of careful seeding" (2007).

    Attributes:
        exact: Fit to every pixel and run to convergence.
        n_clusters: The number of clusters, K. An image with fewer colors gives fewer clusters.
        color_space: "rgb", "ycbcr" or "lab"; black to white is 255 in each.
        lightness_weight: Factor on Y or L. A lower value makes shading matter less.
        spatial_weight: Weight of pixel position. At 1, the longer image side counts as 255.
        init: "k-means++"; "random" for uniform points in the color space; or (K, 3) RGB colors in
            0..255, which set `n_clusters` and disable `refit`.
        seed: Seed of the sample and the initial centers.
        sample_size: Pixels in the sample; at least 96 per cluster are used.
        refit: Fit again if the sample missed a small object with a distinct color.
        max_iterations: Limit on Lloyd iterations.

    Raises:
        OptionError: An option is out of range, `lightness_weight` is set for "rgb", or the colors
            of `init` conflict with `n_clusters` or `spatial_weight`.
    """

    name = "kmeans"

    n_clusters: int = option(
        12, "Number of clusters, K.", min_value=1, max_value=MAX_COLORS, slider_range=(2, 64)
    )
    color_space: str = option("rgb", "Color space.", choices=ColorSpace.get_choices())
    lightness_weight: float = option(
        1.0,
        "Weight of lightness in ycbcr or lab.",
        max_value=10,
        slider_range=(0, 2),
        requires={"color_space": ("ycbcr", "lab")},
    )
    spatial_weight: float = option(
        0.0, "Weight of pixel position (RGBXY).", max_value=100, slider_range=(0, 2)
    )
    init: str | ArrayLike = option("k-means++", "Initial centers.", choices=("k-means++", "random"))
    seed: int = _declare_seed(0)
    sample_size: int = option(
        4096,
        "Pixels used for fitting.",
        min_value=256,
        max_value=10**7,
        slider_range=(256, 50_000),
        requires={"exact": (False,)},
    )
    refit: bool = option(
        True, "Fit again if the sample missed a small object.", requires={"exact": (False,)}
    )
    max_iterations: int = _declare_max_iterations(50)

    def __post_init__(self) -> None:
        if isinstance(init := self.init, str):
            super().__post_init__()
        else:
            object.__setattr__(self, "init", KMeans.init)
            super().__post_init__()
            self._set_initial_colors(validate_palette(init, "init"))
        if self.lightness_weight != 1 and self.color_space == "rgb":
            raise OptionError("requires the color space ycbcr or lab, not rgb", "lightness_weight")

    def _set_initial_colors(self, colors: FloatArray) -> None:
        if self.n_clusters not in (KMeans.n_clusters, len(colors)):
            raise OptionError(
                f"has {len(colors)} colors, but n_clusters is {self.n_clusters}", "init"
            )
        if self.spatial_weight:
            raise OptionError("has no positions, so spatial_weight must be 0", "init")
        object.__setattr__(self, "n_clusters", len(colors))
        object.__setattr__(self, "init", tuple(map(tuple, colors.tolist())))  # It is hashable.


@dataclass(frozen=True, kw_only=True)
class MeanShift(Method):
    """Cluster pixels by the basins of the modes of their color density.

    See Comaniciu and Meer, "Mean shift: a robust approach toward feature space analysis" (2002).

    Attributes:
        exact: Shift from every distinct color until convergence. The time is quadratic in them.
        bandwidth: The window's color radius h, where black to white is 1.
        kernel: The window's weight profile: "uniform", "epanechnikov" or "gaussian".
        color_space: "rgb", "ycbcr" or "lab".
        neighbors: If set, each window grows from `bandwidth` until it holds this many pixels.
        spatial_bandwidth: If set, the window's radius in pixels. Clusters are then connected.
        saddle_test: Perturb each color mode and shift again, to discard saddle points.
        seed: Seed of that perturbation.
        max_iterations: Limit on the shifts of one window.

    Raises:
        OptionError: An option is out of range, or `neighbors` is set with `spatial_bandwidth`.
    """

    name = "mean-shift"

    bandwidth: float = option(
        0.05,
        "Color radius, h.",
        min_value=0.001,
        max_value=2,
        unit="black to white = 1",
        slider_range=(0.01, 0.3),
    )
    kernel: str = option("uniform", "Window weight profile.", choices=KernelProfile.get_choices())
    color_space: str = option("rgb", "Color space.", choices=ColorSpace.get_choices())
    neighbors: int | None = option(
        None,
        "Adaptive bandwidth: the minimum pixel count of a window.",
        value_type=int,
        min_value=1,
        max_value=10**9,
        unit="pixels",
        slider_range=(1, 2000),
        requires={"spatial_bandwidth": (None,)},
    )
    spatial_bandwidth: float | None = option(
        None,
        "Joint domain: the spatial radius of a window.",
        value_type=float,
        min_value=1,
        max_value=1000,
        unit="pixels",
        slider_range=(2, 32),
    )
    saddle_test: bool = option(
        True, "Perturb each mode to discard saddle points.", requires={"spatial_bandwidth": (None,)}
    )
    seed: int = _declare_seed(0, spatial_bandwidth=(None,), saddle_test=(True,))
    max_iterations: int = _declare_max_iterations(50)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.neighbors and self.spatial_bandwidth:
            raise OptionError("cannot be combined with a spatial bandwidth", "neighbors")


@dataclass(frozen=True, kw_only=True)
class SLIC(Method):
    """Cluster pixels into compact, 4-connected superpixels of similar size.

    See Achanta et al., "SLIC superpixels compared to state-of-the-art superpixel methods" (2012).

    Attributes:
        exact: Update the centers from every pixel and run to convergence.
        n_segments: The approximate number of superpixels, K.
        compactness: Weight of position, m, in Lab units. A higher value gives squarer superpixels.
        distance: "squared" adds the squared color and spatial distances; "sum" adds them unsquared.
        color_space: "lab", "rgb" or "ycbcr".
        seed: If set, the seed of a random offset of the initial grid, which is otherwise centered.
        max_iterations: Limit on center updates.

    Raises:
        OptionError: An option is out of range.
    """

    name = "slic"

    n_segments: int = option(
        300, "Number of superpixels, K.", min_value=1, max_value=10**6, slider_range=(20, 3000)
    )
    compactness: float = option(
        10.0,
        "Weight of position, m.",
        min_value=0.01,
        max_value=10_000,
        unit="Lab units",
        slider_range=(1, 50),
    )
    distance: str = option(
        "squared", "How color and spatial distances are added.", choices=("squared", "sum")
    )
    color_space: str = option("lab", "Color space.", choices=ColorSpace.get_choices())
    seed: int | None = _declare_seed(None)
    max_iterations: int = _declare_max_iterations(3)


@dataclass(frozen=True, kw_only=True)
class CCD(Method):
    """Cluster pixels by color connectedness degree: classes grow from colors that form patches.

    See Gouiffès, "Adaptive clustering by analysis of the connectedness degree. Application to
    skin segmentation".

    Attributes:
        exact: Analyze every pixel, not a subsample of 768x512.
        bins: Histogram bins along each color axis, N.
        color_space: "tpr" (spherical RGB), "hsv" or "i1i2i3".
        criterion: The terms that assign a bin to a maximum: degree, color and spatial distance.
        min_degree: The threshold T1 for a maximum at 64 bins, in neighbors per pixel.
        saturation: "hsi" is 1 - 3 min/sum; "hsv" is (max - min)/max.
        markov: Refine the labels by iterated conditional modes, not by a majority filter.
        smoothness: With `markov`, the cost of each differing neighbor, in RGB levels.

    Raises:
        OptionError: An option is out of range.
    """

    name = "ccd"

    bins: int = option(
        64, "Bins per color axis, N.", min_value=2, max_value=256, slider_range=(16, 128)
    )
    color_space: str = option("tpr", "Color space.", choices=ChromaSpace.get_choices())
    criterion: str = option(
        "d+c+s", "Similarity terms: degree, color, space.", choices=("d+c+s", "c+s")
    )
    min_degree: float = option(
        1.93, "Threshold for a maximum, T1.", max_value=8, unit="neighbors", slider_range=(0, 6)
    )
    saturation: str = option("hsi", "Saturation formula.", choices=("hsi", "hsv"))
    markov: bool = option(False, "Refine labels by iterated conditional modes.")
    smoothness: float = option(
        8.0,
        "Markov cost per neighbor.",
        max_value=1000,
        unit="RGB levels",
        slider_range=(0, 40),
        requires={"markov": (True,)},
    )


METHODS: dict[str, type[Method]] = {cls.name: cls for cls in (KMeans, MeanShift, SLIC, CCD)}
METHOD_NAMES = (Auto.name, *METHODS, "none")


def create_method(name: str, **options: Any) -> Method | None:
    """Return the method called `name` with `options`, or None for "none"."""
    if not isinstance(name, str):
        raise TypeError(f"method must be a name or an object such as KMeans(), not {name!r}")
    if name not in METHOD_NAMES:
        raise OptionError(f"must be one of {', '.join(METHOD_NAMES)}, not {name!r}", "method")
    for key in options:
        method_names = [cls.name for cls in METHODS.values() if key in cls.get_option_specs()]
        if name not in method_names:
            hint = (
                f"choose the method {' or '.join(method_names)}"
                if method_names
                else "no method has this option"
            )
            raise OptionError(f"is not an option of {name}; {hint}", key)
    return METHODS[name](**options) if name in METHODS else Auto() if name == Auto.name else None
