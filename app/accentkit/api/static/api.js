// Talking to the service. Paths are relative, so the page also works under a prefix.

import { byId } from "./dom.js";

let key = "";
export const useKey = (value) => (key = value);

export async function request(path, fields, signal) {
  const options = { signal, headers: key ? { Authorization: `Bearer ${key}` } : {} };
  if (fields) {
    options.method = "POST";
    options.body = new FormData();
    for (const [name, values] of Object.entries(fields)) {
      for (const value of [values ?? []].flat()) options.body.append(name, value);
    }
  }
  const response = await fetch(path, options);
  if (response.status === 401) byId("key-form").hidden = false;
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.detail ?? `The service answered with status ${response.status}.`);
  }
  return response.headers.get("Content-Type") === "audio/wav" ? response.blob() : response.json();
}

/** Run one task at a time for a part of the page: a new one cancels the one before. */
export function latestOnly(busy, errorLine) {
  let current = new AbortController();
  return async (task) => {
    current.abort();
    const { signal } = (current = new AbortController());
    errorLine.textContent = "";
    busy.ariaBusy = "true";
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) errorLine.textContent = error.message;
    }
    if (!signal.aborted) busy.ariaBusy = "false";
  };
}

export function asCurl(file, model) {
  const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  // Inside double quotes, curl takes commas and semicolons as part of the name.
  const upload = `file=@"${file.name.replace(/["\\]/g, "\\$&")}"`;
  const auth = key ? ' -H "Authorization: Bearer $ACCENTKIT_API_KEY"' : "";
  const url = new URL("classify", location.href).href;
  return `curl${auth} -F ${forShell(upload)} --form-string ${forShell(`model=${model}`)} ${forShell(url)}`;
}
