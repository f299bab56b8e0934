// Edits a page's Markdown. The draft is kept until it is saved or discarded, whatever happens to the page.
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { COMMAND, isConfirming } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { go } from "../lib/router.js";
import { Button, Segmented } from "../ui/controls.js";
import { Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { Conflict } from "./conflict.js";
import { keyOf, pageAddress, pageRoute, savePage } from "./data.js";
import { Prose } from "./prose.js";

const OPEN_LINK = /\[\[([^[\]|#\n]{1,80})$/;
const MODES = [
  ["write", "Write"],
  ["preview", "Preview"],
];

/** A text area knows only one kind of line end. */
const plain = (text) => text.replace(/\r\n?/g, "\n");
const baseOf = (page) => ({ rev: page?.rev ?? 0, base: plain(page?.content ?? ""), hasReturns: page?.content.includes("\r\n") });

function useDraft(title, page) {
  const name = `page ${keyOf(title)}`;
  const [draft, setDraft] = useState(() => {
    const text = page ? plain(page.content) : `---\ntype: topic\ntags: []\n---\n# ${title}\n\n`;
    return JSON.parse(sessionStorage.getItem(name)) ?? { ...baseOf(page), text, summary: "" };
  });
  function change(changes) {
    const next = { ...draft, ...changes };
    setDraft(next);
    if (next.text === next.base) sessionStorage.removeItem(name);
    else sessionStorage.setItem(name, JSON.stringify(next));
  }
  useEffect(() => {
    const warn = (event) => sessionStorage.getItem(name) && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
  return [draft, change, () => sessionStorage.removeItem(name)];
}

export function Editor({ title, page, onSaved }) {
  const [draft, change, discard] = useDraft(title, page);
  const [[mode, setMode], [problem, setProblem], [theirs, setTheirs]] = [useState("write"), useState(null), useState(null)];
  const saveButton = useRef();
  function leave() {
    discard();
    go(pageAddress(title), { replace: true });
  }
  async function meet() {
    const gone = (error) => (error.code === "not_found" ? null : Promise.reject(error));
    const now = await get(pageRoute(title), { visit: false }).catch(gone);
    if (now) return setTheirs(now);
    change({ rev: 0 });
    setProblem("This page was deleted or renamed while you edited it. Save again to write it anew under this title.");
  }
  async function save() {
    const content = draft.hasReturns ? draft.text.replaceAll("\n", "\r\n") : draft.text;
    try {
      const { advice } = await savePage(title, content, draft.summary.trim() || "Edited in the app", draft.rev);
      await onSaved();
      leave();
      toast(advice.mentions.length ? `Saved. It names ${advice.mentions.join(", ")} without a link.` : "Saved.");
    } catch (error) {
      if (error.code === "conflict") await meet();
      else setProblem(error.message);
    }
  }
  function merged(text) {
    change({ ...baseOf(theirs), text });
    setTheirs(null);
    setProblem(null);
  }
  if (theirs)
    return html`<${Conflict} base=${draft.base} mine=${draft.text} theirs=${{ ...theirs, content: plain(theirs.content) }}
      onMerged=${merged} onClose=${() => setTheirs(null)} />`;
  const pressed = (event) => isConfirming(event) && saveButton.current.querySelector(".primary").click();
  return html`<div class="editor" onKeyDown=${pressed}>
    ${problem ? html`<${Notice} tone="bad" icon="CircleAlert" role="alert" text=${problem} />`
      : page?.rev > draft.rev && html`<${Notice} tone="warn" icon="GitMerge" role="status">
        ${page.updated_by} has changed this page since you began. Saving shows you both, and loses neither.
      <//>`}
    ${mode === "write" ? html`<${Writing} isNew=${!draft.rev} text=${draft.text} onText=${(text) => change({ text })} />`
      : html`<div class="scroller preview-of-page" tabindex="0"><${Prose} page=${{ title, content: draft.text }} /></div>`}
    <div class="row editor-foot" ref=${saveButton}>
      <${Segmented} label="Mode" value=${mode} options=${MODES} onChange=${setMode} />
      <input class="input grow" aria-label="What changed" placeholder="What changed" maxlength="200" value=${draft.summary}
        onInput=${(event) => change({ summary: event.target.value })} />
      <${Button} onClick=${leave}>Discard<//>
      <${Button} kind="primary" hint="${COMMAND} Enter" onClick=${save}>Save<//>
    </div>
  </div>`;
}

/** After [[ it offers titles, and Tab takes the first. */
function Writing({ isNew, text, onText }) {
  const [area, [prefix, setPrefix]] = [useRef(), useState(null)];
  const titles = useResource(prefix && "/memory/pages", { prefix, order: "linked", limit: 5 }).data?.pages.map((each) => each.title);
  useLayoutEffect(() => {
    if (!isNew) area.current.setSelectionRange(0, 0);
    area.current.focus();
  }, []);
  function typed() {
    const { value, selectionStart } = area.current;
    onText(value);
    setPrefix(OPEN_LINK.exec(value.slice(Math.max(selectionStart - 90, 0), selectionStart))?.[1] ?? null);
  }
  function link(title) {
    const end = area.current.selectionStart;
    area.current.setRangeText(`${title}]]`, end - prefix.length, end, "end");
    area.current.focus();
    typed();
  }
  function pressed(event) {
    if (event.key === "Tab" && !event.shiftKey && titles?.length) {
      event.preventDefault();
      link(titles[0]);
    } else if (/^(Escape|Arrow|Home|End|Page)/.test(event.key)) setPrefix(null);
  }
  return html`<div class="writing">
    <textarea class="input mono" aria-label="The page, in Markdown" ref=${area} value=${text} dir="auto" onInput=${typed}
      onKeyDown=${pressed} onPointerDown=${() => setPrefix(null)} />
    ${titles?.length > 0 && html`<div class="chips panel">
      ${titles.map((each, index) => html`<button type="button" class="chip" onClick=${() => link(each)}>
        <span class="cut">${each}</span>${!index && html`<kbd>Tab</kbd>`}</button>`)}
    </div>`}
  </div>`;
}
