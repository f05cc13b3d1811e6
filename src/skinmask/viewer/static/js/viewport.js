// The zoom and pan that all panes share. A scale is in CSS pixels per image pixel.

const MAX_SCALE = 32;

const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

export class Viewport {
  imageSize = { width: 1, height: 1 };
  paneSize = { width: 1, height: 1 };
  #scale = null; // null fits the image to the pane, whatever their sizes.
  #center = { x: 0, y: 0 }; // In image pixels.
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get fitScale() {
    return computeFitScale(this.imageSize, this.paneSize);
  }

  get scale() {
    return this.#scale ?? this.fitScale;
  }

  setImageSize({ width, height }) {
    this.imageSize = { width, height };
    this.fit();
  }

  setPaneSize(size) {
    this.paneSize = size;
    this.panBy(0, 0);
  }

  fit() {
    this.#scale = null;
    this.panBy(0, 0);
  }

  /** Set the scale. The image point at `anchor`, an offset from the pane's center, stays there. */
  zoomTo(scale, anchor = { x: 0, y: 0 }) {
    const { fitScale, scale: oldScale } = this;
    const newScale = clamp(scale, Math.min(fitScale, 1), Math.max(fitScale, MAX_SCALE));
    this.#scale = newScale === fitScale ? null : newScale;
    const shift = 1 - newScale / oldScale;
    this.panBy(anchor.x * shift, anchor.y * shift);
  }

  zoomBy(factor, anchor) {
    this.zoomTo(this.scale * factor, anchor);
  }

  /** Move the image by CSS pixels, as far as it keeps covering the pane. */
  panBy(dx, dy) {
    const move = (center, offset, dimension) => {
      const length = this.imageSize[dimension];
      const margin = Math.min(this.paneSize[dimension] / this.scale, length) / 2;
      return clamp(center - offset / this.scale, margin, length - margin);
    };
    this.#center = { x: move(this.#center.x, dx, "width"), y: move(this.#center.y, dy, "height") };
    this.#onChange();
  }

  /** Convert a box in image pixels to {x, y, width, height} in the pane. */
  projectBox({ top, left, bottom, right }) {
    return {
      x: (left - this.#center.x) * this.scale + this.paneSize.width / 2,
      y: (top - this.#center.y) * this.scale + this.paneSize.height / 2,
      width: (right - left) * this.scale,
      height: (bottom - top) * this.scale,
    };
  }

  /** Return the tile of the whole image, at the resolution at which it fits the pane. */
  getOverviewTile() {
    const { width, height } = this.imageSize;
    return { top: 0, left: 0, bottom: height, right: width, step: this.#chooseStep(this.fitScale) };
  }

  /** Return the tile of the visible pixels. */
  getVisibleTile() {
    const step = this.#chooseStep(this.scale);
    const getRange = (center, dimension) => {
      const radius = this.paneSize[dimension] / this.scale / 2;
      const start = Math.floor((center - radius) / step) * step;
      const stop = Math.ceil((center + radius) / step) * step;
      return [Math.max(start, 0), Math.min(stop, this.imageSize[dimension])];
    };
    const [top, bottom] = getRange(this.#center.y, "height");
    const [left, right] = getRange(this.#center.x, "width");
    return { top, left, bottom, right, step };
  }

  /** Return the largest power of two that leaves at least one tile pixel per device pixel. */
  #chooseStep(scale) {
    return 2 ** Math.max(Math.floor(-Math.log2(scale * devicePixelRatio)), 0);
  }
}

export function computeFitScale(imageSize, paneSize) {
  return Math.min(paneSize.width / imageSize.width, paneSize.height / imageSize.height);
}
