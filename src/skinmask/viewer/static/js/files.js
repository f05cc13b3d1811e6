// The image and the ground truth: choosing, dropping and uploading them.

import { LatestTask, fetchJson, getImagePath } from "./api.js";
import { getElement } from "./dom.js";
import { clearMessage, showMessage } from "./messages.js";

export class Files {
  /** {key, name}, with the width and height while the server is known to have it; or null. */
  image;
  /** {key, name} or null. */
  groundTruth;
  #imageTask = new LatestTask();
  #groundTruthTask = new LatestTask();
  #maxUploadBytes;
  #onChange;

  constructor({ image, groundTruth }, maxUploadBytes, onChange) {
    this.image = image;
    this.groundTruth = groundTruth;
    this.#maxUploadBytes = maxUploadBytes;
    this.#onChange = onChange;
    bindFileInput("image-file", ["choose-image", "welcome-choose"], (file) =>
      this.#uploadImage(file),
    );
    bindFileInput("ground-truth-file", ["choose-ground-truth"], (file) =>
      this.#uploadGroundTruth(file),
    );
    bindDrop((file, isGroundTruth) =>
      isGroundTruth ? this.#uploadGroundTruth(file) : this.#uploadImage(file),
    );
    getElement("open-example").addEventListener("click", () => {
      this.#openImage("The example", (signal) => fetchJson("example", { body: "", signal }));
    });
    getElement("remove-ground-truth").addEventListener("click", () => this.#removeGroundTruth());
  }

  get isImageOpen() {
    return this.image?.width !== undefined;
  }

  get isLoading() {
    return this.#imageTask.isRunning || this.#groundTruthTask.isRunning;
  }

  /** Open the image that the URL names, if any. */
  restoreImage(onError) {
    if (this.image) {
      const fetchInfo = (signal) => fetchJson(getImagePath(this.image.key), { signal });
      const showImage = (image) => {
        this.image = image;
        this.#notify();
      };
      this.#imageTask.run(fetchInfo, showImage, onError);
    }
    this.#notify();
  }

  /** Record that the server no longer has the image. Its name stays in the URL. */
  closeImage() {
    this.image = { key: this.image.key, name: this.image.name };
    showMessage(
      "image",
      `${this.image.name} is no longer open: the server was restarted, or newer images replaced it. ` +
        "Choose it again; your settings are kept.",
    );
    this.#notify();
  }

  async #upload(path, file, signal) {
    if (file.size > this.#maxUploadBytes) {
      throw new Error(`the file exceeds the limit of ${this.#maxUploadBytes / 2 ** 20} MB`);
    }
    // An unreadable file, such as a directory, makes fetch fail as if the server were down.
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      throw new Error("the file cannot be read");
    }
    return fetchJson(path, { body: file, signal });
  }

  #uploadImage(file) {
    const path = `images?${new URLSearchParams({ name: file.name })}`;
    this.#openImage(file.name, (signal) => this.#upload(path, file, signal));
  }

  #openImage(name, fetchInfo) {
    const oldGroundTruth = this.groundTruth;
    this.#load(this.#imageTask, name, fetchInfo, (image) => {
      const isReopened = !this.isImageOpen && image.name === this.image?.name;
      if (!isReopened && this.groundTruth === oldGroundTruth) this.groundTruth = null;
      this.image = image;
      clearMessage("image");
    });
  }

  #uploadGroundTruth(file) {
    if (!this.isImageOpen) return showMessage("action", "Choose an image before its ground truth.");
    this.groundTruth = null;
    const upload = (signal) => this.#upload("ground-truths", file, signal);
    this.#load(
      this.#groundTruthTask,
      file.name,
      upload,
      ({ key }) => (this.groundTruth = { key, name: file.name }),
    );
  }

  #removeGroundTruth() {
    this.groundTruth = null;
    getElement("choose-ground-truth").focus();
    this.#notify();
  }

  #load(task, name, fetchInfo, storeInfo) {
    const handleSuccess = (info) => {
      storeInfo(info);
      this.#notify();
    };
    const handleError = (error) => {
      showMessage("action", `${name}: ${error.message}`);
      this.#notify();
    };
    clearMessage("action");
    task.run(fetchInfo, handleSuccess, handleError);
    this.#notify();
  }

  #notify() {
    const image = this.isImageOpen ? this.image : null;
    document.title = image ? `${image.name} – skinmask` : "skinmask";
    document.body.classList.toggle("has-image", Boolean(image));
    getElement("image-name").textContent = image?.name ?? "No image";
    getElement("image-size").textContent = image ? `${image.width} × ${image.height}` : "";
    getElement("ground-truth-name").textContent =
      this.groundTruth?.name ?? "Drop a mask here to score the result.";
    getElement("choose-ground-truth").disabled = !image;
    getElement("remove-ground-truth").hidden = getElement("mask_format-controls").hidden =
      !this.groundTruth;
    this.#onChange();
  }
}

function bindFileInput(inputId, buttonIds, onFile) {
  const input = getElement(inputId);
  for (const id of buttonIds) getElement(id).addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // Otherwise choosing the same file again fires no event.
    if (file) onFile(file);
  });
}

/** Call `onFile(file, isGroundTruth)` for a file that is dropped anywhere on the page. */
function bindDrop(onFile) {
  const field = getElement("ground-truth-field");
  const main = document.querySelector("main");
  const getDropTarget = (event) => (field.contains(event.target) ? field : main);
  const highlight = (target) => {
    for (const element of [field, main])
      element.classList.toggle("is-drop-target", element === target);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(getDropTarget(event));
  });
  addEventListener("dragleave", () => highlight(null));
  addEventListener("drop", (event) => {
    highlight(null);
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    onFile(file, getDropTarget(event) === field);
  });
}
