// Marks ranges of text without changing the DOM, so that marks never disturb the cursor or the typing.

function pointAt(root, offset) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); offset -= node.length) if (offset <= node.length) return [node, offset];
  return [root, root.childNodes.length];
}

// The range between two offsets of an element's text.
export function rangeOf(root, from, to = from) {
  const range = new Range();
  range.setStart(...pointAt(root, from));
  range.setEnd(...pointAt(root, to));
  return range;
}

// The offset of the cursor in an element's text.
export function cursorIn(root) {
  const range = new Range();
  range.setStart(root, 0);
  range.setEnd(getSelection().focusNode, getSelection().focusOffset);
  return range.toString().length;
}

// The marks of one ::highlight() style.
export class Marks {
  #highlight = new Highlight();
  #ranges = new Map(); // By element.

  constructor(name, priority) {
    this.#highlight.priority = priority;
    CSS.highlights.set(name, this.#highlight);
  }

  // Replaces the marks in one element. Each span has the offsets `from` and `to`.
  set(root, spans) {
    for (const range of this.#ranges.get(root) ?? []) this.#highlight.delete(range);
    const ranges = spans.map(({ from, to }) => new StaticRange(rangeOf(root, from, to)));
    for (const range of ranges) this.#highlight.add(range);
    if (ranges.length > 0) this.#ranges.set(root, ranges);
    else this.#ranges.delete(root);
  }

  clear() {
    this.#highlight.clear();
    this.#ranges.clear();
  }
}
