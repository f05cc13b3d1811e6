// The error banner above the images.

import { getElement } from "./dom.js";

const messages = new Map();

/** Set the message about `topic`, which is independent of those about other topics. */
export function showMessage(topic, text) {
  if (text) messages.set(topic, text);
  else messages.delete(topic);
  const combinedText = [...new Set(messages.values())].join("\n");
  getElement("message").hidden = !combinedText;
  const element = getElement("message-text");
  if (element.textContent !== combinedText) element.textContent = combinedText;
}

export function clearMessage(topic) {
  showMessage(topic, "");
}
