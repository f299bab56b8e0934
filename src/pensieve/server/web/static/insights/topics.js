// The topics that the period's work touched most.
import { html } from "../vendor/ui.js";
import { baseName, counted, number } from "../lib/format.js";
import { Icon } from "../ui/icon.js";
import { Bar, Card, COLOURS, FAINT, Few, Legend, useInsight } from "./parts.js";

const sizeOf = (topic) => topic.files + topic.sessions + topic.items;

const contentsOf = (topic) =>
  [[topic.files, "file"], [topic.sessions, "session"], [topic.items, "item"]]
    .filter(([count]) => count)
    .map(([count, noun]) => counted(count, noun))
    .join(", ");

const Topic = ({ topic, most, isOne }) => html`<li><a class="insight-row" href="/map?${new URLSearchParams({ topic: topic.id })}"
  title="${contentsOf(topic)}. Key words: ${topic.words.join(", ")}.${topic.named_by ? ` Named by a model (${topic.named_by}).` : ""}">
  <span class="row">
    <strong class="cut" dir="auto">${topic.label}</strong>
    ${topic.named_by && html`<${Icon} name="Sparkles" tone="dim" /><span class="unseen">named by a model</span>`}
    ${!isOne && html`<span class="dim count">${baseName(topic.project)}</span>`}
  </span>
  <span class="dim count">${number(topic.touched)} of ${number(sizeOf(topic))}<span class="unseen"> touched</span></span>
  <${Bar} most=${most} parts=${[[topic.touched, COLOURS[0]], [sizeOf(topic) - topic.touched, FAINT]]} />
</a></li>`;

export function Topics({ where, period, isOne }) {
  const from = useInsight("topics", { ...where, ...period.asked }, ["map", "work", "sessions", "sources"]);
  const empty = ({ topics }) => !topics.length && "There are no topics yet. They are found among the indexed files and sessions.";
  return html`<${Card} id="topics" title="Topics" text="Files and sessions grouped by what they are about. Each opens on the Map"
    from=${from} empty=${empty} waitsFor="Finding topics">
    ${({ topics, total }) => html`
      <div class="row wraps">
        <${Legend} series=${[{ name: `Touched in ${period.name}`, colour: COLOURS[0] }, { name: "The rest", colour: FAINT }]} />
        ${topics.some((each) => each.named_by) && html`<span class="fact"><${Icon} name="Sparkles" />Named by a model</span>`}
        <span class="dim count trailing">${total > topics.length && `The first ${topics.length} of `}${counted(total, "topic")}</span>
      </div>
      <${Few} of=${topics} first=${10} noun="topic">${(shown) => html`<ol class="insight-rows in-columns">
        ${shown.map((topic) => html`<${Topic} key=${topic.id} topic=${topic} isOne=${isOne} most=${Math.max(...shown.map(sizeOf))} />`)}
      </ol>`}<//>`}
  <//>`;
}
