// Stacked columns over a period, drawn by Observable Plot.
import { barY, gridY, plot, ruleY } from "../vendor/plot.js";
import { html, useEffect, useRef, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { go } from "../lib/router.js";
import { Swatch, Tip, useWidth } from "./parts.js";
import { brief, spanOf, tickOf } from "./words.js";

const MARGIN = { marginLeft: 38, marginRight: 4, marginTop: 10, marginBottom: 22 };
const TICK_PIXELS = 76;
const WIDEST_BAR = 44;

function draw({ bars, step, series, width, height }) {
  const room = width - MARGIN.marginLeft - MARGIN.marginRight;
  const slot = room / bars.length;
  const every = Math.ceil(TICK_PIXELS / slot);
  // A label is centred on its bar, so one near the right edge would be cut off.
  const ticks = bars.map((_, at) => at).filter((at) => at % every === 0 && (bars.length - at - 0.5) * slot > 22);
  const cells = series.flatMap(({ colour, values }) => values.map((value, at) => ({ at, value, colour })));
  const highest = Math.max(1, ...bars.map((_, at) => series.reduce((sum, each) => sum + each.values[at], 0)));
  const levels = Math.min(3, highest);
  const svg = plot({
    ...MARGIN,
    width,
    height,
    x: {
      type: "band",
      domain: bars.map((_, at) => at),
      paddingInner: Math.max(0.2, 1 - WIDEST_BAR / slot),
      paddingOuter: Math.max(0.2, 1 - WIDEST_BAR / slot) / 2,
      round: false,
      ticks,
      tickSize: 0,
      tickPadding: 8,
      tickFormat: (at) => tickOf(bars[at].first, step),
      label: null,
    },
    y: { domain: [0, highest], nice: levels, ticks: levels, tickSize: 0, tickPadding: 8, tickFormat: brief, label: null },
    color: { type: "identity" },
    marks: [
      gridY({ ticks: levels, stroke: "var(--line)", strokeOpacity: 1 }),
      barY(cells.filter((cell) => cell.value), { x: "at", y: "value", fill: "colour", insetTop: 0.5 }),
      ruleY([0], { stroke: "var(--edge)" }),
    ],
  });
  // The content security policy refuses Plot's own stylesheet, and insights.css stands in for it.
  svg.querySelector("style").remove();
  svg.setAttribute("aria-hidden", "true");
  return svg;
}

const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * Each of `series` has a `name`, a `colour` and one of `values` for each of `bars`. `linkOf` gives a
 * bar's `address` and a `hint`. The arrow keys walk the bars, as the pointer does.
 */
export function Columns({ label, bars, step, series, linkOf, height = 150 }) {
  const [frame, width] = useWidth();
  const canvas = useRef();
  const [chosen, choose] = useState(null);
  const drawn = JSON.stringify([bars.map((bar) => bar.first), series]);
  useEffect(() => void (width && canvas.current.replaceChildren(draw({ bars, step, series, width, height }))), [drawn, width]);

  const slot = (width - MARGIN.marginLeft - MARGIN.marginRight) / bars.length;
  const within = (at) => Math.max(0, Math.min(bars.length - 1, at));
  const under = ({ clientX }) => within(Math.floor((clientX - frame.current.getBoundingClientRect().left - MARGIN.marginLeft) / slot));
  const at = chosen === null ? null : within(chosen);
  const linkAt = (index) => series.some((each) => each.values[index]) && linkOf(bars[index]);
  const follow = (index) => linkAt(index) && go(linkAt(index).address);
  function pressed(event) {
    if (event.key === "Enter" && at !== null) follow(at);
    else if (event.key === "Escape") choose(null);
    else if (event.key in MOVES) choose(within((at ?? bars.length) + MOVES[event.key]));
    else return;
    event.preventDefault();
  }
  // A finger cannot hover, so its first tap on a bar only shows the figures.
  const clicked = (event) => (event.pointerType === "touch" && under(event) !== at ? choose(under(event)) : follow(under(event)));
  const link = at !== null && linkAt(at);
  const left = MARGIN.marginLeft + at * slot;
  return html`<div class="chart-columns ${link ? "leads-on" : ""}" ref=${frame} style=${{ height: `${height}px` }} tabindex="0"
    role="application" aria-roledescription="chart" aria-label="${label}. The arrow keys read its bars."
    onPointerMove=${(event) => event.pointerType !== "touch" && choose(under(event))}
    onPointerLeave=${(event) => event.pointerType !== "touch" && choose(null)}
    onBlur=${() => choose(null)} onKeyDown=${pressed} onClick=${clicked}>
    <div class="chart-cursor" hidden=${at === null} style=${{ left: `${left}px`, width: `${slot}px` }} />
    <div class="chart-canvas" ref=${canvas} />
    <div role="status">${at !== null && html`<${Tip} x=${left + slot / 2} y=${0} gap=${bars.length > 3 ? slot / 2 + 6 : 0} width=${width}>
      <strong>${spanOf(bars[at])}</strong>
      ${series.filter((each) => each.values[at] || series.length < 3).map((each) => html`<div class="row">
        <${Swatch} colour=${each.colour} /><span class="cut grow">${each.name}</span><span class="count">${number(each.values[at])}</span>
      </div>`)}
      ${link && html`<span class="dim">${link.hint}</span>`}
    <//>`}</div>
  </div>`;
}
