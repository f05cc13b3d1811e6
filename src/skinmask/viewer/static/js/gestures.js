// Zoom and pan by mouse, touch, keyboard and buttons.

import { getElement } from "./dom.js";

const ZOOM_FACTOR = 1.5;
const PAN_DISTANCE = 60; // CSS pixels per key press.
const WHEEL_PIXELS_PER_DOUBLING = 300;
const PINCH_PIXELS_PER_DOUBLING = 70; // A touchpad reports a pinch as Ctrl and small wheel steps.
const PIXELS_PER_WHEEL_LINE = 33;

export function bindGestures(stageElement, viewport) {
  bindPointers(stageElement, viewport);
  bindWheel(stageElement, viewport);
  bindKeysAndButtons(stageElement, viewport);
}

/** Return the offset of a client point from the center of the pane that contains `target`. */
function getAnchor(target, { x, y }) {
  const bounds = target.closest(".pane")?.getBoundingClientRect();
  return bounds && { x: x - bounds.x - bounds.width / 2, y: y - bounds.y - bounds.height / 2 };
}

function bindPointers(element, viewport) {
  const points = new Map();
  let firstTarget;

  function measurePoints() {
    const [a, b = a] = points.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, distance: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (!points.size) firstTarget = event.target;
    points.set(event.pointerId, { x: event.x, y: event.y });
    event.target.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!points.has(event.pointerId)) return;
    const before = measurePoints();
    points.set(event.pointerId, { x: event.x, y: event.y });
    const after = measurePoints();
    if (before.distance && after.distance) {
      viewport.zoomBy(after.distance / before.distance, getAnchor(firstTarget, before));
    }
    viewport.panBy(after.x - before.x, after.y - before.y);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => points.delete(event.pointerId));
  }
  element.addEventListener("dblclick", (event) =>
    viewport.zoomBy(2, getAnchor(event.target, event)),
  );
}

function bindWheel(element, viewport) {
  const handleWheel = (event) => {
    event.preventDefault();
    const isInPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
    const pixels = event.deltaY * (isInPixels ? 1 : PIXELS_PER_WHEEL_LINE);
    const doubling = event.ctrlKey ? PINCH_PIXELS_PER_DOUBLING : WHEEL_PIXELS_PER_DOUBLING;
    viewport.zoomBy(2 ** (-pixels / doubling), getAnchor(event.target, event));
  };
  element.addEventListener("wheel", handleWheel, { passive: false });
}

function bindKeysAndButtons(element, viewport) {
  const zoomIn = () => viewport.zoomBy(ZOOM_FACTOR);
  const actions = {
    "+": zoomIn,
    "=": zoomIn,
    "-": () => viewport.zoomBy(1 / ZOOM_FACTOR),
    0: () => viewport.fit(),
    1: () => viewport.zoomTo(1),
    ArrowLeft: () => viewport.panBy(PAN_DISTANCE, 0),
    ArrowRight: () => viewport.panBy(-PAN_DISTANCE, 0),
    ArrowUp: () => viewport.panBy(0, PAN_DISTANCE),
    ArrowDown: () => viewport.panBy(0, -PAN_DISTANCE),
  };
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  });
  const buttonKeys = { "zoom-in": "+", "zoom-out": "-", "zoom-fit": "0", "zoom-actual": "1" };
  for (const [id, key] of Object.entries(buttonKeys))
    getElement(id).addEventListener("click", actions[key]);
}
