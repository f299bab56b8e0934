// Each project's themes, beside its unfinished threads.
import { html } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { about, changeSettings } from "../lib/live.js";
import { sessionAddress } from "../lib/router.js";
import { STATES } from "../threads/states.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Time } from "../ui/text.js";
import { Bar, Card, COLOURS, Few, Legend, useInsight, Written } from "./parts.js";
import { filter, repoAddress, searchAddress } from "./words.js";

const [COMMITS, SESSIONS] = [COLOURS[0], COLOURS[1]];
const sizeOf = (each) => each.commits + each.sessions;
const contentsOf = ({ commits, sessions }) =>
  [commits && counted(commits, "commit"), sessions && counted(sessions, "session")].filter(Boolean).join(", ");

const Mention = ({ of: { title, session } }) => html`<li>
  <${Icon} name=${session ? "MessageSquare" : "GitCommitHorizontal"} />
  ${session
    ? html`<a class="cut" dir="auto" title=${title} href=${sessionAddress(session)}>${title || session}</a>`
    : html`<span class="cut" dir="auto" title=${title}>${title}</span>`}
</li>`;

const Theme = ({ theme, project, most }) => html`<li><a class="insight-row"
  href=${searchAddress(`${theme.label} ${filter("in", project.name)}`)}
  title=${[contentsOf(theme), ...theme.latest.map((each) => `• ${each.title}`)].join("\n")}>
  <span class="row"><strong dir="auto">${theme.label}</strong><span class="dim cut" dir="auto">${theme.latest[0].title}</span></span>
  <span class="dim count" aria-hidden="true">${number(sizeOf(theme))}</span><span class="unseen">${contentsOf(theme)}</span>
  <${Bar} most=${most} parts=${[[theme.commits, COMMITS], [theme.sessions, SESSIONS]]} />
</a></li>`;

const Thread = ({ thread }) => html`<li>
  <${Icon} name=${STATES[thread.state].icon} tone=${thread.state} /><span class="unseen">${STATES[thread.state].name}:</span>
  <a class="cut grow" dir="auto" title=${thread.why} href="/threads?${new URLSearchParams({ thread: thread.id })}">${thread.title}</a>
  <${Time} at=${thread.time} />
</li>`;

function Project({ project, period, isOne }) {
  const { name, themes, threads, latest } = project;
  const more = project.thread_count - threads.length;
  return html`<article class="insight-project">
    <div class="row">
      <h3 class="cut">${project.is_indexed && !isOne ? html`<a href=${repoAddress(project.root)}>${name}</a>` : name || "No repo yet"}</h3>
      <span class="dim count">${contentsOf(project)}</span>
    </div>
    ${project.written && html`<${Written} by=${project.written} from="its latest commits and sessions" />`}
    <div class="insight-halves">
      <div>
        <h4>${themes.length || !latest.length ? "Themes" : "Latest"}</h4>
        ${themes.length
          ? html`<ol class="insight-rows">${themes.map((theme) => html`<${Theme} theme=${theme} project=${project} most=${sizeOf(themes[0])} />`)}</ol>`
          : latest.length
            ? html`<ul class="lines">${latest.map((each) => html`<${Mention} of=${each} />`)}</ul>`
            : html`<p class="dim">No commit or session in ${period.name}.</p>`}
      </div>
      <div>
        <h4>Open threads</h4>
        ${threads.length ? html`<ul class="lines">${threads.map((thread) => html`<${Thread} thread=${thread} />`)}</ul>` : html`<p class="dim">Nothing is left open.</p>`}
        ${more > 0 && html`<a class="count" href="/threads?${new URLSearchParams({ project: name, days: "all", state: "open,loose_ends,todo" })}">
          ${counted(more, "more thread")}</a>`}
      </div>
    </div>
  </article>`;
}

function Offer({ writing }) {
  if (about.value.sample) return null;
  if (writing === "no_engine") {
    return html`<p class="dim count-note">A model can also name topics, and write about themes and what teammates shipped.${" "}
      <a href="/settings/models">Choose an engine</a></p>`;
  }
  return writing === "unasked" && html`<div class="row wraps">
    <p class="dim count-note grow">Your engine can also write about themes, topics and teammates' work. It would be sent
      commit subjects, file names and key words, in up to 50 jobs.</p>
    <${Button} icon="Sparkles" onClick=${() => changeSettings({ written_insights: true })}>Let it write insights<//>
  </div>`;
}

export function Themes({ where, period, isOne, writing }) {
  const from = useInsight("themes", { ...where, ...period.asked }, ["threads", "work", "sessions", "sources"]);
  const empty = ({ projects }) => !projects.length && `No thread is open, and there was no commit or session in ${period.name}.`;
  const legend = html`<${Legend} series=${[{ name: "Commits", colour: COMMITS }, { name: "Sessions", colour: SESSIONS }]} />`;
  return html`<${Card} id="themes" title="Themes and open threads" text="The words that the commits and sessions of ${period.name} share"
    tools=${legend} from=${from} empty=${empty} waitsFor="Reading history and sessions">
    ${({ projects, total }) => html`
      <${Few} of=${projects} first=${4} noun="project">${(shown) => html`
        ${shown.map((project) => html`<${Project} key=${project.root} project=${project} period=${period} isOne=${isOne} />`)}
        ${shown.length === projects.length && total > shown.length && html`<p class="dim">These are the ${shown.length} busiest of ${number(total)}.</p>`}`}
      <//>
      <${Offer} writing=${writing} />`}
  <//>`;
}
