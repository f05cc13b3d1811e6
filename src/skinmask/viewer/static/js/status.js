// The status line, and the page-wide marker of whether the displayed result is current.

import { getElement } from "./dom.js";

const SCORE_LABELS = { precision: "precision", recall: "recall", f1: "F1", iou: "IoU" };

/** `status` is "empty", "busy", "ready" or "failed". */
export function showStatus(status, text = "") {
  document.body.dataset.status = status;
  getElement("stage").ariaBusy = `${status === "busy"}`;
  getElement("retry").hidden = status !== "failed";
  const element = getElement("status");
  if (element.textContent !== text) element.textContent = text;
}

const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function formatSummary(summary) {
  const parts = [`${(100 * summary.skin_fraction).toFixed(1)}% skin`];
  if (summary.face_boxes !== null) parts.push(formatCount(summary.face_boxes.length, "face"));
  if (summary.cluster_count !== null) parts.push(formatCount(summary.cluster_count, "cluster"));
  parts.push(`${summary.milliseconds.toFixed(1)} ms`);
  for (const [name, value] of Object.entries(summary.scores ?? {})) {
    parts.push(`${SCORE_LABELS[name]} ${value?.toFixed(3) ?? "n/a"}`);
  }
  return parts.join(" · ");
}
