// Shows the text of one recording, and lets the user play from a word or correct it. The model's words are only ever
// inserted as text nodes, never as HTML.

import { retime } from "./retime.js";

export const DOUBTFUL_BELOW = 0.5;
export const SPEAKER_COLOURS = 8;
export const REASONS = {
  no_words: "Speech here may be missing",
  no_speech: "No speech was detected here",
  repetition: "The text repeats itself",
  low_probability: "The model is unsure of this part",
  lost_audio: "The file is damaged here",
  other_language: "Another language seems to be spoken here",
};

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours > 0 ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function saveAs(blob, name) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A message for a doubt that no marked word can show, or else nothing.
export function warningOf({ start, end, reason }) {
  if (reason === "no_words") return `Speech from ${clock(start)} to ${clock(end)} may be missing from the text.`;
  if (reason === "lost_audio") return `The text is incomplete: the sound from ${clock(start)} to ${clock(end)} could not be read.`;
}

export class TranscriptView {
  segments = [];
  doubts = [];
  #words = new WeakMap(); // Maps each word's element to the word.
  #current = null; // The only word that the Tab key can focus.
  #playing = null;
  #colours = new Map();

  constructor(root, audio, { onChange, onCorrect }) {
    Object.assign(this, { root, audio, onChange, onCorrect });
    root.addEventListener("click", ({ target }) => this.#words.has(target) && this.#play(target));
    root.addEventListener("keydown", (event) => this.#onKey(event));
    audio.addEventListener("timeupdate", () => this.#follow());
  }

  get text() {
    const spoken = this.segments.filter(({ text }) => text.trim());
    return spoken.map(({ text, speaker }) => (speaker ? `[${speaker}] ` : "") + text.trim()).join("\n");
  }

  // The names of the speakers, in order of appearance.
  get speakers() {
    return [...new Set(this.segments.map(({ speaker }) => speaker).filter(Boolean))];
  }

  // The class that gives a speaker its colour.
  colourOf(speaker) {
    if (!this.#colours.has(speaker)) this.#colours.set(speaker, `colour-${this.#colours.size % SPEAKER_COLOURS}`);
    return this.#colours.get(speaker);
  }

  rename(old, name) {
    if (!this.speakers.includes(name)) this.#colours.set(name, this.colourOf(old));
    for (const segment of this.segments) if (segment.speaker === old) segment.speaker = name;
    this.onChange();
  }

  // Adds `segment`, or redraws it if it is the last segment shown.
  show(segment) {
    const isAtEnd = this.root.scrollTop + this.root.clientHeight >= this.root.scrollHeight - 8;
    if (segment === this.segments.at(-1)) this.root.lastChild.remove();
    else this.segments.push(segment);
    this.root.append(this.#line(segment, false));
    this.#keepReachable();
    if (isAtEnd && this.audio.paused) this.root.scrollTop = this.root.scrollHeight;
  }

  redraw(correcting) {
    const focused = [...this.root.children].findIndex((line) => line.contains(document.activeElement));
    const scrolled = this.root.scrollTop;
    this.root.replaceChildren(...this.segments.map((segment) => this.#line(segment, correcting)));
    this.root.scrollTop = scrolled;
    this.#keepReachable();
    const target = this.root.children[focused]?.querySelector("textarea, .word");
    if (target) correcting ? target.focus() : this.#moveTo(target);
  }

  #line(segment, correcting) {
    const time = element("time", { onclick: () => this.#playFrom(segment.start) }, clock(segment.start));
    const words = correcting ? [] : segment.words.flatMap((word) => [word.word.match(/^\s*/)[0], this.#word(word, segment)]);
    const text = correcting ? this.#field(segment) : element("p", { dir: "auto" }, ...words);
    const line = element("div", { className: "segment", hidden: !correcting && words.length === 0 }, time, text);
    if (!segment.speaker) return line;
    line.classList.add("spoken", this.colourOf(segment.speaker));
    const before = this.segments.findLast(({ id, text }) => id < segment.id && text.trim());
    if (before?.speaker !== segment.speaker) line.prepend(element("b", { className: "speaker", dir: "auto" }, segment.speaker));
    return line;
  }

  #field(segment) {
    const field = element("textarea", { value: segment.text.trim(), dir: "auto", rows: 2 });
    field.setAttribute("aria-label", `Text at ${clock(segment.start)}`);
    const [before, lead] = [segment.words, segment.text.match(/^\s*/)[0]];
    field.addEventListener("input", () => {
      const text = field.value.trim().replace(/\s+/g, " ");
      segment.text = text && (before.length > 0 ? lead : " ") + text;
      segment.words = retime(before, segment.text, segment);
      segment.tokens = [];
      this.onChange();
    });
    return field;
  }

  #word(word, segment) {
    const doubt = this.doubts.find(({ start, end }) => start < word.end && word.start < end);
    const isChecked = segment.tokens?.length === 0 && word.probability === 1;
    const why = word.probability < DOUBTFUL_BELOW ? `The model is ${Math.round(100 * word.probability)}% sure` : REASONS[doubt?.reason];
    const made = element("span", { className: "word", tabIndex: -1 }, word.word.trim());
    if (why && !isChecked) Object.assign(made, { className: "word doubtful", title: why });
    this.#words.set(made, word);
    return made;
  }

  #keepReachable() {
    if (this.#current?.isConnected) return;
    this.#current = this.root.querySelector(".word");
    if (this.#current) this.#current.tabIndex = 0;
  }

  #moveTo(target) {
    if (!target) return;
    this.#current.tabIndex = -1;
    this.#current = target;
    target.tabIndex = 0;
    target.focus();
  }

  #play(target) {
    this.#moveTo(target);
    this.#playFrom(this.#words.get(target).start);
  }

  #playFrom(seconds) {
    if (this.audio.hidden) return;
    this.audio.currentTime = seconds;
    this.audio.play().catch(() => {}); // pause() may reject this. The element's error event reports real failures.
  }

  #follow() {
    const now = this.audio.currentTime;
    const line = this.root.children[this.segments.findIndex(({ end }) => now < end)];
    const spoken = [...(line?.querySelectorAll(".word") ?? [])].findLast((word) => this.#words.get(word).start <= now + 0.01);
    this.#playing?.classList.remove("playing");
    this.#playing = spoken;
    spoken?.classList.add("playing");
  }

  #onKey(event) {
    const { target, key } = event;
    if (target.tagName === "TEXTAREA" && key === "Escape" && !event.isComposing) return this.onCorrect(false);
    if (!this.#words.has(target) || event.altKey || event.ctrlKey || event.metaKey) return;
    const words = [...this.root.querySelectorAll(".word")];
    const starts = [...this.root.querySelectorAll(".word:first-of-type")];
    const [index, line] = [words.indexOf(target), starts.indexOf(target.parentNode.querySelector(".word"))];
    const forward = getComputedStyle(target).direction === "rtl" ? -1 : 1;
    const action = {
      ArrowRight: () => this.#moveTo(words[index + forward]),
      ArrowLeft: () => this.#moveTo(words[index - forward]),
      ArrowDown: () => this.#moveTo(starts[line + 1]),
      ArrowUp: () => this.#moveTo(starts[line - 1]),
      Home: () => this.#moveTo(words[0]),
      End: () => this.#moveTo(words.at(-1)),
      Enter: () => this.#play(target),
      " ": () => (this.audio.paused ? this.#play(target) : this.audio.pause()),
      F2: () => this.onCorrect(true),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
