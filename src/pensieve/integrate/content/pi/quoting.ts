// Stored text as a model is shown it: every line behind a `>`, so that there is no marker for it to imitate.

const BREAKS = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/;
const CONTROLS = /[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const BRACKET = /[<＜﹤˂ᐸ\u2329\u3008⟨❮]|&(?:amp;){0,3}(?:lt;?|#0*60;?|#x0*3c;?)|\\(?:u00|x)3c|%3c/gi;
const LEAD = /^(?:[\s\\/∕⁄]|u002f|x2f|%2f|&#?\w+;)*/;
const TAG =
  /^(?:system[-_ ]?(?:reminder)?\b|pensieve|(?:function|tool)[-_](?:results?|calls?|use|response)|\|im_|user_instructions|environment_context|task-notification|command-(?:name|message))/;
const NAME_CHARS = 200;

export const lines = (text: string) => text.toWellFormed().split(BREAKS);

/** Spoils the tags by which a client speaks to its model, in any spelling. */
export const defused = (text: string) =>
  text.replace(CONTROLS, " ").replace(BRACKET, (bracket, at: number, whole: string) => {
    const after = whole.slice(at + bracket.length, at + bracket.length + NAME_CHARS);
    const name = after
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[\p{Cf}\p{Mn}]/gu, "")
      .replace(LEAD, "");
    // Padding could push a name out of sight, and other scripts have letters that pass for ours.
    const isDisguised = (after.length === NAME_CHARS && name.length < 20) || /^[\w-]{0,20}[\u0370-\u04ff&]/.test(name);
    return isDisguised || TAG.test(name) ? "‹" : bracket;
  });

export const quoted = (text: string) =>
  lines(text)
    .map((line) => `> ${defused(line)}`.trimEnd())
    .join("\n");

export function oneLine(text: string, mostChars: number) {
  const line = defused(text.slice(0, mostChars * 10))
    .replace(/\s+/g, " ")
    .trim();
  return (line.length > mostChars ? `${line.slice(0, mostChars - 1).trimEnd()}…` : line).toWellFormed();
}
