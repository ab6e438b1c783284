// The list of stored recordings. The address's fragment says which version is open in the editor, as in #version=3.

import { getFromLibrary, postToLibrary } from "./api.js";
import { Editor } from "./editor.js";
import { clock, element, saveAs } from "./transcript.js";

const find = (id) => document.getElementById(id);
const POLL_MS = 1000;
const EXCERPT_CHARACTERS = 70;

const dateOf = (seconds) => new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
const hasText = ({ state, seconds }) => state === "done" || (state === "failed" && seconds > 0);

function excerptOf(text, wanted) {
  const at = text.toLowerCase().indexOf(wanted.toLowerCase());
  if (at < 0) return [text.slice(0, 3 * EXCERPT_CHARACTERS)];
  const [from, end] = [Math.max(at - EXCERPT_CHARACTERS, 0), at + wanted.length];
  const after = text.slice(end, end + EXCERPT_CHARACTERS) + (end + EXCERPT_CHARACTERS < text.length ? "…" : "");
  return [(from > 0 ? "…" : "") + text.slice(from, at), element("mark", {}, text.slice(at, end)), after];
}

export class Library {
  #editor = new Editor(() => this.#adoptNewVersion());
  #timer = null;
  #requests = 0;
  #items = new Map(); // For each recording that is shown, its element and a description of what that shows.

  // `choices` returns the settings for a new job, and `onProblem` takes a message.
  constructor(choices, onProblem) {
    Object.assign(this, { choices, onProblem });
    find("library").hidden = false;
    for (const select of [find("format"), find("all-format")]) {
      select.append(find("formats").content.cloneNode(true));
      select.value = localStorage.getItem("format") ?? "docx";
      select.onchange = () => localStorage.setItem("format", select.value);
    }
    find("search").oninput = () => this.refresh();
    find("download-all").onclick = () =>
      this.#attempt(async () => saveAs(await (await getFromLibrary("/download-all", { format: find("all-format").value })).blob(), "transcripts.zip"));
    find("version").onchange = ({ target }) => (location.hash = `version=${target.value}`);
    find("title").onchange = ({ target }) =>
      postToLibrary("/rename", { recording: this.#editor.saver.recording, title: target.value }).catch((error) => this.#editor.notify(error.message));
    addEventListener("hashchange", () => this.#attempt(() => this.#navigate()));
    addEventListener("focus", () => this.refresh());
    this.#attempt(() => this.#navigate());
  }

  get isUnsaved() {
    return this.#editor.saver?.isUnsaved;
  }

  // Shows the list anew, and goes on doing so while a job is unfinished or the server cannot be reached.
  async refresh() {
    clearTimeout(this.#timer);
    if (this.#editor.saver) return;
    const [number, search] = [++this.#requests, find("search").value.trim()];
    const list = await getFromLibrary("", { search }).then((response) => response.json()).catch((error) => ({ error }));
    if (number !== this.#requests) return;
    if (list.error) find("nothing").textContent = list.error.message;
    else this.#draw(list, search);
    if (list.error || list.recordings.some(({ versions }) => versions.some(({ state }) => state === "waiting"))) {
      this.#timer = setTimeout(() => this.refresh(), POLL_MS);
    }
  }

  async #attempt(action) {
    this.onProblem("");
    await action().catch((error) => this.onProblem(error.message));
    this.refresh();
  }

  // An element is replaced only if it has changed, so that it keeps the focus.
  #draw({ recordings, running }, search) {
    const old = this.#items;
    this.#items = new Map();
    for (const recording of recordings) {
      const description = JSON.stringify([recording, search]);
      const known = old.get(recording.id);
      const item = known?.description === description ? known.item : this.#item(recording, search);
      this.#items.set(recording.id, { item, description });
      this.#showState(item, recording, running);
    }
    const items = [...this.#items.values()].map(({ item }) => item);
    for (const { item } of old.values()) if (!items.includes(item)) item.remove();
    items.forEach((item, index) => item.isConnected || find("recordings").insertBefore(item, find("recordings").children[index]));
    find("nothing").textContent = items.length > 0 ? "" : search ? "Nothing was found." : "Your recordings and transcripts will be kept here.";
    find("all").hidden = items.length === 0 || Boolean(search);
  }

  #item({ id, title, versions, match }, search) {
    const version = match?.version ?? versions.findLast(hasText)?.id;
    const href = `#${new URLSearchParams({ version, ...(match && { find: search }) })}`;
    const button = (text, action) => element("button", { ariaLabel: `${text}: ${title}`, onclick: () => this.#attempt(action) }, text);
    const about = element("div", { className: "about" },
      element(version ? "a" : "span", { className: "title", dir: "auto", href }, title),
      element("p", { className: "state" }),
      element("progress", { ariaLabel: "Progress" }),
      element("p", { className: "excerpt", dir: "auto" }, ...(match ? excerptOf(match.text, search) : [])));
    const rename = async () => {
      const name = prompt("Title", title)?.trim();
      if (name) await postToLibrary("/rename", { recording: id, title: name });
    };
    const transcribe = async () => {
      if (confirm(`Transcribe ${title} again, with the settings above? The present text is kept as an earlier version.`))
        await postToLibrary("/transcribe", { recording: id, ...this.choices() });
    };
    const remove = async () => {
      if (confirm(`Delete ${title}, with its sound and all its text? This cannot be undone.`)) await postToLibrary("/delete", { recording: id });
    };
    return element("li", {}, about, element("div", { className: "row" }, button("Rename", rename), button("Transcribe again", transcribe), button("Delete", remove)));
  }

  #showState(item, { created, versions, match }, running) {
    const [state, bar] = [item.querySelector(".state"), item.querySelector("progress")];
    const last = versions.at(-1) ?? { state: "failed", error: "It has no transcript." };
    const isRunning = versions.some(({ id }) => id === running?.version);
    const count = versions.filter(hasText).length;
    const facts = [dateOf(created), clock(last.seconds), count > 1 && `${count} versions`, last.revision > 0 && "corrected"];
    state.textContent = isRunning ? "Transcribing" : { waiting: "Waiting", failed: last.error, done: facts.filter(Boolean).join(" · ") }[last.state];
    state.classList.toggle("problem", last.state === "failed");
    bar.hidden = !isRunning;
    if (isRunning && running.fraction > 0) bar.value = running.fraction;
    if (!match) item.querySelector(".excerpt").textContent = isRunning ? running.text : "";
  }

  async #navigate() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    const { saver } = this.#editor;
    if (saver && !(await saver.flush()) && !confirm("Your last changes are not saved. Leave them?")) {
      return history.pushState(null, "", `#version=${saver.version}`);
    }
    this.#editor.close();
    this.#showEditor(false);
    if (!wanted.has("version")) return;
    const stored = await (await getFromLibrary("/version", { version: wanted.get("version") })).json();
    if (!stored.transcript) throw new Error("That transcript is not finished yet.");
    const version = await this.#offerVersions(stored.recording, stored.id);
    find("title").value = stored.title;
    this.#showEditor(true, stored.title);
    this.#editor.open(stored, [version.error, ...version.warnings]);
    if (wanted.has("find")) this.#editor.finder.show(true, wanted.get("find"));
  }

  #showEditor(isShown, title) {
    document.body.classList.toggle("editing", isShown);
    document.title = isShown ? `${title} – fluister` : "fluister";
    find("editor").hidden = !isShown;
    scrollTo(0, 0);
  }

  // Returns the entry of the version that is open.
  async #offerVersions(recording, current) {
    const { recordings } = await (await getFromLibrary("")).json();
    const versions = recordings.find(({ id }) => id === recording).versions.filter(hasText);
    const nameOf = ({ note, settings, revision }, index) => [`Version ${index + 1}`, note || settings.model, revision > 0 && "corrected"].filter(Boolean).join(", ");
    find("version").replaceChildren(...versions.map((version, index) => new Option(nameOf(version, index), version.id, false, version.id === current)));
    find("version").hidden = versions.length < 2;
    return versions.find(({ id }) => id === current);
  }

  #adoptNewVersion() {
    const { recording, version } = this.#editor.saver;
    history.replaceState(null, "", `#version=${version}`);
    this.#offerVersions(recording, version);
  }
}
