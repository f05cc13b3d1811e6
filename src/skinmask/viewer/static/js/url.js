// The state of the page in the URL fragment, which browsers do not send to any server.

const RETRY_DELAY_MS = 500;
const FILE_PARAMETERS = { image: "image", groundTruth: "ground_truth" };

let retryTimer;

/** Load `options` from the URL, and return {image, groundTruth}, each {key, name} or null. */
export function readUrl(options) {
  const parameters = new URLSearchParams(location.hash.slice(1));
  options.loadValues(parameters);
  const files = {};
  for (const [role, parameter] of Object.entries(FILE_PARAMETERS)) {
    const key = parameters.get(parameter);
    files[role] = key
      ? { key, name: parameters.get(`${parameter}_name`) ?? `The ${parameter}` }
      : null;
  }
  return files;
}

export function writeUrl(options, files) {
  const parameters = new URLSearchParams();
  for (const [role, parameter] of Object.entries(FILE_PARAMETERS)) {
    if (!files[role]) continue;
    parameters.set(parameter, files[role].key);
    parameters.set(`${parameter}_name`, files[role].name);
  }
  for (const [key, value] of options.listChangedValues()) parameters.set(key, value);
  replaceFragment(`${parameters}`);
}

/** Browsers limit the rate of history updates: beyond it, some throw and others do nothing. */
function replaceFragment(fragment) {
  clearTimeout(retryTimer);
  if (location.hash.slice(1) === fragment) return;
  retryTimer = setTimeout(replaceFragment, RETRY_DELAY_MS, fragment);
  try {
    history.replaceState(null, "", `#${fragment}`);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
}
