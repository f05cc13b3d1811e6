"""The result of `segment`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from skinmask.array_types import FloatArray, PathLike, PixelArray
from skinmask.classifiers.scores import ScoreMaps
from skinmask.clustering.render import render_boundaries
from skinmask.clustering.result import Clustering, ClusterSource
from skinmask.config.output import OUTPUT_KIND
from skinmask.config.segmentation import NO_FACE_OUTPUT, SegmentationConfig
from skinmask.errors import OptionError
from skinmask.image.logit_map import LogitMap, convert_to_logits
from skinmask.image.resize import make_preview
from skinmask.image.rgb_image import RGBImage
from skinmask.labeling.boxes import get_window
from skinmask.labeling.components import MaskComponents
from skinmask.output.encoding import OutputImage, encode_preview, save_image
from skinmask.segmentation import render
from skinmask.segmentation.coco import Category, create_annotation
from skinmask.segmentation.decisions import ProbabilityMap
from skinmask.segmentation.faces import FaceInstance, find_face_instances
from skinmask.segmentation.regions import Region, create_region, find_regions

_TIE_BREAK_LOGIT = 1e-3  # A pixel with P(face | skin) = 0.5 is body, not neither.


class Segmentation:
    """The skin of one image. Everything but `mask` is computed on first access.

    Attributes:
        mask: (H, W) bool: `probability > threshold`, without regions below `min_region`.
    """

    def __init__(
        self,
        config: SegmentationConfig,
        image: RGBImage,
        clusters: ClusterSource | None,
        skin_map: ProbabilityMap,
        scores: ScoreMaps | None = None,
    ) -> None:
        self._config, self.image, self.clusters = config, image, clusters
        self._skin_map, self._scores = skin_map, scores
        self._skin_mask = skin_map.compute_mask(config.threshold)
        image.fill_transparent(self._skin_mask, False)
        self.mask = self._skin_mask
        if config.part != "all":
            self.mask = self._get_part_map(config.part, "part").compute_mask(config.threshold)
            self.mask &= self._skin_mask
        if config.min_region:
            self.mask = MaskComponents(self.mask).select_by_area(config.min_region)

    def __repr__(self) -> str:
        height, width = self.mask.shape
        return f"<Segmentation of {width}x{height} pixels, {self.share:.1%} skin>"

    def _repr_png_(self) -> bytes:
        return encode_preview(make_preview(self.render("overlay")))

    @property
    def share(self) -> float:
        """The fraction of the pixels that are in `mask`."""
        return int(np.count_nonzero(self.mask)) / self.mask.size

    @property
    def clustering(self) -> Clustering | None:
        """The clusters behind the mask, or None if `method` was None."""
        return None if self.clusters is None else self.clusters.materialize()

    @cached_property
    def probability(self) -> FloatArray:
        """The (H, W) float32 probability, in 0..1. It is smooth enough to serve as a matte."""
        probability = self._skin_map.compute_probability()
        if (part := self._config.part) != "all":
            part_probability = self._get_part_map(part, "part").compute_probability()
            np.minimum(probability, part_probability, out=probability)
        self.image.fill_transparent(probability, 0)
        return probability

    @cached_property
    def regions(self) -> list[Region]:
        """The 8-connected regions of `mask`, largest first."""
        return find_regions(self.image.rgb, self.mask)

    @cached_property
    def faces(self) -> list[Region]:
        """One region per face, largest first, whatever `part` and `min_region` are.

        Raises:
            OptionError: The classifier has no face output.
        """
        return self.create_faces([None] * len(self.face_instances))

    @property
    def has_face_output(self) -> bool:
        """Whether the classifier tells face from body, which `faces` requires."""
        return self._scores is not None and self._scores.face is not None

    @cached_property
    def face_instances(self) -> list[FaceInstance]:
        skin, face = self._get_scores("faces")
        return find_face_instances(skin, face, self._config.threshold, self.image.shape)

    def create_faces(self, track_ids: Sequence[int | None]) -> list[Region]:
        """Return the faces at full resolution, given the id of each of `face_instances`."""
        face_map, faces = self._get_part_map("face", "faces"), []
        for instance, track_id in zip(self.face_instances, track_ids, strict=True):
            box, mask = instance.image_box, instance.compute_support_mask()
            mask &= face_map.compute_mask(self._config.threshold, box)
            mask &= self._skin_mask[get_window(box)]
            faces.append(create_region(self.image.rgb, mask, box, track_id))
        return sorted(filter(None, faces), key=lambda face: -face.area)

    def to_coco(self, image_id: int = 1, first_id: int = 1) -> list[dict[str, Any]]:
        """Return `mask` as COCO annotations with run-length encoded masks.

        Each face is one annotation of category 1, and each connected region of the remaining skin
        is one of category 2 (body). Without a face output, each region has category 3 (skin).

        Args:
            image_id: The value of each annotation's "image_id".
            first_id: The "id" of the first annotation; the others follow it.
        """
        return [
            {"id": annotation_id, "image_id": image_id} | create_annotation(*pair, self.image.shape)
            for annotation_id, pair in enumerate(self.list_categorized_regions(), first_id)
        ]

    def list_categorized_regions(self) -> list[tuple[Region, Category]]:
        """Return a partition of `mask` into faces and connected regions."""
        remainder, regions = self.mask.copy(), []
        for face in self.faces if self.has_face_output else ():
            window = remainder[get_window(face.box)]
            if region := create_region(self.image.rgb, face.mask & window, face.box, None):
                regions.append((region, Category.FACE))
            window &= ~face.mask
        category = Category.FACE if self._config.part == "face" else Category.BODY
        category = category if self.has_face_output else Category.SKIN
        return regions + [(region, category) for region in find_regions(self.image.rgb, remainder)]

    def render(self, kind: str = "overlay") -> PixelArray:
        """Draw the result.

        Args:
            kind: "mask", "probability", "skin", "cutout", "overlay", "clusters" or "boundaries".

        Returns:
            (H, W) uint8 for a mask or a probability, (H, W, 4) for a cutout, else (H, W, 3).

        Raises:
            OptionError: `kind` is unknown, or shows clusters and `method` was None.
        """
        match OUTPUT_KIND.validate("kind", kind):
            case "mask":
                return self.mask.view(np.uint8) * np.uint8(255)
            case "probability":
                return render.render_probability(self.probability)
            case "skin":
                return render.render_skin(self.image.rgb, self.mask)
            case "overlay":
                return render.render_overlay(self.image.rgb, self.mask)
            case "cutout":
                return render.render_cutout(self.image.rgb, self.mask, self.image.alpha)
        if self.clustering is None:
            raise OptionError("there are no clusters to render without a method")
        if kind == "boundaries":
            return render_boundaries(self.clustering.narrow_labels, self.image.rgb)
        return self.clustering.render()

    def save(self, path: PathLike, kind: str = "mask", *, overwrite: bool = False) -> None:
        """Write the result as the command does.

        Args:
            path: A .png, .tif, .webp, .bmp or .jpg file, or an fsspec URL of one.
            kind: As for `render`.
            overwrite: Replace a file that skinmask did not write, or that was edited since.

        Raises:
            OptionError: `kind` is unknown, or the format cannot hold it.
            FileExistsError: Such a file exists and `overwrite` is False.
        """
        save_image(path, self.render_output(kind), kind, overwrite)

    def render_output(self, kind: str) -> OutputImage:
        """Draw the result for a file; a cutout keeps the colors and profile of its source."""
        source = self.image.source
        if kind == "cutout" and source and source.original_rgb is not None:
            pixels = render.render_cutout(source.original_rgb, self.mask, self.image.alpha)
            return OutputImage(pixels, source.icc_profile)
        return OutputImage(self.render(kind))

    def _get_scores(self, option_name: str) -> tuple[FloatArray, FloatArray]:
        if self._scores is None or self._scores.face is None:
            raise OptionError(NO_FACE_OUTPUT, option_name)
        return self._scores.skin, self._scores.face

    def _get_part_map(self, part: str, option_name: str) -> LogitMap:
        """Return the map of P(`part` | skin)."""
        logits = convert_to_logits(self._get_scores(option_name)[1]) - _TIE_BREAK_LOGIT
        return LogitMap(logits if part == "face" else -logits, self.image.shape)
