// Agents' tokens. Those from the cache are cheap and many, so they never share a bar with the rest.
import { html, useState } from "../vendor/ui.js";
import { agentName, counted } from "../lib/format.js";
import { parameter, setParameters } from "../lib/router.js";
import { Segmented, Select } from "../ui/controls.js";
import { Notice } from "../ui/states.js";
import { Columns } from "./columns.js";
import { agentColour, Card, COLOURS, Few, REST, Swatch, Table, TableSwitch, useInsight } from "./parts.js";
import { barLink, brief, spanOf } from "./words.js";

const GROUPS = [["agent", "Agent"], ["model", "Model"], ["project", "Project"]];
const COUNTS = { input: "Input", output: "Output", cache_read: "Cache reads", cache_write: "Cache writes" };
const MEASURES = [["fresh", "Input and output"], ...Object.entries(COUNTS)];

const among = (options, name) => options.find(([each]) => each === parameter(name)) ?? options[0];
const amount = (tokens, measure) => (!tokens ? 0 : measure === "fresh" ? tokens.input + tokens.output : tokens[measure]);
const figures = (tokens) => Object.keys(COUNTS).map((each) => tokens[each]);

function ranked(data, group, measure) {
  const byAmount = data[`${group}s`].toSorted((a, b) => amount(b.total, measure) - amount(a.total, measure));
  return byAmount.map((each, at) => ({
    ...each,
    name: group === "agent" ? agentName(each.id) : each.name,
    colour: group === "agent" ? agentColour(each.id) : (COLOURS[at] ?? REST),
    address: group !== "model" && `/sessions?${new URLSearchParams({ [group]: each.name })}`,
  }));
}

function seriesOf(spenders, bars, measure) {
  const valuesOf = (some) => bars.map((bar) => some.reduce((sum, each) => sum + amount(each.bars[bar.first], measure), 0));
  const rest = spenders.filter((each) => each.colour === REST);
  return [
    ...spenders.filter((each) => each.colour !== REST).map((each) => ({ name: each.name, colour: each.colour, values: valuesOf([each]) })),
    ...(rest.length ? [{ name: rest.length > 1 ? `${rest.length} others` : rest[0].name, colour: REST, values: valuesOf(rest) }] : []),
  ];
}

const Name = ({ of: { name, colour, address } }) => html`<span class="row">
  <${Swatch} colour=${colour} />${address ? html`<a class="cut" href=${address}>${name}</a>` : html`<span class="cut">${name}</span>`}
</span>`;

function silence({ silent }) {
  const agents = Object.entries(silent).map(([agent, sessions]) => `${agentName(agent)} (${counted(sessions, "session")})`);
  return agents.length > 0 && `No tokens are reported by ${new Intl.ListFormat("en").format(agents)}.`;
}

export function Tokens({ where, period }) {
  const from = useInsight("tokens", { repo: where.repo, ...period.asked }, ["sessions"]);
  const [[group, groupName], [measure, measureName]] = [among(GROUPS, "by"), among(MEASURES, "count")];
  const [isTable, setTable] = useState(false);
  const tools = html`<div class="row insight-tools">
    <${Select} label="Tokens to chart" value=${measure} options=${MEASURES} onChange=${(count) => setParameters({ count })} />
    <${Segmented} label="Split tokens by" value=${group} options=${GROUPS} onChange=${(by) => setParameters({ by })} />
    <${TableSwitch} of="the tokens" isOn=${isTable} set=${setTable} />
  </div>`;
  const empty = (data) => !data.agents.length && (silence(data) || `No agent used any tokens in ${period.name}.`);
  function content(data) {
    const spenders = ranked(data, group, measure);
    const series = seriesOf(spenders, data.bars, measure);
    return html`
      <dl class="insight-totals">${Object.entries(COUNTS).map(([id, name]) => html`<div><dt>${name}</dt><dd>${brief(data.total[id])}</dd></div>`)}</dl>
      ${isTable
        ? html`<${Table} label="${measureName} by ${data.step}" heads=${["Days", ...series.map((each) => each.name)]}
            rows=${data.bars.map((bar, at) => [spanOf(bar), ...series.map((each) => each.values[at])]).reverse()} />`
        : html`<${Columns} label="${measureName} by ${data.step}" bars=${data.bars} step=${data.step} series=${series} height=${170}
            linkOf=${(bar) => barLink(bar, "session", where.repo)} />`}
      <${Few} of=${spenders} first=${6} noun=${groupName.toLowerCase()}>${(shown) => html`
        <${Table} label="Tokens by ${groupName.toLowerCase()}" heads=${[groupName, ...Object.values(COUNTS)]}
          rows=${shown.map((each) => [html`<${Name} of=${each} />`, ...figures(each.total)])} />`}
      <//>
      ${silence(data) && html`<${Notice} text=${silence(data)} />`}`;
  }
  return html`<${Card} id="tokens" title="Agents' tokens" text="As their transcripts report them, subagents included" tools=${tools}
    from=${from} empty=${empty} waitsFor="Reading sessions">${content}<//>`;
}
