// Connects the controls, the files, the URL and the result.

import { fetchJson } from "./api.js";
import { buildControls } from "./controls.js";
import { getElement } from "./dom.js";
import { Files } from "./files.js";
import { clearMessage, showMessage } from "./messages.js";
import { Options } from "./options.js";
import { ResultView } from "./result.js";
import { readUrl, writeUrl } from "./url.js";

function startViewer(schema) {
  const options = new Options(schema.controls);
  const files = new Files(readUrl(options), schema.max_upload_bytes, handleChange);
  const resultView = new ResultView(options, files);
  const restoreImage = () => files.restoreImage((error) => resultView.showError(error));

  function handleChange({ isDragging = false } = {}) {
    if (!isDragging) writeUrl(options, files);
    resultView.update({ isDragging });
  }

  buildControls(options, handleChange);
  addEventListener("input", () => clearMessage("action"), { capture: true });
  getElement("retry").addEventListener("click", restoreImage);
  restoreImage();
}

// Opening a URL that differs only in its fragment does not load the page again.
addEventListener("hashchange", () => location.reload());
fetchJson("schema").then(startViewer, (error) => showMessage("failure", error.message));
