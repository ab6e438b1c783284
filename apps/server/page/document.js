// A transcript as the editor sees it: a list of paragraphs, each with a speaker and segments. No function here changes its
// arguments, so an older document can be kept for undoing, and shares all unchanged paragraphs with the newer one.

import { retime } from "./retime.js";
import { DOUBTFUL_BELOW } from "./transcript.js";

const MAX_TURN_MARGIN = 0.5;

export function documentOf({ segments, turns, ...rest }) {
  const paragraphs = [];
  for (const { speaker = "", paragraph, ...segment } of segments) {
    if (paragraph || speaker !== paragraphs.at(-1)?.speaker) paragraphs.push({ speaker, segments: [] });
    paragraphs.at(-1).segments.push({ ...segment, words: segment.words?.length ? segment.words : retime([], segment.text, segment) });
  }
  return { rest, turns: turns ?? [], paragraphs };
}

export function transcriptOf({ rest, turns, paragraphs }) {
  const segments = paragraphs.flatMap(({ speaker, segments }) => segments.map((segment, index) => ({ ...segment, speaker, paragraph: index === 0 })));
  return { ...rest, text: undefined, segments, turns };
}

export const startOf = (paragraph) => paragraph.segments[0].start;
export const speakersOf = ({ paragraphs }) => [...new Set(paragraphs.map(({ speaker }) => speaker).filter(Boolean))];

// Offsets count from the start of the text that is shown, which leaves out the space before the first word.
const wholeText = (paragraph) => paragraph.segments.map(({ text }) => text).join("");
const leadOf = (paragraph) => (wholeText(paragraph).startsWith(" ") ? 1 : 0);
export const textOf = (paragraph) => wholeText(paragraph).slice(leadOf(paragraph));

const knownWords = new WeakMap();

// Each word with the offsets `from` and `to` of its letters, and the indices of its segment and within that.
export function wordsOf(paragraph) {
  if (knownWords.has(paragraph)) return knownWords.get(paragraph);
  const text = textOf(paragraph);
  let to = 0;
  const words = paragraph.segments.flatMap((segment, segmentIndex) =>
    segment.words.map((word, index) => {
      const from = Math.max(to, text.indexOf(word.word.trim(), to));
      to = Math.min(from + word.word.trim().length, text.length);
      return { ...word, from, to, segmentIndex, index };
    }),
  );
  knownWords.set(paragraph, words);
  return words;
}

// A word that the user has typed has a probability of 1.
export function doubtfulWords(paragraph, doubts = []) {
  const isInDoubt = (word) => doubts.some(({ start, end }) => start < word.end && word.start < end);
  return wordsOf(paragraph).filter((word) => word.probability < DOUBTFUL_BELOW || (word.probability < 1 && isInDoubt(word)));
}

// Replaces a range of the text. The segments that it touches become one, whose unchanged words keep their times.
export function withReplacement(paragraph, from, to, inserted) {
  const [whole, lead] = [wholeText(paragraph), leadOf(paragraph)];
  let length = 0;
  const ends = paragraph.segments.map(({ text }) => (length += text.length));
  // Text that is added between two segments belongs to the first, and so does removing the space between them.
  const startsInWord = from < to && /\S/.test(whole[from + lead]);
  const first = ends.findIndex((end) => end >= from + lead + (startsInWord ? 1 : 0));
  const last = Math.max(first, ends.findIndex((end) => end >= to + lead));
  const touched = paragraph.segments.slice(first, last + 1);
  const text = whole.slice(ends[first - 1] ?? 0, from + lead) + inserted + whole.slice(to + lead, ends[last]);
  const joined = { ...touched[0], end: touched.at(-1).end, text, tokens: [] };
  joined.words = retime(touched.flatMap(({ words }) => words), text.trimEnd(), joined);
  return { ...paragraph, segments: paragraph.segments.toSpliced(first, touched.length, joined) };
}

export function withText(paragraph, text) {
  const old = textOf(paragraph);
  let [same, sameAtEnd] = [0, 0];
  while (same < Math.min(old.length, text.length) && old[same] === text[same]) ++same;
  while (same + sameAtEnd < Math.min(old.length, text.length) && old.at(-1 - sameAtEnd) === text.at(-1 - sameAtEnd)) ++sameAtEnd;
  return withReplacement(paragraph, same, old.length - sameAtEnd, text.slice(same, text.length - sameAtEnd));
}

// Returns two paragraphs, of which the second starts with the first whole word from `offset` on. Null if one would be empty.
export function splitAt(paragraph, offset) {
  const words = wordsOf(paragraph);
  const word = words.find(({ from }) => from >= offset);
  if (!word || word === words[0]) return null;
  const segment = paragraph.segments[word.segmentIndex];
  const partOf = (own) => ({ ...segment, start: own[0].start, end: own.at(-1).end, text: own.map(({ word }) => word).join(""), words: own, tokens: [] });
  const [head, tail] = word.index === 0 ? [[], segment] : [[{ ...partOf(segment.words.slice(0, word.index)), start: segment.start }], partOf(segment.words.slice(word.index))];
  return [
    { ...paragraph, segments: [...paragraph.segments.slice(0, word.segmentIndex), ...head] },
    { ...paragraph, segments: [tail, ...paragraph.segments.slice(word.segmentIndex + 1)] },
  ];
}

// The index and the offset in `paragraphs` of a place in an older paragraph, found by the time of its word.
export function samePlace(paragraph, offset, paragraphs) {
  const unchanged = paragraphs.findIndex((one) => startOf(one) === startOf(paragraph) && textOf(one) === textOf(paragraph));
  if (unchanged >= 0) return [unchanged, offset];
  const word = wordsOf(paragraph).findLast(({ from }) => from <= offset) ?? { start: startOf(paragraph), from: 0 };
  const index = Math.max(paragraphs.findLastIndex((one) => startOf(one) <= word.start), 0);
  const now = wordsOf(paragraphs[index]).findLast(({ start }) => start <= word.start);
  return [index, Math.min((now?.from ?? 0) + offset - word.from, textOf(paragraphs[index]).length)];
}

export const withParagraphs = (old, index, count, ...added) => ({ ...old, paragraphs: old.paragraphs.toSpliced(index, count, ...added) });

export function withSpeaker(old, index, speaker) {
  const paragraph = old.paragraphs[index];
  const [from, to] = [startOf(paragraph), paragraph.segments.at(-1).end];
  // A turn that reaches well beyond the paragraph is cut where the paragraph starts or ends.
  const turns = old.turns.flatMap((turn) => {
    if (turn.speaker !== paragraph.speaker || speaker === turn.speaker || turn.end <= from || turn.start >= to) return [turn];
    const own = { speaker, start: from - turn.start > MAX_TURN_MARGIN ? from : turn.start, end: turn.end - to > MAX_TURN_MARGIN ? to : turn.end };
    return [{ ...turn, end: own.start }, own, { ...turn, start: own.end }].filter(({ start, end }) => start < end);
  });
  return { ...withParagraphs(old, index, 1, { ...paragraph, speaker }), turns };
}

export function withRenamedSpeaker(old, before, speaker) {
  const rename = (item) => (item.speaker === before ? { ...item, speaker } : item);
  return { ...old, paragraphs: old.paragraphs.map(rename), turns: old.turns.map(rename) };
}

// If `side` has renamed a speaker whom `other` still has, this renames that speaker in `base` and in `other` too.
function withRenamingsOf(side, base, other) {
  for (const name of speakersOf(base).filter((one) => !speakersOf(side).includes(one) && speakersOf(other).includes(one))) {
    const starts = new Set(base.paragraphs.filter(({ speaker }) => speaker === name).map(startOf));
    const names = speakersOf({ paragraphs: side.paragraphs.filter((paragraph) => starts.has(startOf(paragraph))) });
    if (names.length === 1) [base, other] = [base, other].map((one) => withRenamedSpeaker(one, name, names[0]));
  }
  return [base, other];
}

// Combines two sets of changes to `base`. Returns null if both have changed the text of one paragraph, or who speaks when.
export function merged(base, mine, theirs) {
  [base, theirs] = withRenamingsOf(mine, base, theirs);
  [base, mine] = withRenamingsOf(theirs, base, mine);
  const byStart = ({ paragraphs }) => Map.groupBy(paragraphs.filter((paragraph) => textOf(paragraph).trim()), startOf);
  const versions = [base, mine, theirs].map(byStart);
  // Returns whichever of the three has changed in what `describe` gives, or undefined if mine and theirs differ in it.
  const changed = ([before, own, other], describe) => {
    const [a, b, c] = [before, own, other].map((value) => JSON.stringify(describe(value)));
    return a === b ? other : a === c || b === c ? own : undefined;
  };
  const paragraphs = [];
  for (const start of [...new Set(versions.flatMap((version) => [...version.keys()]))].sort((a, b) => a - b)) {
    const groups = versions.map((version) => version.get(start) ?? []);
    const texts = changed(groups, (group) => group.map(textOf));
    const speakers = changed(groups, (group) => group.map(({ speaker }) => speaker));
    if (!texts || !speakers || texts.length !== speakers.length) return null;
    paragraphs.push(...texts.map((paragraph, i) => (paragraph.speaker === speakers[i].speaker ? paragraph : { ...paragraph, speaker: speakers[i].speaker })));
  }
  const turns = changed([base.turns, mine.turns, theirs.turns], (list) => list.map(({ start, speaker }) => [start, speaker]));
  return paragraphs.length > 0 && turns ? { ...mine, paragraphs, turns } : null;
}
