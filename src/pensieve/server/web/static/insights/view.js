// The Insights tab. The address holds the project and the period, and each section loads on its own.
import { html, useEffect } from "../vendor/ui.js";
import { homePath } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { addressWith, go, parameter, place, useRemembered } from "../lib/router.js";
import { Button, Segmented, Select } from "../ui/controls.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Activity } from "./activity.js";
import { Footprint, Unexplored } from "./footprint.js";
import { Gaps } from "./gaps.js";
import { Shipped } from "./shipped.js";
import { Themes } from "./themes.js";
import { Tokens } from "./tokens.js";
import { Topics } from "./topics.js";
import { periodAddress, repoAddress } from "./words.js";

const PERIODS = [
  ["7", "7d", "the last 7 days"],
  ["30", "30d", "the last 30 days"],
  ["90", "90d", "the last 90 days"],
  ["365", "1y", "the last year"],
  ["0", "All", "all time"],
];
const DATES = "dates";
const OF_WORK = { activity: "Activity", tokens: "Tokens", topics: "Topics", themes: "Themes" };
const OF_CODE = { footprint: "Footprint", unexplored: "Unexplored", shipped: "Shipped", gaps: "Gaps" };

const isDay = (text) => /^[12]\d{3}-\d\d-\d\d$/.test(text ?? "") && !Number.isNaN(Date.parse(text));
const dayOf = (time) => new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

function chosenPeriod() {
  const [since, until] = [parameter("since"), parameter("until")];
  if (isDay(since)) {
    const today = dayOf(new Date());
    const [first, last] = [since, isDay(until) ? until : today].map((each) => [each, today].sort()[0]).sort();
    return { choice: DATES, name: "these days", asked: { since: first, until: last } };
  }
  const [days, , name] = PERIODS.find(([each]) => each === parameter("days")) ?? PERIODS[1];
  return { choice: days, name, asked: { days } };
}

function PeriodChoice({ period }) {
  function choose(choice) {
    if (choice !== DATES) return go(addressWith({ days: choice, since: null, until: null }));
    const first = new Date();
    first.setDate(first.getDate() - (Number(period.choice) || 365) + 1);
    go(periodAddress({ first: dayOf(first), last: dayOf(new Date()) }));
  }
  const { since, until } = period.asked;
  const field = (name, label, limits) => html`<input type="date" class="input" aria-label=${label} value=${period.asked[name]} ...${limits}
    onChange=${({ target }) => isDay(target.value) && target.validity.valid && go(addressWith({ [name]: target.value }), { replace: true })} />`;
  return html`<div class="row wraps trailing insight-period">
    ${since && html`${field("since", "First day", { min: "1971-01-01", max: until })}<span class="dim">to</span>
      ${field("until", "Last day", { min: since, max: dayOf(new Date()) })}`}
    <${Segmented} label="Period" value=${period.choice} options=${[...PERIODS, [DATES, "Dates"]]} onChange=${choose} />
  </div>`;
}

function ProjectChoice({ projects, repo }) {
  const isTwin = (project) => projects.some((each) => each !== project && each.name === project.name);
  const options = projects.map((each) => [each.root, isTwin(each) ? homePath(each.root) : each.name]);
  return html`<${Select} label="Repo or folder" value=${repo ?? ""} options=${[["", "Everything"], ...options]}
    onChange=${(root) => go(repoAddress(root || null))} />`;
}

function show(section) {
  document.getElementById(section)?.scrollIntoView();
  document.getElementById(`${section}-title`)?.focus({ preventScroll: true });
}

/** The sections above a linked one grow as they load, so it is kept in view until the user acts. */
function useLinkedSection(isReady) {
  useEffect(() => {
    const hash = place.peek().hash || (parameter("folder") && "gaps");
    const page = document.querySelector(".insights");
    if (!(page && hash)) return;
    const observer = new ResizeObserver(() => document.getElementById(hash)?.scrollIntoView());
    const leaving = new AbortController();
    observer.observe(page);
    for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => observer.disconnect(), { signal: leaving.signal });
    return () => {
      observer.disconnect();
      leaving.abort();
    };
  }, [isReady]);
}

const NoCode = ({ project }) => html`<${Notice}>
  Your footprint, teammates' work and knowledge gaps come from git history.${" "}
  ${project ? `${project.name} is not a git repo.` : html`<a href="/settings/sources">Add a repo</a> to see them.`}
<//>`;

export function Insights() {
  const resource = useResource("/insights/projects", { scope: "all" }, ["sources", "settings"]);
  const period = chosenPeriod();
  const projects = resource.data?.projects ?? [];
  const wanted = parameter("repo");
  const project = projects.find((each) => each.root === wanted) ?? projects.find((each) => each.name === wanted);
  const hasCode = project ? project.is_repo : !resource.data || projects.some((each) => each.is_repo);
  useRemembered("repo", "days", "since", "until");
  useLinkedSection(Boolean(resource.data));

  const bar = html`
    <nav class="chips when-wide" aria-label="Sections">
      ${Object.entries({ ...OF_WORK, ...(hasCode && OF_CODE) }).map(([id, name]) =>
        html`<a class="chip" href=${`${location.pathname}${location.search}#${id}`} onClick=${() => show(id)}>${name}</a>`)}
    </nav>
    <${PeriodChoice} period=${period} />`;
  const where = { repo: project?.root ?? null, wait: 0 };
  const shared = { where, period, isOne: Boolean(project), hasCode };
  return html`<${Page} title="Insights" bar=${bar} tools=${html`<${ProjectChoice} projects=${projects} repo=${project?.root ?? wanted} />`}>
    <${Loaded} from=${resource}>${({ writing }) => wanted && !project
      ? html`<${Empty} icon="FolderGit2" title="That repo or folder is not indexed" text="It may have been removed, or switched off.">
          <${Button} href=${repoAddress(null)}>Show everything<//><${Button} href="/settings/sources">Check the sources<//>
        <//>`
      : html`<div class="scroller"><div class="insights">
          <${Activity} ...${shared} />
          <${Tokens} ...${shared} />
          <${Topics} ...${shared} />
          <${Themes} ...${shared} writing=${writing} />
          ${hasCode && html`
            <div class="insight-pair"><${Footprint} ...${shared} /><${Unexplored} ...${shared} /></div>
            <${Shipped} ...${shared} />
            <${Gaps} ...${shared} canWiden=${!project && projects.filter((each) => each.is_repo).length > 1} />`}
          ${!hasCode && html`<${NoCode} project=${project} />`}
        </div></div>`}
    <//>
  <//>`;
}
