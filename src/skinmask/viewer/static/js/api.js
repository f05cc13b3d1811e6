// Requests to the server. Aborting a request cancels its job there.

/** The server no longer has the image: it was evicted, or the server restarted. */
export class UnknownImageError extends Error {}

/** GET `path`, or POST `body` to it if that is defined. */
export async function sendRequest(path, { body, signal } = {}) {
  let response;
  try {
    response = await fetch(path, { method: body === undefined ? "GET" : "POST", body, signal });
  } catch {
    signal?.throwIfAborted();
    const command = `skinmask view --port ${location.port || 80}`;
    throw new Error(`The server is not responding. Start it again with “${command}”, then retry.`);
  }
  if (response.ok) return response;
  const content = await response.json().catch(() => ({}));
  const message = content.error ?? `the server failed with status ${response.status}`;
  throw response.status === 410 ? new UnknownImageError(message) : new Error(message);
}

export async function fetchJson(path, options) {
  const content = await (await sendRequest(path, options)).json();
  options?.signal?.throwIfAborted();
  return content;
}

export function getImagePath(imageKey) {
  return `images/${encodeURIComponent(imageKey)}`;
}

/** Runs one asynchronous task at a time: starting a task aborts the previous one. */
export class LatestTask {
  #controller = null;

  get isRunning() {
    return this.#controller !== null;
  }

  /** Call `task(signal)`, then `onSuccess` or `onError`, unless the task was aborted meanwhile. */
  async run(task, onSuccess, onError) {
    this.abort();
    const controller = (this.#controller = new AbortController());
    const [outcome] = await Promise.allSettled([task(controller.signal)]);
    if (controller.signal.aborted) return;
    this.abort(); // After a failure, other requests of the task may still be in progress.
    if (outcome.status === "fulfilled") onSuccess(outcome.value);
    else onError(outcome.reason);
  }

  abort() {
    this.#controller?.abort();
    this.#controller = null;
  }
}
