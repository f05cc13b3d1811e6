// One pane: an overview of a layer, and over it a tile of the visible pixels at screen resolution.

import { LatestTask, sendRequest } from "./api.js";
import { capitalize, createElement } from "./dom.js";

const DETAIL_DELAY_MS = 60; // A gesture in progress requests no tiles.

function isCovered(tile, loadedTile) {
  return (
    loadedTile?.step <= tile.step &&
    loadedTile.top <= tile.top &&
    loadedTile.left <= tile.left &&
    loadedTile.bottom >= tile.bottom &&
    loadedTile.right >= tile.right
  );
}

/** Return `tile` with its `bitmap`. A source is the `path` and `body` of a request for tiles. */
async function fetchTile({ path, body }, tile, signal) {
  const response = await sendRequest(`${path}/tile?${new URLSearchParams(tile)}`, { body, signal });
  return { ...tile, bitmap: await createImageBitmap(await response.blob()) };
}

/** Return the content for a pane, with the tiles that `viewport` needs now. */
export async function fetchContent(source, viewport, signal) {
  const overview = await fetchTile(source, viewport.getOverviewTile(), signal);
  const tile = viewport.getVisibleTile();
  const detail = isCovered(tile, overview) ? null : await fetchTile(source, tile, signal);
  return { source, overview, detail };
}

function positionElement(element, { x, y, width, height }) {
  Object.assign(element.style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
}

export class Pane {
  element;
  #viewport;
  #onError;
  #content = null;
  #faces = [];
  #detailTask = new LatestTask();
  #detailTimer;
  #canvas = createElement("canvas", { role: "img" });
  #imageArea = createElement("div", { className: "image-area" });
  #faceLayer = createElement("div");
  #caption = createElement("figcaption");

  constructor(layer, viewport, onError) {
    this.#viewport = viewport;
    this.#onError = onError;
    this.#caption.textContent = this.#canvas.ariaLabel = capitalize(layer);
    if (layer === "errors") {
      this.#caption.append(
        createElement(
          "span",
          { className: "legend false-positive", title: "False positives" },
          "extra",
        ),
        createElement(
          "span",
          { className: "legend false-negative", title: "False negatives" },
          "missed",
        ),
      );
    }
    const children = [this.#imageArea, this.#canvas, this.#faceLayer, this.#caption];
    this.element = createElement("figure", { className: "pane" }, ...children);
    this.element.dataset.layer = layer;
  }

  /** Show the result of `fetchContent`; null empties the pane and cancels its requests. */
  setContent(content) {
    this.#content?.overview.bitmap.close();
    this.#content?.detail?.bitmap.close();
    this.#content = content;
    this.update();
  }

  /** Request no more tiles of the current content, whose result is obsolete. */
  freeze() {
    if (this.#content) this.#content.source = null;
    this.#scheduleDetail();
  }

  /** Each of `boxes` is [top, left, bottom, right]. */
  setFaceBoxes(boxes) {
    this.#faces = boxes.map(([top, left, bottom, right]) => ({
      box: { top, left, bottom, right },
      element: createElement("div", { className: "face-box" }),
    }));
    this.#faceLayer.replaceChildren(...this.#faces.map((face) => face.element));
    this.#positionElements();
  }

  /** Follow a change of the viewport. */
  update() {
    this.#positionElements();
    this.#drawTiles();
    this.#scheduleDetail();
  }

  #positionElements() {
    for (const { box, element } of this.#faces)
      positionElement(element, this.#viewport.projectBox(box));
    const { x, y, width, height } = this.#viewport.projectBox(this.#viewport.getOverviewTile());
    // The inset keeps the checkerboard from showing along the antialiased edge of an opaque image.
    positionElement(this.#imageArea, { x: x + 1, y: y + 1, width: width - 2, height: height - 2 });
    this.#imageArea.hidden = !this.#content;
    Object.assign(this.#caption.style, { left: `${Math.max(x, 0)}px`, top: `${Math.max(y, 0)}px` });
  }

  #drawTiles() {
    const { paneSize, scale } = this.#viewport;
    this.#canvas.width = Math.round(paneSize.width * devicePixelRatio); // This clears the canvas.
    this.#canvas.height = Math.round(paneSize.height * devicePixelRatio);
    const context = this.#canvas.getContext("2d");
    for (const tile of [this.#content?.overview, this.#content?.detail].filter(Boolean)) {
      const { x, y, width, height } = this.#viewport.projectBox(tile);
      const target = [x, y, width, height].map((length) => Math.round(length * devicePixelRatio));
      context.imageSmoothingEnabled = tile.step > 1 || scale * devicePixelRatio < 2;
      context.clearRect(...target); // The overview must not show through a transparent tile.
      context.drawImage(tile.bitmap, ...target);
    }
  }

  #scheduleDetail() {
    clearTimeout(this.#detailTimer);
    this.#detailTask.abort();
    const content = this.#content;
    const tile = this.#viewport.getVisibleTile();
    const isComplete = isCovered(tile, content?.overview) || isCovered(tile, content?.detail);
    this.element.ariaBusy = `${!isComplete}`;
    if (isComplete || !content?.source) return;
    const showDetail = (detail) => {
      content.detail?.bitmap.close();
      content.detail = detail;
      this.update();
    };
    const loadDetail = (signal) => fetchTile(content.source, tile, signal);
    this.#detailTimer = setTimeout(
      () => this.#detailTask.run(loadDetail, showDetail, this.#onError),
      DETAIL_DELAY_MS,
    );
  }
}
