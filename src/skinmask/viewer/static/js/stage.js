// The grid of panes, one per layer, which share a viewport.

import { getElement } from "./dom.js";
import { bindGestures } from "./gestures.js";
import { Pane, fetchContent } from "./pane.js";
import { Viewport, computeFitScale } from "./viewport.js";

export const IMAGE_LAYER = "image";

export class Stage {
  #element = getElement("stage");
  #panes = new Map();
  #viewport = new Viewport(() => this.#updatePanes());
  #onError;

  /** `onError` is called if a pane fails to load a tile. */
  constructor(onError) {
    this.#onError = onError;
    bindGestures(this.#element, this.#viewport);
    new ResizeObserver(() => this.#arrangePanes()).observe(this.#element);
  }

  /** Remove every pane, and fit an image of `size` in those that follow. */
  reset(size) {
    this.setLayers([]);
    this.#viewport.setImageSize(size);
  }

  /** Show a pane for each of `layers`, in order. Those that exist keep their content. */
  setLayers(layers) {
    if (`${layers}` === `${[...this.#panes.keys()]}`) return;
    for (const [layer, pane] of this.#panes) if (!layers.includes(layer)) pane.setContent(null);
    const getPane = (layer) =>
      this.#panes.get(layer) ?? new Pane(layer, this.#viewport, this.#onError);
    this.#panes = new Map(layers.map((layer) => [layer, getPane(layer)]));
    this.#element.replaceChildren(...layers.map((layer) => this.#panes.get(layer).element));
    this.#arrangePanes();
  }

  fetchContent(source, signal) {
    return fetchContent(source, this.#viewport, signal);
  }

  setContent(layer, content) {
    this.#panes.get(layer)?.setContent(content);
  }

  /** Draw `boxes` on the first pane. */
  setFaceBoxes(boxes) {
    [...this.#panes.values()].forEach((pane, index) => pane.setFaceBoxes(index ? [] : boxes));
  }

  freezeResult() {
    for (const [layer, pane] of this.#panes) if (layer !== IMAGE_LAYER) pane.freeze();
  }

  clearResult() {
    for (const [layer, pane] of this.#panes) if (layer !== IMAGE_LAYER) pane.setContent(null);
    this.setFaceBoxes([]);
  }

  /** Use the column count that makes the images largest. */
  #arrangePanes() {
    const { clientWidth, clientHeight } = this.#element;
    const paneCount = this.#panes.size;
    if (!paneCount) return;
    const gap = parseFloat(getComputedStyle(this.#element).columnGap);
    const divide = (length, count) => Math.max((length - gap * (count - 1)) / count, 1);
    const layouts = Array.from({ length: paneCount }, (_, index) => {
      const columnCount = index + 1;
      const rowCount = Math.ceil(paneCount / columnCount);
      const size = {
        width: divide(clientWidth, columnCount),
        height: divide(clientHeight, rowCount),
      };
      return { columnCount, size, scale: computeFitScale(this.#viewport.imageSize, size) };
    });
    const best = layouts.reduce((a, b) => (b.scale > a.scale ? b : a));
    this.#element.style.setProperty("--column-count", best.columnCount);
    this.#viewport.setPaneSize(best.size);
  }

  #updatePanes() {
    const percent = 100 * this.#viewport.scale;
    getElement("zoom-level").textContent = `${percent.toFixed(percent < 10 ? 1 : 0)}%`;
    for (const pane of this.#panes.values()) pane.update();
  }
}
