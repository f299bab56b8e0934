// Search as you type, with the chosen hit shown beside the list.
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { get, post } from "../lib/api.js";
import { agentName, baseName, homePath, number } from "../lib/format.js";
import { about, isDeveloper, isMeaningOn, isTeam, marks, settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { closeOverlay, go, openOverlay, sessionAddress, useTypedParameter } from "../lib/router.js";
import { Outcome } from "../sessions/outcome.js";
import { Button, Tag } from "../ui/controls.js";
import { Modal } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Empty, Failure, Loading, Notice } from "../ui/states.js";
import { Keys, Time } from "../ui/text.js";
import { attempt, toast } from "../ui/toast.js";
import { commandsFor } from "./commands.js";
import { hintFor, Hints, suggestionsFor, withoutUnfinished } from "./hints.js";
import { connectionOf, iconOf, sharedPlaceOf } from "./kinds.js";
import { addressOfHit, PersonPreview } from "./person.js";
import { Preview, wordsOf } from "./preview.js";

const [PAUSE_MS, AGAIN_MS, MOST_HITS] = [40, 1500, 30];
const MODES = { hybrid: ", by words and meaning", meaning: ", by meaning" };

/** The last answer stays until the next has come, so that the list does not blink. */
function useResults(query) {
  const [answer, setAnswer] = useState({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (!query.trim()) return setAnswer({});
    const leaving = new AbortController();
    let timer = setTimeout(async () => {
      const parameters = { q: query, limit: MOST_HITS, typing: true };
      const result = await get("/search", parameters, leaving.signal).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (leaving.signal.aborted) return;
      setAnswer({ query, ...result });
      if (result.data?.indexing || result.data?.warming) timer = setTimeout(() => setRound(round + 1), AGAIN_MS);
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      leaving.abort();
    };
  }, [query, marks.connection.value, round]);
  return answer;
}

let lastQuery = "";

export const openSearch = () => openOverlay("search", lastQuery);

export function Palette({ tabs }) {
  const [query, setQuery] = useTypedParameter("search", { empty: "" });
  const asked = withoutUnfinished(query);
  const { query: answered, ...searched } = useResults(asked);
  // Each step of Find similar keeps its hit and the list that it was in, for the way back.
  const [trail, setTrail] = useState([]);
  const example = trail.at(-1)?.hit;
  const similar = useResource(example ? "/similar" : null, { id: example?.id, limit: MOST_HITS });
  const { data, error } = example ? similar : searched;
  const [listed, words] = example ? [example, ""] : [answered, answered];
  const hits = data ? [...commandsFor(words, tabs), ...data.hits] : [];
  lastQuery = query;
  const [choice, setChoice] = useState({});
  const index =
    choice.listed === listed
      ? Math.max(
          0,
          hits.findIndex((each) => each.id === choice.id),
        )
      : 0;
  const [hit, input, list] = [hits[index], useRef(), useRef()];
  const [isReading, setReading] = useState(false);
  const choose = (chosen) => chosen && setChoice({ listed, id: chosen.id });
  useLayoutEffect(() => list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index, listed, Boolean(data)]);

  useLayoutEffect(() => input.current.select(), []);

  function read(chosen) {
    choose(chosen);
    setReading(true);
  }
  function follow(steps) {
    setTrail(steps);
    setReading(false);
    input.current.focus();
  }
  function type(text) {
    setQuery(text);
    follow([]);
  }
  function stepBack() {
    setChoice({ listed: trail.at(-1).listed, id: example.id });
    follow(trail.slice(0, -1));
  }
  async function open(chosen) {
    if (chosen.run) {
      setQuery((lastQuery = ""), { atOnce: true });
      return chosen.run();
    }
    setQuery(query, { atOnce: true });
    if (chosen.kind === "session") return go(sessionAddress(chosen.session, chosen.line, wordsOf(chosen, example ? "" : query)));
    if (chosen.kind === "person") return go(addressOfHit(chosen));
    if (sharedPlaceOf(chosen)) return go(sharedPlaceOf(chosen).address);
    if (chosen.kind === "memory" || connectionOf(chosen)) return setReading(true);
    if (about.value.sample) return toast("The demo starts no editor. With your own files, this opens one.");
    await post("/open", { id: chosen.id });
    toast(`Opening ${baseName(chosen.path)}.`);
  }
  // Enter may come before the answer to the last letter, and is meant for that answer.
  const [isEntered, setEntered] = useState(false);
  useEffect(() => {
    if (!isEntered || (asked.trim() && answered !== asked)) return;
    setEntered(false);
    if (hit) attempt(() => open(hit));
  }, [isEntered, answered]);
  const suggestions = useMemo(() => suggestionsFor(query), [query]);
  function pressed(event) {
    if (event.key === "Escape" && example && !event.isComposing) {
      event.preventDefault();
      event.stopPropagation();
      return stepBack();
    }
    if (event.key === "Tab" && !event.shiftKey && suggestions.length) {
      event.preventDefault();
      return type(suggestions[0][1]);
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) choose(hits.at((index + step) % hits.length));
    else setEntered(true);
  }
  // A box of one line would run a pasted stack trace's lines together.
  function pasted(event) {
    const { selectionStart: start, selectionEnd: end } = event.target;
    const text = event.clipboardData.getData("text");
    if (!text.includes("\n")) return;
    event.preventDefault();
    type(query.slice(0, start) + text.trim().replace(/\s*\n\s*/g, " ") + query.slice(end));
  }

  const scope = settings.value?.default_scope ?? "";
  return html`<${Modal} kind="palette" aria-label="Search" onClose=${() => closeOverlay("search")}>
    <div class="palette-head">
      <${Icon} name="Search" />
      <input ref=${input} autofocus role="combobox" aria-label="Search" aria-autocomplete="list"
        aria-expanded=${String(hits.length > 0)} aria-controls=${hit && "hits"}
          aria-activedescendant=${hit && `hit-${index}`}
        placeholder=${placeholder()}
        spellcheck=${false} autocomplete="off" autocapitalize="off" value=${query} maxlength="20000"
        onInput=${(event) => type(event.target.value)} onKeyDown=${pressed} onPaste=${pasted} />
      ${!["", "all"].includes(scope) && html`<${Tag} title="Change it in Settings, under Scopes">scope: ${scope}<//>`}
      <${Button} kind="quiet" icon="X" label="Close" onClick=${() => closeOverlay("search")} />
    </div>
    ${suggestions.length > 0 && html`<div class="chips suggestions" role="group" aria-label="Suggestions">
      ${suggestions.map(([text, whole]) => html`<button type="button" class="chip"
        onClick=${() => type(whole)}>${text}</button>`)}
    </div>`}
    ${example && html`<div class="row similar-to">
      <${Button} kind="quiet" icon="ArrowLeft" onClick=${stepBack}>Back<//>
      <span class="cut">Similar to <strong dir="auto">${nameOf(example)}</strong></span>
    </div>`}
    <div class="banners">
      ${data && [...data.notes, hintFor(words)].filter(Boolean).map((text) => html`<${Notice} text=${text} />`)}
      ${data?.indexing && html`<${Notice} icon="Clock" text="Pensieve is still reading, so more may turn up." />`}
    </div>
    <div class="palette-body ${isReading ? "is-reading" : ""}">
      ${!asked.trim() ? html`<${Hints} tabs=${tabs} onPick=${type} />`
        : error ? html`<${Failure} error=${error} />`
        : !data ? html`<${Loading} text="Searching…" />`
        : !hit ? html`<${example ? NothingSimilar : NoHits} />`
        : html`<div class="hits" id="hits" role="listbox" aria-label="Results" tabindex="-1" ref=${list}>
            ${hits.map((each, at) => html`<${Hit} key=${each.id} hit=${each} id="hit-${at}" isChosen=${at === index}
              onChoose=${() => read(each)} onOpen=${() => attempt(() => open(each))} />`)}
          </div>
          <${PREVIEWS[hit.kind] ?? Preview} hit=${hit} query=${words} onOpen=${() => open(hit)}
            onBack=${() => setReading(false)} onSimilar=${() => follow([...trail, { hit, listed }])} />`}
    </div>
    <div class="palette-foot">
      <span><${Keys} keys="↑ ↓" /> Move</span><span><${Keys} keys="Enter" /> Open</span><span><${Keys}
        keys="Esc" /> ${example ? "Back" : "Close"}</span>
      <span class="trailing" role="status">
        ${data && (data.hits.length < MOST_HITS ? `${number(hits.length)} found` : `The best ${MOST_HITS}`)}${MODES[data?.mode]}</span>
    </div>
  <//>`;
}

const CommandPreview = ({ hit, onOpen }) => html`<section class="hit-preview" aria-label="Preview">
  <${Empty} icon="ArrowRight" title=${hit.title}><${Button} onClick=${onOpen}>Go ahead<//><//>
</section>`;

const PREVIEWS = { command: CommandPreview, person: PersonPreview };

function placeholder() {
  if (isTeam) return "Search pages, files and tables";
  return isDeveloper.value ? "Search code, docs and sessions" : "Search your sessions";
}

function adviceOnNothing() {
  if (isTeam) return "Try fewer words, or others.";
  if (!isDeveloper.value) return "Try fewer words, or others. Code and documents are searched in Developer mode.";
  return isMeaningOn.value ? "Try other words, or fewer filters." : "Search by meaning is off. Try fewer words, or others.";
}

const NoHits = () => html`<${Empty} icon="Search" title="Nothing found" text=${adviceOnNothing()}>
  ${!isTeam && html`<${Button} href="/settings/sources">See what is searched<//>`}
  ${isDeveloper.value && !isMeaningOn.value && html`<${Button} href="/settings/models">Choose a model<//>`}
<//>`;

const NothingSimilar = () => html`<${Empty} icon="Sparkles" title="Nothing similar" text="Nothing else comes close in meaning." />`;

const isFile = (hit) => !(hit.session || hit.run || hit.kind === "person" || connectionOf(hit) || sharedPlaceOf(hit));
const nameOf = (hit) => (isFile(hit) ? baseName(hit.path) : hit.title);

function Snippet({ hit: { snippet, highlights } }) {
  // The daemon counts characters, and JavaScript counts an emoji twice.
  const letters = [...snippet];
  const cuts = [0, ...highlights.flat(), letters.length];
  return cuts.slice(1).map((end, index) => {
    const text = letters.slice(cuts[index], end).join("");
    return index % 2 ? html`<mark>${text}</mark>` : text;
  });
}

function Hit({ hit, id, isChosen, onChoose, onOpen }) {
  const agent = Object.keys(about.value.agents ?? {}).find((each) => hit.source && `agents/${each}`.startsWith(hit.source));
  const where = isFile(hit)
    ? homePath(hit.path).replace(/[/\\][^/\\]*$/, "")
    : [sharedPlaceOf(hit)?.where, hit.type, hit.project, connectionOf(hit), agent && agentName(agent)].filter(Boolean).join(" · ");
  return html`<div class="hit" id=${id} role="option" aria-selected=${String(isChosen)}
    onMouseDown=${(event) => event.preventDefault()} onClick=${onChoose} onDblClick=${onOpen}>
    <div class="row">
      <${Icon} name=${hit.kind === "person" ? "User" : iconOf(hit)} />
      <strong class="cut" dir="auto">${nameOf(hit)}</strong>
      <span class="dim cut grow">
        ${where}</span>
      <${Outcome} of=${hit} />
      ${hit.locator && html`<${Tag}>${hit.locator}<//>`}
      ${hit.time && html`<${Time} at=${hit.time} />`}${isFile(hit) && hit.branch && html`<${Tag}
        icon="GitBranch">${hit.branch}<//>`}
    </div>
    ${hit.snippet && hit.snippet !== `# ${hit.title}` && html`<p class=${hit.kind === "code" ? "hit-snippet mono" : "hit-snippet"}><${Snippet}
      hit=${hit} /></p>`}
    ${hit.unread && html`<p class="hit-snippet">by name only: ${hit.unread}</p>`}
  </div>`;
}
