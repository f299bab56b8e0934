// A file with the author of each run of lines beside it.
import { html, useLayoutEffect, useRef, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { hueOf, PersonLink } from "../people/avatar.js";
import { Code } from "../ui/code.js";
import { Button } from "../ui/controls.js";
import { Loaded, Notice } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { percent } from "./repo.js";

const [LINES, MOST_OWNERS] = [400, 4];

/** It opens at `line`, unless that is 0. */
export function Blame({ path, line }) {
  const [start, setStart] = useState(line > LINES / 2 ? line - LINES / 4 : 1);
  const blame = useResource("/map/blame", { path }, ["sources"]);
  return html`<div class="map-blame scroller" tabindex="0" role="region" aria-label="Blame">
    <${Loaded} from=${blame}>${({ owners, runs }) => html`
      ${owners.notes.map((text) => html`<${Notice} text=${text} />`)}
      ${!runs.length && html`<${Notice} text="Nobody is credited with this file. Generated and vendored files are left out." />`}
      <div class="row wraps map-owners">${owners.people.slice(0, MOST_OWNERS).map((person) => html`<span class="row">
        <${PersonLink} person=${person} /><span class="dim count">${percent(person.share)}</span></span>`)}</div>
      ${start > 1 && html`<div class="list-end"><${Button} onClick=${() => setStart(1)}>Start from line 1<//></div>`}
      <${Lines} key=${start} path=${path} start=${start} line=${line} runs=${runs} people=${new Map(owners.people.map((each) => [each.id, each]))} />`}
    <//>
  </div>`;
}

function Lines({ path, start, line, runs, people }) {
  const [goesOn, setGoesOn] = useState(false);
  const [text, current] = [useResource("/read", { id: path, start, lines: LINES }, ["sources"]), useRef()];
  useLayoutEffect(() => void current.current?.querySelector(".is-current")?.scrollIntoView({ block: "center" }), [Boolean(text.data)]);
  return html`<${Loaded} from=${text}>${(page) => {
    const [lines, last] = [page.text.split("\n"), page.last_line];
    return html`${runs.filter((run) => run.first <= last && run.first + run.lines > start).map((run) => {
      const [first, person] = [Math.max(run.first, start), people.get(run.person)];
      return html`<div class="map-run ${person ? "" : "is-nobodys"}" key=${first} style=${{ "--hue": person && hueOf(person.id) }}
        ref=${first <= line && line < run.first + run.lines ? current : null}>
        <div class="row" title=${run.commit && `Commit ${run.commit.slice(0, 10)}`}>
          <span class="cut grow" dir="auto">${person?.name ?? "Not credited"}</span>
          ${run.commit ? html`<${Time} at=${run.time} />` : html`<span class="dim">uncommitted</span>`}
        </div>
        <${Code} first=${first} current=${line} text="${lines.slice(first - start, run.first + run.lines - start).join("\n")}${"\n"}" />
      </div>`;
    })}
    ${runs.length > 0 && last < page.total_lines && (goesOn
      ? html`<${Lines} path=${path} start=${last + 1} runs=${runs} people=${people} />`
      : html`<div class="list-end"><${Button} onClick=${() => setGoesOn(true)}>Go on from line ${number(last + 1)}<//></div>`)}`;
  }}<//>`;
}
