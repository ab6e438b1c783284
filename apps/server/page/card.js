// One file or recording on the page: its progress, its player, its text and its downloads.

import { formatTranscript } from "./api.js";
import { TranscriptView, clock, element, saveAs, warningOf } from "./transcript.js";

const languageNames = new Intl.DisplayNames(["en"], { type: "language" });
const nameOf = (language) => (language === "unknown" ? "Unknown language" : languageNames.of(language));

export class Card {
  stop = new AbortController();
  isUnsaved = false; // Whether it holds corrections or a recording that closing it would lose.
  #summary = null; // Set when the transcription has ended.

  constructor(name) {
    this.name = name;
    this.root = document.querySelector("#card").content.firstElementChild.cloneNode(true);
    this.root.card = this;
    this.audio = this.#find("audio");
    this.view = new TranscriptView(this.#find(".text"), this.audio, {
      onChange: () => (this.isUnsaved = true),
      onCorrect: (correcting) => this.#summary && this.#correct(correcting),
    });
    this.#find("h2").textContent = name;
    this.#find(".format").append(document.querySelector("#formats").content.cloneNode(true));
    this.#find(".close").onclick = () => this.#close();
    this.#find(".correct").onclick = ({ target }) => this.#correct(target.getAttribute("aria-pressed") === "false");
    this.#find(".copy").hidden = !navigator.clipboard;
    this.#find(".copy").onclick = () => this.#save(() => navigator.clipboard.writeText(this.view.text));
    this.#find(".download").onclick = () => this.#save(() => this.#download(this.#find(".format").value));
    this.audio.onerror = () => {
      this.audio.hidden = true;
      this.warn("This browser cannot play this file, so clicking a word will not play it.");
    };
    document.querySelector("#cards").prepend(this.root);
  }

  get isBusy() {
    return this.#summary === null;
  }

  setSound(blob) {
    this.sound = blob;
    Object.assign(this.audio, { src: URL.createObjectURL(blob), hidden: false });
  }

  // Without a fraction, the bar is indeterminate.
  setState(text, fraction) {
    if (this.#find(".state").textContent !== text) this.#find(".state").textContent = text;
    if (Number.isFinite(fraction)) this.#find("progress").value = Math.min(fraction, 1);
    else this.#find("progress").removeAttribute("value");
  }

  setProvisional(text) {
    this.#find(".provisional").textContent = text;
  }

  warn(message) {
    this.#find(".warnings").append(element("li", {}, message));
  }

  // `summary` has the fields of a transcript in JSON, except the segments.
  finish(summary, seconds) {
    this.#end(summary);
    this.view.doubts = summary.doubts ?? [];
    for (const warning of this.view.doubts.map(warningOf)) if (warning) this.warn(warning);
    this.view.redraw(false);
    this.#showSpeakers();
    const found = this.view.text ? nameOf(summary.language) : "No speech was found";
    const time = seconds === undefined ? "" : ` in ${seconds.toFixed(1)} s`;
    this.setState(`${found} · ${clock(summary.duration)}${time} on ${summary.placement.encode}`);
  }

  // Shows the error, and keeps the text received so far.
  fail(message) {
    this.#end({});
    this.setState(message);
    this.#find(".state").classList.add("problem");
  }

  #find(selector) {
    return this.root.querySelector(selector);
  }

  #end(summary) {
    this.#summary = summary;
    this.setProvisional("");
    this.#find("progress").hidden = true;
    this.#find(".close").textContent = "Remove";
    this.#find(".actions").hidden = !this.view.text;
  }

  // Shows a field with each speaker's name. Giving two speakers the same name merges them.
  #showSpeakers() {
    const fields = this.view.speakers.map((speaker) => {
      const field = element("input", { value: speaker, dir: "auto", maxLength: 50, className: this.view.colourOf(speaker) });
      field.setAttribute("aria-label", `Name of ${speaker}`);
      field.onchange = () => {
        const name = field.value.trim() || speaker;
        const merges = name !== speaker && this.view.speakers.includes(name);
        if (merges && !confirm(`Give all words of ${speaker} to ${name}? This cannot be undone.`)) return (field.value = speaker);
        this.view.rename(speaker, name);
        for (const turn of this.#summary.turns ?? []) if (turn.speaker === speaker) turn.speaker = name;
        this.view.redraw(this.#find(".correct").getAttribute("aria-pressed") === "true");
        if (merges) field.remove();
        speaker = field.value = name;
      };
      return field;
    });
    this.#find(".speakers").replaceChildren(...fields);
    this.#find(".speakers").hidden = this.#find("[value=rttm]").hidden = fields.length === 0;
  }

  #close() {
    if (this.isBusy) {
      this.stop.abort();
      return this.fail("Cancelled");
    }
    if (this.isUnsaved && !confirm(`The text of ${this.name} has not been downloaded. Remove it?`)) return;
    URL.revokeObjectURL(this.audio.src);
    this.root.remove();
    document.querySelector("#choose").focus();
  }

  #correct(correcting) {
    this.#find(".correct").setAttribute("aria-pressed", correcting);
    this.view.redraw(correcting);
  }

  async #save(action) {
    try {
      await action();
      this.isUnsaved = false;
    } catch (error) {
      this.warn(error.message);
    }
  }

  get transcript() {
    return { ...this.#summary, segments: this.view.segments };
  }

  async #download(format) {
    const title = this.name.replace(/(.)\.[^.]*$/, "$1");
    saveAs(await formatTranscript(this.transcript, format, title), `${title}.${format}`);
  }
}
