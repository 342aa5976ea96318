// A document from the API that a view reads. It is fetched on first use, and again after the app reports a change.

import { call } from "./api.js";
import { onSignOut, redraw } from "./state.js";

let generation = 0;
const everyResource = [];

/** Every resource is fetched again when it is next read. */
export function outdateResources() {
  generation += 1;
  redraw();
}

export function forgetResources() {
  everyResource.forEach((resource) => resource.forget());
}

onSignOut(forgetResources);

// The app reports no change to an agent's own files, so look again when the user arrives.
addEventListener("focus", outdateResources);
addEventListener("hashchange", outdateResources);

export class Resource {
  data = null;
  error = null;
  /** The path that `data` came from. The last answer stays on the page while another path loads. */
  dataPath = null;
  #path = null;
  #generation = null;
  #version;
  #request = null;
  #notBeforeMs = 0;
  #timer;
  #restMs;

  /** A busy agent reports many changes a second. One path is fetched at most once in `restMs`. */
  constructor(restMs) {
    this.#restMs = restMs;
    everyResource.push(this);
  }

  read(path) {
    if (path !== this.#path) {
      this.error = null;
      this.#fetch(path);
    } else if (this.#generation !== generation && !this.#request && !document.hidden) {
      const waitMs = this.#notBeforeMs - performance.now();
      clearTimeout(this.#timer);
      if (waitMs > 0) this.#timer = setTimeout(redraw, waitMs);
      else this.#fetch(path);
    }
    return this;
  }

  /** For a document that is costly to send: it is fetched again only for another `version`, or after a failure. */
  readVersion(path, version) {
    if (version !== this.#version) this.#path = this.dataPath = null;
    this.#version = version;
    return path === this.#path && !this.error ? this : this.read(path);
  }

  get isLoading() {
    return this.dataPath !== this.#path && !this.error;
  }

  /** Takes a newer document, such as the answer to a change, in place of any that is on its way. */
  accept(data) {
    this.#request = null;
    Object.assign(this, { data, dataPath: this.#path, error: null });
    redraw();
  }

  /** It alone is fetched again when it is next read. */
  outdate() {
    this.#generation = null;
    redraw();
  }

  retry() {
    this.#path = null;
    redraw();
  }

  /** Drops the document, and any that is on its way. */
  forget() {
    this.#request = this.#path = this.data = this.dataPath = this.error = null;
    redraw();
  }

  async #fetch(path) {
    const request = (this.#request = call("GET", path));
    this.#path = path;
    this.#generation = generation;
    const [{ value, reason }] = await Promise.allSettled([request]);
    if (request !== this.#request) return;
    this.#notBeforeMs = performance.now() + this.#restMs;
    if (value) return this.accept(value);
    this.#request = null;
    this.error = reason;
    // What was shown is still the best that is known, unless it answers another question or has been deleted.
    if (this.dataPath !== path || reason.status === 404) this.data = this.dataPath = null;
    redraw();
  }
}
