// Finding words on a page: `plain words`, `"an exact phrase"`, `-word` and `-"a phrase"`.

const TOKEN = /(-?)(?:["“]([^"“”]*)["”]?|(\S+))/g;

export const folded = (text) =>
  (/[^\0-\x7f]/.test(text) ? text.normalize("NFKD").replace(/\p{M}/gu, "") : text).toLowerCase();

export function parseWords(query) {
  const wanted = [];
  const unwanted = [];
  for (const [, minus, phrase, word] of query.matchAll(TOKEN)) {
    const text = folded(phrase ?? word).replace(/\s+/g, " ");
    if (text.trim() && text !== "-") (minus ? unwanted : wanted).push(text);
  }
  return { wanted, unwanted };
}

/** `text` must be folded. */
export const hasWords = (text, { wanted, unwanted }) =>
  wanted.every((each) => text.includes(each)) && !unwanted.some((each) => text.includes(each));

/** How many of a pattern's different words a text has. */
export const scoreOf = (text, pattern) =>
  new Set(text.match(new RegExp(pattern, "gi"))?.map((each) => each.toLowerCase())).size;

/** With `areWhole`, a very short word is not marked in the middle of another. */
export function patternOf(words, { areWhole = false } = {}) {
  const escaped = words
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
    .map((word) => (areWhole && /^[a-z]{1,3}$/i.test(word) ? `(?<![a-z])${word}` : word));
  return escaped.length ? new RegExp(`(${escaped.join("|")})`, "i") : null;
}
