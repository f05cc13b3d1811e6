// Synchronizes the displayed result with the controls, and marks it busy whenever it is not.

import { LatestTask, UnknownImageError, fetchJson, getImagePath } from "./api.js";
import { ExportPanel } from "./export.js";
import { clearMessage, showMessage } from "./messages.js";
import { IMAGE_LAYER, Stage } from "./stage.js";
import { formatSummary, showStatus } from "./status.js";

// While a slider is dragged, a request has this long to finish before the next one replaces it.
// Replacing it on every event would show nothing until the drag ends.
const DRAG_INTERVAL_MS = 300;

export class ResultView {
  #options;
  #files;
  #stage = new Stage((error) => this.showError(error));
  #exportPanel = new ExportPanel((error) => this.showError(error));
  #imageTask = new LatestTask();
  #resultTask = new LatestTask();
  #dragTimer = null;
  #imageKey = null; // Of the image on the stage.
  #isImageRequested = false;
  #requestId = null; // Of the request that is running, or else of the one that is displayed.
  #result = null; // The displayed {path, body, summary}.

  constructor(options, files) {
    this.#options = options;
    this.#files = files;
  }

  /** Synchronize the view with the options and the files. */
  update({ isDragging = false } = {}) {
    const files = this.#files;
    clearMessage("failure");
    if (!files.groundTruth) clearMessage("groundTruth");
    if (files.isLoading || !files.isImageOpen) {
      this.#invalidateResult();
      if (!files.isImageOpen) this.#resetStage();
      showStatus(files.isLoading ? "busy" : "empty", files.isLoading ? "Loading…" : "");
      return;
    }
    if (files.image.key !== this.#imageKey) this.#resetStage();
    const request = this.#createRequest();
    if (request.id === this.#requestId) {
      if (!this.#resultTask.isRunning) this.#showReady();
    } else if (isDragging && this.#resultTask.isRunning) {
      this.#dragTimer ??= setTimeout(() => this.#finishDragInterval(), DRAG_INTERVAL_MS);
    } else {
      this.#startRequest(request);
    }
  }

  /** Remove the result. The next update requests it again. */
  showError(error) {
    this.#invalidateResult();
    this.#clearResult();
    this.#imageTask.abort();
    this.#isImageRequested = false;
    if (error instanceof UnknownImageError) return this.#files.closeImage();
    showMessage("failure", error.message);
    showStatus("failed");
  }

  #createRequest() {
    const options = this.#options;
    const { image, groundTruth } = this.#files;
    const save = options.getValue("save");
    const path = getImagePath(image.key);
    const body = JSON.stringify({
      options: { ...options.getGroupValues("method"), ...options.getGroupValues("skin") },
      save,
      ground_truth: groundTruth && {
        key: groundTruth.key,
        ...options.getGroupValues("mask_format"),
      },
    });
    const imageLayers = options.getValue("show_image") ? [IMAGE_LAYER] : [];
    const resultLayers = [
      ...new Set(options.getValue("show_clusters") ? ["clusters", save] : [save]),
    ];
    const id = JSON.stringify([path, body, imageLayers, resultLayers]);
    return { id, path, body, imageLayers, resultLayers };
  }

  #startRequest(request) {
    this.#invalidateResult();
    this.#requestId = request.id;
    showStatus("busy", "Computing…");
    this.#setLayers(request, this.#files.groundTruth && this.#result?.summary.scores);
    this.#loadImage(request);
    this.#resultTask.run(
      (signal) => this.#fetchResult(request, signal),
      (response) => this.#showResponse(request, response),
      (error) => this.showError(error),
    );
  }

  #finishDragInterval() {
    this.#dragTimer = null;
    this.update();
  }

  #setLayers({ imageLayers, resultLayers }, hasScores) {
    this.#stage.setLayers([...imageLayers, ...resultLayers, ...(hasScores ? ["errors"] : [])]);
  }

  /** The image pane loads independently of the result, which can take minutes. */
  #loadImage({ path, imageLayers }) {
    if (!imageLayers.length) {
      this.#imageTask.abort();
    } else if (!this.#isImageRequested) {
      this.#imageTask.run(
        (signal) => this.#stage.fetchContent({ path }, signal),
        (content) => this.#stage.setContent(IMAGE_LAYER, content),
        (error) => this.showError(error),
      );
    }
    this.#isImageRequested = imageLayers.length > 0;
  }

  async #fetchResult({ path, body, resultLayers }, signal) {
    const summary = await fetchJson(`${path}/summary`, { body, signal });
    const layers = summary.scores ? [...resultLayers, "errors"] : resultLayers;
    const fetchLayer = async (layer) => {
      return [
        layer,
        await this.#stage.fetchContent({ path: `${path}/layers/${layer}`, body }, signal),
      ];
    };
    return { summary, contents: await Promise.all(layers.map(fetchLayer)) };
  }

  #showResponse(request, { summary, contents }) {
    this.#result = { path: request.path, body: request.body, summary };
    this.#setLayers(request, summary.scores);
    for (const [layer, content] of contents) this.#stage.setContent(layer, content);
    this.#showFaceBoxes();
    this.update(); // The status stays busy if a drag has changed the controls meanwhile.
  }

  #showReady() {
    const { summary } = this.#result;
    const error = summary.ground_truth_error;
    showMessage("groundTruth", error && `${this.#files.groundTruth.name}: ${error}`);
    this.#showFaceBoxes();
    this.#exportPanel.enable(this.#result);
    showStatus("ready", formatSummary(summary));
  }

  #showFaceBoxes() {
    const boxes = this.#options.getValue("show_faces") ? this.#result.summary.face_boxes : null;
    this.#stage.setFaceBoxes(boxes ?? []);
  }

  /** Cancel all work on the result, and disable its export. */
  #invalidateResult() {
    clearTimeout(this.#dragTimer);
    this.#dragTimer = this.#requestId = null;
    this.#resultTask.abort();
    this.#stage.freezeResult();
    this.#exportPanel.disable();
  }

  #clearResult() {
    this.#result = null;
    this.#stage.clearResult();
    this.#exportPanel.clear();
    clearMessage("groundTruth");
  }

  #resetStage() {
    const image = this.#files.isImageOpen ? this.#files.image : null;
    this.#imageKey = image?.key;
    this.#imageTask.abort();
    this.#isImageRequested = false;
    this.#clearResult();
    if (image) this.#stage.reset(image);
  }
}
