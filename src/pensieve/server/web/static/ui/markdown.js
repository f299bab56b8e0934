// Markdown becomes elements directly. No markup is ever parsed, and no image is ever loaded.
import { MarkdownIt } from "../vendor/text.js";
import { h, html, useMemo } from "../vendor/ui.js";
import { Code, Plain } from "./code.js";
import { Marked, Outside } from "./text.js";

const LONGEST = 60_000;
let parser;

function parse(text) {
  if (!parser) {
    parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
    parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  }
  return parser.parse(text, {});
}

const words = (text) => html`<${Marked} text=${text} />`;

function container(token, children) {
  if (token.hidden) return children;
  if (token.tag === "a") return html`<${Outside} href=${token.attrGet("href")}>${children}<//>`;
  if (token.tag === "table") return html`<div class="wide" tabindex="0"><table>${children}</table></div>`;
  // A reply's headings are not the page's.
  if (/^h\d$/.test(token.tag)) return h("p", { class: `heading ${token.tag}` }, children);
  if (token.tag === "ol") return h("ol", { start: token.attrGet("start") ?? 1 }, children);
  const alignment = token.attrGet("style")?.split(":")[1];
  return h(token.tag, { class: alignment }, children);
}

function leaf(token) {
  switch (token.type) {
    case "fence":
    case "code_block":
      return html`<${Code} text=${token.content} language=${token.info.trim().split(/\s/)[0]} copies />`;
    case "code_inline":
      return html`<code>${words(token.content)}</code>`;
    case "image":
      return html`<${Outside} href=${token.attrGet("src")}>[image${token.content && `: ${token.content}`}]<//>`;
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag, null);
    default:
      return words(token.content);
  }
}

/** `own` may draw a token and its children in its own way, or return nothing. */
export function elements(tokens, own = () => {}) {
  const open = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
    } else if (token.nesting === -1) {
      const closed = open.pop();
      open.at(-1).children.push(own(closed.token, closed.children) ?? container(closed.token, closed.children));
    } else {
      open.at(-1).children.push(own(token) ?? (token.type === "inline" ? elements(token.children, own) : leaf(token)));
    }
  }
  return open[0].children;
}

export function Markdown({ text }) {
  return useMemo(
    () =>
      text.length > LONGEST
        ? html`<${Plain} text=${text} />`
        : html`<div class="prose" dir="auto">${elements(parse(text))}</div>`,
    [text],
  );
}
