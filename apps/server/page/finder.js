// The editor's find and replace. It ignores case.

import { textOf, withReplacement } from "./document.js";
import { Marks, rangeOf } from "./highlights.js";

const find = (id) => document.getElementById(id);
const MAX_MARKS = 2000;

export class Finder {
  #found = new Marks("found", 2);
  #chosen = new Marks("chosen", 3);
  #matches = []; // Each has its paragraph's `index`, and the offsets `from` and `to`.
  #current = 0;

  constructor(editor) {
    this.editor = editor;
    find("open-find").onclick = () => this.show(find("find-form").hidden);
    find("find").oninput = () => this.#go(0);
    find("find-form").onsubmit = (event) => {
      event.preventDefault();
      this.#go(this.#current + 1);
    };
    find("replace").onclick = () => this.#replace(this.#matches.slice(this.#current, this.#current + 1));
    find("replace-all").onclick = () => this.#replace(this.#matches);
  }

  show(isShown, text = find("find").value) {
    find("find-form").hidden = !isShown;
    find("open-find").setAttribute("aria-pressed", isShown);
    find("find").value = text;
    if (isShown) find("find").select();
    this.#go(0);
  }

  // Call it whenever the text has changed.
  update() {
    const wanted = find("find-form").hidden ? "" : find("find").value;
    const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
    const inParagraph = (paragraph, index) => [...textOf(paragraph).matchAll(pattern)].map((match) => ({ index, from: match.index, to: match.index + match[0].length }));
    this.#matches = wanted ? this.editor.paragraphs.flatMap(inParagraph) : [];
    this.#current %= Math.max(this.#matches.length, 1);
    this.#found.clear();
    this.#chosen.clear();
    for (const [index, spans] of Map.groupBy(this.#matches.slice(0, MAX_MARKS), ({ index }) => index)) this.#found.set(this.editor.fieldAt(index), spans);
    const match = this.#matches[this.#current];
    if (match) this.#chosen.set(this.editor.fieldAt(match.index), [match]);
    find("matches").textContent = match ? `${this.#current + 1} of ${this.#matches.length}` : wanted && "Not found";
  }

  #go(number) {
    this.#current = number;
    this.update();
    const match = this.#matches[this.#current];
    if (match) this.editor.reveal(rangeOf(this.editor.fieldAt(match.index), match.from, match.to));
  }

  #replace(matches) {
    if (matches.length === 0) return;
    const [paragraphs, count] = [[...this.editor.paragraphs], this.#matches.length];
    for (const { index, from, to } of matches.toReversed()) paragraphs[index] = withReplacement(paragraphs[index], from, to, find("replacement").value);
    this.editor.change({ ...this.editor.document, paragraphs });
    // The replacement may itself hold matches, which are passed over.
    this.#go(this.#current + Math.max(this.#matches.length - count + 1, 0));
  }
}
