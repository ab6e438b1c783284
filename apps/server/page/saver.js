// Saves one version of a transcript shortly after each change, and keeps trying while the server cannot be reached.
//
// A save names the revision that it is based on, and the server refuses it if another tab has saved since. The two sets of
// changes are then merged. If they touch the same paragraph, this tab's text becomes a new version, so both are kept.

import { fileOf, getFromLibrary, postToLibrary } from "./api.js";
import { documentOf, merged, transcriptOf } from "./document.js";

const DELAY_MS = 400;
const RETRY_MS = 2000;

export class Saver {
  #timer = null;
  #queue = Promise.resolve(); // Requests run one after another.

  // `stored` comes from the route /version. `onState` gets a text, and whether it is a problem.
  constructor(stored, listeners) {
    this.document = this.saved = documentOf(stored.transcript);
    Object.assign(this, { version: stored.id, recording: stored.recording, revision: stored.revision }, listeners);
  }

  get isUnsaved() {
    return this.document !== this.saved;
  }

  change(document) {
    this.document = document;
    this.onState("Saving…");
    this.#timer ??= setTimeout(() => this.flush(), DELAY_MS);
  }

  // Resolves to whether everything is saved.
  flush() {
    clearTimeout(this.#timer);
    this.#timer = null;
    return (this.#queue = this.#queue.then(async () => {
      try {
        while (this.isUnsaved) await this.#save();
        this.onState("Saved");
        return true;
      } catch (error) {
        this.onState(`Not saved: ${error.message}`, true);
        this.#timer ??= setTimeout(() => this.flush(), RETRY_MS);
        return false;
      }
    }));
  }

  // Takes in what other tabs have saved.
  refresh() {
    this.#queue = this.#queue.then(() => this.#catchUp()).catch(() => {}); // A later save reports any problem.
  }

  abandon() {
    this.saved = this.document;
  }

  async #save() {
    const document = this.document;
    try {
      ({ revision: this.revision } = await postToLibrary("/save", { version: this.version, revision: this.revision }, fileOf(transcriptOf(document))));
      this.saved = document;
      this.onSaved();
    } catch (error) {
      if (error.code !== "changed_elsewhere") throw error;
      await this.#catchUp();
    }
  }

  async #catchUp() {
    const stored = await (await getFromLibrary("/version", { version: this.version })).json();
    if (stored.revision === this.revision) return;
    const theirs = documentOf(stored.transcript);
    const both = this.isUnsaved ? merged(this.saved, this.document, theirs) : theirs;
    if (both) {
      Object.assign(this, { document: both, saved: theirs, revision: stored.revision });
      return this.onMerged();
    }
    const mine = this.document;
    const { version } = await postToLibrary("/add-version", { recording: this.recording, note: "from another tab" }, fileOf(transcriptOf(mine)));
    Object.assign(this, { version, revision: 0, saved: mine });
    this.onConflict();
  }
}
