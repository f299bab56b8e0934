// Commits, sessions and changed files over the period.
import { html, useState } from "../vendor/ui.js";
import { agentName, baseName, counted, number } from "../lib/format.js";
import { Columns } from "./columns.js";
import { agentColour, Card, COLOURS, Few, Legend, REST, Swatch, Table, TableSwitch, useInsight } from "./parts.js";
import { barLink, spanOf } from "./words.js";

const sum = (values) => values.reduce((total, each) => total + each, 0);
const commitsOf = (tally) => tally.your_commits + tally.other_commits;
const sessionsOf = (tally) => sum(Object.values(tally.sessions));

function measures({ total, bars }, hasCode) {
  const series = (name, colour, count) => ({ name, colour, total: count(total), values: bars.map(count) });
  return [
    hasCode && {
      name: "Commits",
      kind: "commit",
      series: [series("Yours", COLOURS[0], (each) => each.your_commits), series("Others'", REST, (each) => each.other_commits)],
    },
    {
      name: "Sessions",
      kind: "session",
      series: Object.keys(total.sessions).map((agent) => series(agentName(agent), agentColour(agent), (each) => each.sessions[agent] ?? 0)),
    },
    { name: "Files changed", kind: "file", isPlain: true, series: [series("Files", COLOURS[2], (each) => each.files)] },
  ].filter(Boolean);
}

const hasCommits = ({ bars }, { first }) => bars.some((each) => each.first === first && commitsOf(each));

const Commits = ({ commits, total, withRepo }) => html`<${Few} of=${commits} first=${8} noun="commit">${(shown) => html`
  <ul class="lines" aria-label="That day's commits">${shown.map(({ repo, commit, subject, is_yours: isYours, files, paths }) => html`<li key=${commit}>
    <${Swatch} colour=${isYours ? COLOURS[0] : REST} />
    <span class="cut grow" dir="auto" title="${commit.slice(0, 10)} ${subject}">${subject}</span>
    <span class="dim cut" title=${paths.join("\n")}>${withRepo && `${baseName(repo)} · `}${files === 1 ? paths[0] : counted(files, "file")}</span>
  </li>`)}</ul>
  ${shown.length === commits.length && total > shown.length && html`<p class="dim">These are the latest ${shown.length} of ${number(total)}.</p>`}`}
<//>`;

export function Activity({ where, period, hasCode }) {
  const from = useInsight("activity", { ...where, ...period.asked }, ["sessions", "sources"]);
  const [isTable, setTable] = useState(false);
  const empty = ({ total }) =>
    !(commitsOf(total) || sessionsOf(total) || total.files) &&
    `No commit, session or changed file in ${period.name}. ${period.choice === "0" ? "Add a repo with `pensieve repo index`." : "Try a longer period."}`;
  const text = from.data ? `${spanOf(from.data.total)}, by ${from.data.step}` : "Commits, sessions and files";
  return html`<${Card} id="activity" title="Activity" text=${text} from=${from} empty=${empty} waitsFor="Reading history and sessions"
    tools=${html`<${TableSwitch} of="the activity" isOn=${isTable} set=${setTable} />`}>
    ${(data) => isTable
      ? html`<${Table} label="Activity" heads=${["Days", "Your commits", "Others' commits", "Sessions", "Files changed"]}
          rows=${[data.total, ...data.bars.toReversed()].map((each, at) =>
            [at ? spanOf(each) : "The whole period", each.your_commits, each.other_commits, sessionsOf(each), each.files])} />`
      : html`<div class="insight-measures">${measures(data, hasCode).map(({ name, kind, series, isPlain }) => html`<div key=${name}>
          <h3>${name}<strong>${number(sum(series.map((each) => each.total)))}</strong></h3>
          ${series.some((each) => each.total)
            ? html`<${Columns} label="${name} by ${data.step}" bars=${data.bars} step=${data.step} series=${series} height=${130}
                  linkOf=${(bar) => barLink(bar, kind === "file" && hasCommits(data, bar) ? "commit" : kind, where.repo)} />
                ${!isPlain && html`<${Legend} series=${series} />`}`
            : html`<p class="insight-none">None in ${period.name}</p>`}
        </div>`)}</div>
        ${data.commits.length > 0 && html`<${Commits} commits=${data.commits} total=${commitsOf(data.total)} withRepo=${!where.repo} />`}`}
  <//>`;
}
