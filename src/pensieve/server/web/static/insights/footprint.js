// Your share of each repo, and the areas beside your work that you have not touched.
import { html } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { AreaLink, Bar, Card, COLOURS, FAINT, Few, People, useInsight } from "./parts.js";
import { areaAddress, areaName, percent, repoAddress } from "./words.js";

const FOLLOWS = ["sources"];

const Share = ({ name, text, figure, href, mine, whole, areas }) => html`<li><a class="insight-row" href=${href}
  title="${number(mine)} of ${counted(whole, "line")} are yours">
  <span class="row"><strong class="cut" dir="auto">${name}</strong><span class="dim cut">${text}</span></span>
  <span class="count">${figure}</span>
  <${Bar} most=${whole} parts=${[[mine, COLOURS[0]], [whole - mine, FAINT]]} />
  ${areas?.length > 0 && html`<p class="dim cut">Most in ${areas.slice(0, 3).map(areaName).join(", ")}</p>`}
</a></li>`;

const yours = (repo) => `${counted(repo.lines, "line")} in ${counted(repo.files, "file")}, ${counted(repo.commits, "commit")}`;

const OneRepo = ({ repo }) => html`
  <p class="insight-share"><strong>${percent(repo.share)}</strong><span class="dim">${yours(repo)}</span></p>
  <ol class="insight-rows">${repo.areas.map((area) => html`<${Share} name=${areaName(area)} text=${counted(area.owners[0].lines, "line")}
    figure=${percent(area.owners[0].share)} href=${areaAddress(area)} mine=${area.owners[0].lines} whole=${area.lines} />`)}</ol>`;

export function Footprint({ where }) {
  const from = useInsight("footprint", where, FOLLOWS);
  const empty = ({ repos }) =>
    !repos.some((each) => each.lines || each.commits) &&
    "No line or commit here is yours, going by git's `user.email`.";
  return html`<${Card} id="footprint" title="Your footprint" text="Your share of the lines as they stand, by git blame" from=${from} empty=${empty}>
    ${({ repos }) => repos.length === 1
      ? html`<${OneRepo} repo=${repos[0]} />`
      : html`<${Few} of=${repos} first=${6} noun="repo">${(shown) => html`<ol class="insight-rows">
          ${shown.map((repo) => html`<${Share} name=${repo.name} text=${repo.lines || repo.commits ? yours(repo) : "Nothing of yours"}
            figure=${percent(repo.share)} href=${repoAddress(repo.repo)} mine=${repo.lines} whole=${repo.total_lines} areas=${repo.areas} />`)}
        </ol>`}<//>`}
  <//>`;
}

export function Unexplored({ where, isOne }) {
  const from = useInsight("unexplored", where, FOLLOWS);
  const empty = ({ areas, notes, complete }) => !areas.length && ((complete && notes[0]) || "No unexplored area was found next to your work.");
  return html`<${Card} id="unexplored" title="Unexplored" text="Next to your work, and not yet touched by you" from=${from} empty=${empty}>
    ${({ areas }) => html`<${Few} of=${areas} first=${4} noun="area">${(shown) => html`<ul class="insight-areas">
      ${shown.map((area) => html`<li key=${area.path}>
        <${AreaLink} area=${area} withRepo=${!isOne} />
        <p class="dim">${counted(area.lines, "line")}, next to ${areaName({ area: area.next_to })}${
          area.shared_commits > 0 && `. Changed with your code in ${counted(area.shared_commits, "commit")}`}</p>
        <${People} label="Owned by" people=${area.owners} />
      </li>`)}
    </ul>`}<//>`}
  <//>`;
}
