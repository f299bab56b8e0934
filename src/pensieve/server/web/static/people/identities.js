// Which addresses and accounts are one person's, and the means to correct that.
import { html, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { closeOverlay, go, openOverlay, parameter } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Section } from "../ui/page.js";
import { Failure, Loading } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { attempt, toast } from "../ui/toast.js";
import { Avatar, personAddress } from "./avatar.js";
import { usePeople } from "./facts.js";

const SERVICES = { git: "Git", github: "GitHub", hubspot: "HubSpot" };
const CHOICES = 8;

const serviceName = (id) => SERVICES[id] ?? id.replace(/^./, (first) => first.toUpperCase());

// An undo can come from its toast after the page that made the change has gone.
let reloadShown;

async function undo(edit) {
  await post("/people/undo", { edit });
  await reloadShown();
  toast("Undone.");
}

async function change(route, body, said) {
  const { edit, person } = await post(route, { ...body, scope: "all" });
  if (person === body.person) await reloadShown();
  else go(personAddress(person), { replace: true });
  toast(said, { undo: () => undo(edit) });
}

export function Identities({ profile: { person, identities, edits }, reload }) {
  reloadShown = reload;
  async function split({ id, handle }) {
    await change("/people/split", { person: person.id, identities: [id] }, `${handle} is now a separate person.`);
    // The button that had the focus has gone.
    document.querySelector("[data-merge]")?.focus();
  }
  const tools = html`<${Button} icon="Merge" data-merge onClick=${() => openOverlay("merge")}>Merge with…<//>`;
  return html`<${Section} title="Identities" tools=${tools}>
    <ul class="panel is-dense">
      ${identities.map((each) => html`<li class="field" key=${each.id}>
        <span class="service dim cut">${serviceName(each.service)}</span>
        <span class="field-name"><strong>${each.handle}</strong>
          ${![person.name, each.handle, ""].includes(each.name) && html`<span class="dim" dir="auto">as ${each.name}</span>`}
          ${each.aliases.length > 0 && html`<span class="dim cut">by .mailmap also ${each.aliases.join(", ")}</span>`}
        </span>
        ${identities.length > 1 && html`<${Button} kind="quiet" icon="Split" onClick=${() => split(each)}
          label="Split off ${each.handle} (${serviceName(each.service)})">Split off<//>`}
      </li>`)}
      ${!identities.length && html`<li class="field dim">Git has no user.email, so no commit is known to be yours.</li>`}
    </ul>
    ${edits.length > 0 && html`<ul class="lines" aria-label="Changes made by hand">
      ${edits.map(({ id, kind, handles, time }) => html`<li key=${id}>
        <${Icon} name=${kind === "merge" ? "Merge" : "Split"} />
        <span class="grow">You ${kind === "merge" ? "merged" : "split off"} ${handles.join(", ")}</span>
        <${Time} at=${time} /><${Button} kind="quiet" icon="Undo2" onClick=${() => undo(id)}>Undo<//>
      </li>`)}
    </ul>`}
    ${parameter("merge") !== null && html`<${MergeDialog} person=${person} />`}
  <//>`;
}

function MergeDialog({ person }) {
  const [words, setWords] = useState(person.name.split(" ")[0]);
  const found = usePeople("/people", { q: words, limit: CHOICES });
  const data = found.data ?? found.earlier;
  const mayBeYou = data && `you me ${data.you.name} ${data.you.handle}`.toLowerCase().includes(words.trim().toLowerCase());
  const others = data && [...data.people, ...(mayBeYou ? [data.you] : [])].filter((each) => each.id !== person.id);
  function toFirstChoice(event) {
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    event.target.parentElement.querySelector(".choices > button")?.focus();
  }
  async function merge(other) {
    closeOverlay("merge");
    await change("/people/merge", { person: person.id, other: other.id }, `${other.name} and ${person.name} are now one.`);
  }
  return html`<${Dialog} title="Who else is ${person.name}?" onClose=${() => closeOverlay("merge")}>
    <div class="stack">
      <input class="input" type="search" data-first aria-label="Find a person" placeholder="A name, an address or a login"
        value=${words} spellcheck=${false} onFocus=${(event) => event.target.select()}
        onInput=${(event) => setWords(event.target.value)} onKeyDown=${toFirstChoice} />
      ${found.error ? html`<${Failure} error=${found.error} />` : !others ? html`<${Loading} />` : html`<div class="choices">
        ${others.map((other) => html`<button type="button" key=${other.id} onClick=${() => attempt(() => merge(other))}>
          <${Avatar} person=${other} /><strong class="cut" dir="auto">${other.name}</strong>
          <span class="dim cut grow">${other.is_you ? "you" : other.handle}</span>
        </button>`)}
        ${!others.length && html`<p class="dim">Nobody else matches. Type another name, or “me”.</p>`}
      </div>`}
      <p class="dim">Their commits, reviews and messages will count as one person's. You can undo this at any time.</p>
    </div>
  <//>`;
}
