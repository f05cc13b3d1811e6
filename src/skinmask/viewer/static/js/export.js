// Download and the Copy buttons, which work only while the displayed result is current.

import { LatestTask, sendRequest } from "./api.js";
import { createElement, getElement } from "./dom.js";
import { clearMessage, showMessage } from "./messages.js";

const SNIPPET_NAMES = ["command", "python"];
const CONFIRMATION_MS = 1500;
const OBJECT_URL_LIFETIME_MS = 60_000;

export class ExportPanel {
  #result = null;
  #downloadTask = new LatestTask();
  #confirmationTimer;

  /** `onError` is called if a download fails. */
  constructor(onError) {
    getElement("download").addEventListener("click", () => this.#download(onError));
    for (const name of SNIPPET_NAMES) {
      getElement(`copy-${name}`).addEventListener("click", () => this.#copySnippet(name));
    }
  }

  /** Enable the export of a result: its `summary`, and the `path` and `body` that request it. */
  enable(result) {
    this.#result = result;
    for (const name of SNIPPET_NAMES) getElement(name).textContent = result.summary[name];
    this.#updateButtons();
  }

  disable() {
    if (this.#downloadTask.isRunning)
      showMessage("action", "The download was canceled because the result changed.");
    this.#downloadTask.abort();
    this.#result = null;
    this.#updateButtons();
  }

  clear() {
    this.disable();
    for (const name of SNIPPET_NAMES) getElement(name).textContent = "";
  }

  #updateButtons(copiedName = null) {
    getElement("download").disabled = !this.#result;
    getElement("download").textContent = this.#downloadTask.isRunning ? "Preparing…" : "Download";
    for (const name of SNIPPET_NAMES) {
      getElement(`copy-${name}`).disabled = !this.#result;
      getElement(`copy-${name}`).textContent = name === copiedName ? "Copied" : "Copy";
    }
    getElement("announcement").textContent = copiedName ? "Copied" : "";
  }

  #download(onError) {
    if (this.#downloadTask.isRunning) return;
    const { path, body, summary } = this.#result;
    const fetchFile = async (signal) =>
      (await sendRequest(`${path}/download`, { body, signal })).blob();
    const saveFile = (blob) => {
      const href = URL.createObjectURL(blob);
      createElement("a", { href, download: summary.output_name }).click();
      setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
      this.#updateButtons();
    };
    clearMessage("action");
    this.#downloadTask.run(fetchFile, saveFile, onError);
    this.#updateButtons();
  }

  async #copySnippet(name) {
    try {
      await navigator.clipboard.writeText(this.#result.summary[name]);
    } catch {
      getSelection().selectAllChildren(getElement(name));
      showMessage(
        "action",
        "The browser denied access to the clipboard. Copy the selected text instead.",
      );
      return;
    }
    this.#updateButtons(name);
    clearTimeout(this.#confirmationTimer);
    this.#confirmationTimer = setTimeout(() => this.#updateButtons(), CONFIRMATION_MS);
  }
}
