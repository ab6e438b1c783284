// Shows one version of a transcript as paragraphs that can be corrected while the sound plays. Text is only ever inserted
// as text nodes, never as HTML.

import { formatTranscript } from "./api.js";
import { doubtfulWords, samePlace, speakersOf, splitAt, startOf, textOf, transcriptOf, withParagraphs, withRenamedSpeaker, withSpeaker, withText, wordsOf } from "./document.js";
import { Finder } from "./finder.js";
import { Marks, cursorIn, rangeOf } from "./highlights.js";
import { Player } from "./player.js";
import { Saver } from "./saver.js";
import { SPEAKER_COLOURS, clock, element, saveAs, warningOf } from "./transcript.js";

const find = (id) => document.getElementById(id);
const STEP_SECONDS = 3;
// Typing in one paragraph is undone in one step, unless it pauses this long.
const UNDO_PAUSE_MS = 1000;
// The view does not follow the sound for this long after the user has typed or scrolled.
const HOLD_VIEW_MS = 4000;

export class Editor {
  saver = null;
  #rows = new Map(); // The element of each paragraph that is shown.
  #speakers = [];
  #undo = [];
  #redo = [];
  #typing = { field: null, time: 0 };
  #cursor = { index: 0, offset: 0 }; // The last position, which stays known when a button takes the focus.
  #heldUntil = 0;
  #doubtful = new Marks("doubtful", 0);
  #playing = new Marks("playing", 1);

  // `onNewVersion` is called when this tab's text has become a version of its own.
  constructor(onNewVersion) {
    this.onNewVersion = onNewVersion;
    this.player = new Player(find("player"), find("speed"), (text) => this.notify(text));
    this.finder = new Finder(this);
    const root = find("paragraphs");
    root.addEventListener("input", ({ target }) => target.tagName === "P" && this.#onInput(target));
    root.addEventListener("beforeinput", (event) => this.#beforeInput(event));
    root.addEventListener("click", ({ target }) => target.tagName === "P" && find("player").paused && this.#seekToCursor());
    document.addEventListener("selectionchange", () => this.#noteCursor());
    document.addEventListener("keydown", (event) => this.saver && this.#onKey(event));
    for (const type of ["wheel", "touchmove"]) addEventListener(type, () => this.#holdView(), { passive: true });
    addEventListener("focus", () => this.saver?.refresh());
    document.addEventListener("visibilitychange", () => document.hidden && this.saver?.flush());
    find("player").addEventListener("seeked", () => this.#follow());
    setInterval(() => find("player").paused || this.#follow(), 80);

    find("step-back").onclick = () => this.player.step(-STEP_SECONDS);
    find("next-doubt").onclick = () => this.#goToNextDoubt();
    find("split").onclick = () => this.#split();
    find("undo").onclick = () => this.#travel(this.#undo, this.#redo);
    find("redo").onclick = () => this.#travel(this.#redo, this.#undo);
    find("no-sound").onclick = () => this.player.usePlayableCopy();
    find("download").onclick = () => this.#download(find("format").value).catch((error) => this.notify(error.message));
  }

  get document() {
    return this.saver.document;
  }

  get paragraphs() {
    return this.saver?.document.paragraphs ?? [];
  }

  fieldAt(index) {
    return this.#rows.get(this.paragraphs[index]).lastChild;
  }

  // `stored` comes from the route /version. `warnings` are those of its job.
  open(stored, warnings) {
    this.saver = new Saver(stored, {
      onState: (text, isProblem = false) => Object.assign(find("saved"), { textContent: text, className: isProblem ? "problem" : "" }),
      onSaved: () => this.saver && this.player.showSubtitles(this.saver.version),
      onMerged: () => this.saver && this.#restart(),
      onConflict: () => {
        this.notify("Another tab changed the same paragraph. Your text is now a version of its own, and the other is in the list of versions.");
        this.onNewVersion();
      },
    });
    this.#cursor = { index: 0, offset: 0 };
    this.notify("");
    find("saved").textContent = "";
    const messages = [...warnings, ...stored.transcript.doubts.map(warningOf), this.paragraphs.length === 0 && "No speech was found."];
    find("warnings").replaceChildren(...messages.filter(Boolean).map((message) => element("li", {}, message)));
    this.#restart();
    this.player.open(stored.recording, stored.id);
  }

  close() {
    this.saver?.abandon();
    this.saver = null;
    this.player.close();
    this.finder.show(false);
    this.#draw();
  }

  notify(text) {
    Object.assign(find("notice"), { textContent: text, hidden: !text });
  }

  change(document) {
    this.#remember();
    this.saver.change(document);
    this.#draw();
  }

  // Scrolls to `range` if it is out of sight or under the controls.
  reveal(range) {
    const top = find("desk").getBoundingClientRect().bottom;
    const box = range.getBoundingClientRect();
    if (box.top < top || box.bottom > innerHeight - 40) scrollBy(0, box.top - top - (innerHeight - top) / 3);
  }

  // Undoing past a merge would silently revert another tab's changes.
  #restart() {
    const hasFocus = find("paragraphs").contains(document.activeElement);
    const { index, offset } = this.#cursor;
    const before = [...find("paragraphs").children][index];
    const shown = [...this.#rows].find(([, row]) => row === before)?.[0];
    [this.#undo, this.#redo] = [[], []];
    this.#draw();
    if (hasFocus && shown) this.#putCursor(...samePlace(shown, offset, this.paragraphs));
  }

  #remember() {
    this.#undo.push({ document: this.document, ...this.#cursor });
    this.#redo = [];
    this.#typing.field = null;
  }

  #travel(from, to) {
    if (from.length === 0) return;
    const { document, index, offset } = from.pop();
    to.push({ document: this.document, ...this.#cursor });
    this.#typing.field = null;
    this.saver.change(document);
    this.#draw();
    this.#putCursor(Math.min(index, this.paragraphs.length - 1), offset);
  }

  // Makes elements only for the paragraphs that have changed.
  #draw() {
    const speakers = this.saver ? speakersOf(this.document) : [];
    const hasSameSpeakers = JSON.stringify(speakers) === JSON.stringify(this.#speakers);
    this.#speakers = speakers;
    const old = this.#rows;
    this.#rows = new Map(this.paragraphs.map((paragraph) => [paragraph, (hasSameSpeakers && old.get(paragraph)) || this.#row(paragraph)]));
    for (const [paragraph, row] of old) {
      if (this.#rows.get(paragraph) === row) continue;
      this.#doubtful.set(row.lastChild, []);
      row.remove();
    }
    let next = find("paragraphs").firstChild;
    for (const [paragraph, row] of this.#rows) {
      if (row === next) {
        next = next.nextSibling;
      } else {
        find("paragraphs").insertBefore(row, next);
        this.#markDoubts(paragraph);
      }
    }
    if (!hasSameSpeakers) this.#drawNames();
    this.#afterChange();
  }

  #afterChange() {
    find("undo").disabled = this.#undo.length === 0;
    find("redo").disabled = this.#redo.length === 0;
    this.#playing.clear();
    this.finder.update();
  }

  #markDoubts(paragraph) {
    this.#doubtful.set(this.#rows.get(paragraph).lastChild, doubtfulWords(paragraph, this.document.rest.doubts));
  }

  #colourOf(speaker) {
    return speaker ? `colour-${this.#speakers.indexOf(speaker) % SPEAKER_COLOURS}` : "";
  }

  #row(paragraph) {
    const time = clock(startOf(paragraph));
    const play = element("button", { tabIndex: -1, ariaLabel: `Play from ${time}`, onclick: () => this.player.playFrom(startOf(paragraph)) }, `▶ ${time}`);
    const choices = [...(paragraph.speaker ? [] : [""]), ...this.#speakers].map((name) => new Option(name || "Speaker", name, false, name === paragraph.speaker));
    const speaker = element("select", { ariaLabel: `Speaker at ${time}` }, ...choices, new Option("New speaker…"));
    speaker.onchange = () => {
      const name = speaker.selectedIndex === choices.length ? prompt("Name of the new speaker")?.trim() : speaker.value;
      if (!name) return (speaker.value = paragraph.speaker);
      const index = this.#indexOf(speaker);
      this.change(withSpeaker(this.document, index, name));
      this.fieldAt(index).parentNode.querySelector("select").focus();
    };
    const field = element("p", { contentEditable: "plaintext-only", dir: "auto", spellcheck: false, role: "textbox", ariaLabel: `Text at ${time}` }, textOf(paragraph));
    return element("div", { className: `paragraph ${this.#colourOf(paragraph.speaker)}` }, element("div", { className: "row" }, play, speaker), field);
  }

  // Giving two speakers the same name merges them.
  #drawNames() {
    const fields = find("names").children;
    while (fields.length > this.#speakers.length) fields[fields.length - 1].remove();
    this.#speakers.forEach((speaker, index) => {
      const field = fields[index] ?? find("names").appendChild(element("input", { dir: "auto", maxLength: 50 }));
      Object.assign(field, { value: speaker, className: this.#colourOf(speaker), ariaLabel: `Name of ${speaker}` });
      field.onchange = () => (field.value.trim() ? this.change(withRenamedSpeaker(this.document, speaker, field.value.trim())) : (field.value = speaker));
    });
  }

  #indexOf(node) {
    return [...find("paragraphs").children].findIndex((row) => row.contains(node));
  }

  #noteCursor() {
    const index = this.#indexOf(getSelection().focusNode);
    if (index >= 0 && this.fieldAt(index).contains(getSelection().focusNode)) this.#cursor = { index, offset: cursorIn(this.fieldAt(index)) };
  }

  #putCursor(index, from, to = from) {
    const field = this.fieldAt(index);
    const range = rangeOf(field, from, to);
    field.focus({ preventScroll: true });
    getSelection().setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
    this.#cursor = { index, offset: to };
    this.reveal(rangeOf(field, from, to + 1));
  }

  #holdView() {
    this.#heldUntil = performance.now() + HOLD_VIEW_MS;
  }

  // The element already shows the new text, so it is kept, and with it the cursor and any text that is being composed.
  #onInput(field) {
    const index = this.#indexOf(field);
    const before = this.paragraphs[index];
    const after = withText(before, field.textContent.replace(/[\n\t]/g, " "));
    if (field !== this.#typing.field || performance.now() - this.#typing.time > UNDO_PAUSE_MS) this.#remember();
    this.#typing = { field, time: performance.now() };
    this.#rows.delete(before);
    this.#rows.set(after, field.parentNode);
    this.saver.change(withParagraphs(this.document, index, 1, after));
    this.#markDoubts(after);
    this.#holdView();
    this.#afterChange();
  }

  // A phone's keyboard sends no key events, so these are recognized by their effect.
  #beforeInput(event) {
    this.#noteCursor();
    const { index } = this.#cursor;
    const action = {
      insertParagraph: () => this.#split(),
      insertLineBreak: () => this.#split(),
      historyUndo: find("undo").onclick,
      historyRedo: find("redo").onclick,
      deleteContentBackward: this.#isAtEdge(-1) && (() => this.#join(index)),
      deleteContentForward: this.#isAtEdge(1) && (() => this.#join(index + 1)),
    }[event.inputType];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #split() {
    const { index, offset } = this.#cursor;
    const parts = this.paragraphs[index] && splitAt(this.paragraphs[index], offset);
    if (!parts) return this.#isAtEdge(1) && this.#addSpace(index);
    this.change(withParagraphs(this.document, index, 1, ...parts));
    this.#putCursor(index + 1, 0);
  }

  // A paragraph needs words with times, so none starts after the last word. What is typed next must not stick to that word.
  #addSpace(index) {
    const text = `${textOf(this.paragraphs[index]).trimEnd()} `;
    this.change(withParagraphs(this.document, index, 1, withText(this.paragraphs[index], text)));
    this.#putCursor(index, text.length);
  }

  // Whether the cursor is at the start (-1) or at the end (1) of its paragraph.
  #isAtEdge(side) {
    const paragraph = this.paragraphs[this.#cursor.index];
    return Boolean(paragraph) && getSelection().isCollapsed && this.#cursor.offset === (side < 0 ? 0 : textOf(paragraph).length);
  }

  // An arrow key at the edge of a paragraph goes on to the next. Returns that action, or else nothing.
  #crossing(event, side) {
    if (event.target.tagName !== "P" || event.shiftKey) return;
    this.#noteCursor();
    const index = this.#cursor.index + side;
    if (this.#isAtEdge(side) && this.paragraphs[index]) return () => this.#putCursor(index, side < 0 ? textOf(this.paragraphs[index]).length : 0);
  }

  // Joins the paragraph at `index` to the one before it.
  #join(index) {
    if (index === 0 || index === this.paragraphs.length) return;
    const [first, second] = this.paragraphs.slice(index - 1, index + 1);
    const joined = { ...first, segments: [...first.segments, ...second.segments] };
    this.change(withParagraphs(withSpeaker(this.document, index, first.speaker), index - 1, 2, joined));
    this.#putCursor(index - 1, textOf(first).length);
  }

  #timeAtCursor() {
    this.#noteCursor();
    const paragraph = this.paragraphs[this.#cursor.index];
    return paragraph ? (wordsOf(paragraph).find(({ to }) => to >= this.#cursor.offset)?.start ?? startOf(paragraph)) : 0;
  }

  #seekToCursor() {
    this.#holdView();
    find("player").currentTime = this.#timeAtCursor();
  }

  #goToNextDoubt() {
    const doubts = this.paragraphs.flatMap((paragraph, index) => doubtfulWords(paragraph, this.document.rest.doubts).map((word) => ({ ...word, index })));
    const { index, offset } = this.#cursor;
    const next = doubts.find((word) => word.index > index || (word.index === index && word.from >= offset)) ?? doubts[0];
    if (!next) return (find("saved").textContent = "No doubts are left");
    this.#putCursor(next.index, next.from, next.to);
    this.#holdView();
    this.player.playFrom(Math.max(next.start - 1, 0));
  }

  #follow() {
    const now = find("player").currentTime + 0.01;
    const index = this.paragraphs.findLastIndex((paragraph) => startOf(paragraph) <= now);
    const word = index >= 0 && wordsOf(this.paragraphs[index]).findLast(({ start }) => start <= now);
    this.#playing.clear();
    if (!word) return;
    this.#playing.set(this.fieldAt(index), [word]);
    if (performance.now() > this.#heldUntil) this.reveal(rangeOf(this.fieldAt(index), word.from, word.to));
  }

  #onKey(event) {
    if (event.isComposing || event.altKey) return;
    const withControl = {
      enter: () => this.player.playFrom(this.#timeAtCursor()),
      h: () => this.finder.show(true),
      ...(event.target.tagName !== "INPUT" && { z: find(event.shiftKey ? "redo" : "undo").onclick, y: find("redo").onclick }),
    };
    const alone = {
      escape: () => this.player.toggle(),
      f1: () => this.player.step(-STEP_SECONDS),
      f2: () => this.player.step(STEP_SECONDS),
      f3: () => this.player.changeSpeed(-1),
      f4: () => this.player.changeSpeed(1),
      f8: () => this.#goToNextDoubt(),
      ...(event.key === "ArrowUp" && { arrowup: this.#crossing(event, -1) }),
      ...(event.key === "ArrowDown" && { arrowdown: this.#crossing(event, 1) }),
    };
    const action = (event.ctrlKey || event.metaKey ? withControl : alone)[event.key?.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  // It uses the text that is shown, so it also works if that cannot be saved.
  async #download(format) {
    const title = find("title").value;
    saveAs(await formatTranscript(transcriptOf(this.document), format, title, true), `${title}.${format}`);
  }
}
