// Gives times to the words of a corrected text. A word that the user has typed has a probability of 1.

const SECONDS_PER_CHARACTER = 0.07;
const WITHOUT_SPACES = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\uff00-\uff65]/u;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

const isTyped = ({ probability }) => probability === 1;
const textOf = (words) => words.map(({ word }) => word).join("");
const isBoundary = (text, index) => index === 0 || !/\S/.test(text[index] ?? "") || WITHOUT_SPACES.test(text.slice(index - 1, index + 1));

// Each word has the white space before it, and the punctuation after it.
function splitIntoWords(text) {
  return (text.match(/\s*\S+/g) ?? []).flatMap((run) => {
    if (!WITHOUT_SPACES.test(run)) return [run];
    const words = [""];
    for (const { segment, isWordLike } of segmenter.segment(run)) {
      if (isWordLike && /[\p{L}\p{N}]/u.test(words.at(-1))) words.push("");
      words[words.length - 1] += segment;
    }
    return words;
  });
}

// New words share the time of those that they replace. If that is too short to say them, as after deleting and then typing,
// they also take what they need of the free time in `room`.
function spread(old, text, room) {
  const needed = SECONDS_PER_CHARACTER * text.trim().length * (WITHOUT_SPACES.test(text) ? 3 : 1);
  let [start, end] = old.length > 0 ? [old[0].start, old.at(-1).end] : [room.start, room.start];
  end = Math.max(end, Math.min(start + needed, room.end));
  start = Math.min(start, Math.max(end - needed, room.start));
  let done = 0;
  const now = () => Math.round(100 * (start + ((end - start) * done) / text.trimEnd().length)) / 100;
  return splitIntoWords(text).map((word) => {
    const from = now();
    done += word.length;
    return { word, start: from, end: now(), probability: old.find((before) => before.word === word)?.probability ?? 1 };
  });
}

// Splits `text` into timed words. Those of the model that are unchanged from `old` keep their times. `room` has the `start`
// and `end` between which new words may lie.
export function retime(old, text, room) {
  if (textOf(old) === text) return old;
  let [first, end] = [0, old.length];
  while (first < end && text.startsWith(old[first].word) && isBoundary(text, old[first].word.length)) text = text.slice(old[first++].word.length);
  while (first < end && text.endsWith(old[end - 1].word) && isBoundary(text, text.length - old[end - 1].word.length)) text = text.slice(0, -old[--end].word.length);
  // Words that were typed just before are timed anew with these, or else the first would keep all the time.
  while (text && first > 0 && isTyped(old[first - 1])) text = old[--first].word + text;
  while (text && end < old.length && isTyped(old[end])) text += old[end++].word;

  const changed = old.slice(first, end);
  const free = { start: old[first - 1]?.end ?? room.start, end: old[end]?.start ?? room.end };
  const isOnceIn = ({ word }) => text.split(word).length === 2 && isBoundary(text, text.indexOf(word)) && isBoundary(text, text.indexOf(word) + word.length);
  const index = changed.findIndex((word, i) => i > 0 && i < changed.length - 1 && !isTyped(word) && isOnceIn(word));
  if (index < 0) return [...old.slice(0, first), ...spread(changed, text, free), ...old.slice(end)];
  const kept = changed[index];
  const [before, after] = text.split(kept.word);
  return [
    ...old.slice(0, first),
    ...retime(changed.slice(0, index), before, { ...free, end: kept.start }),
    kept,
    ...retime(changed.slice(index + 1), after, { ...free, start: kept.end }),
    ...old.slice(end),
  ];
}
