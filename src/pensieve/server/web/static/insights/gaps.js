// Knowledge gaps: a treemap that can be drilled into, and who to ask now.
import { hierarchy, treemap } from "../vendor/plot.js";
import { html, useMemo, useRef, useState } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { parameter } from "../lib/router.js";
import { Icon } from "../ui/icon.js";
import { AreaLink, Card, Few, Legend, People, Table, TableSwitch, Tip, useInsight, useWidth } from "./parts.js";
import { areaAddress, folderAddress, percent } from "./words.js";

const [HEIGHT, LONE_HEIGHT, HEAD, TIP_WIDTH] = [360, 56, 24, 270];
const LEVELS = ["Under 25%", "25–50%", "50–75%", "75% and more"];

const levelOf = (tile) => Math.min(LEVELS.length - 1, Math.floor(tile.inactive_share * LEVELS.length));
const boxOf = ({ x0, y0, x1, y1 }) => ({ left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` });
const fits = ({ x0, y0, x1, y1 }, width, height) => x1 - x0 >= width && y1 - y0 >= height;
const factsOf = (tile) =>
  `${counted(tile.lines, "line")}, ${percent(tile.inactive_share)} by inactive people${tile.gaps ? `, ${counted(tile.gaps, "gap")}` : ""}`;

/** A tip lies beside its tile where there is room, and otherwise over it. */
const clearance = ({ x0, x1 }, width) => (Math.max(x0, width - x1) > TIP_WIDTH ? (x1 - x0) / 2 + 6 : 0);

function laidOut(tiles, width, height, gap) {
  const root = hierarchy({ tiles }, (each) => each.tiles).sum((each) => each.lines ?? 0);
  return treemap().size([width, height]).paddingInner(gap).round(true)(root).children ?? [];
}

/** A tile with room shows its parts, under a heading. */
function arranged(tiles, width, height) {
  return laidOut(tiles, width, height, 4).flatMap((node) => {
    if (node.data.parts.length < 2 || !fits(node, 110, 90)) return [node];
    const [left, top] = [node.x0, node.y0 + HEAD];
    const parts = laidOut(node.data.parts, node.x1 - left, node.y1 - top, 1).map(({ data, x0, y0, x1, y1 }) => ({
      data: { ...data, path: data.path ?? node.data.path },
      parent: node.data.name,
      isPart: true,
      ...{ x0: x0 + left, y0: y0 + top, x1: x1 + left, y1: y1 + top },
    }));
    return [{ ...node, y1: top, isHead: true }, ...parts];
  });
}

/** The one tile of an `area` that has no parts leads to its files. */
function Treemap({ tiles, area }) {
  const [frame, width] = useWidth();
  const [shown, show] = useState(null);
  const whole = area && { ...tiles[0], name: `List ${counted(area.files, "file")}`, address: areaAddress(area) };
  const height = area ? LONE_HEIGHT : HEIGHT;
  const nodes = useMemo(() => arranged(whole ? [whole] : tiles, width, height), [tiles, width]);
  const node = !area && nodes.includes(shown) && shown;
  return html`<div class="treemap" ref=${frame} style=${{ height: `${height}px` }} onPointerLeave=${() => show(null)}
    onKeyDown=${(event) => event.key === "Escape" && show(null)}>
    ${width > 0 && nodes.map((each) => {
      const { data: tile, isHead, isPart } = each;
      const address = tile.path ? folderAddress(tile.path) : tile.address;
      const Tag = address ? "a" : "div";
      // The keyboard reaches a part by way of its folder, and the table has every tile.
      const access = isPart || !address ? { "aria-hidden": "true", tabindex: address && -1 } : { "aria-label": `${tile.name}: ${factsOf(tile)}` };
      return html`<${Tag} class="treemap-tile ${isHead ? "is-head" : `level-${levelOf(each.data)}`}" style=${boxOf(each)} ...${access}
        href=${address} onPointerEnter=${() => show(each)} onFocus=${() => show(each)} onBlur=${() => show(null)}>
        ${fits(each, 20, 20) && html`<span class="row">
          ${tile.gaps > 0 && !isHead && html`<${Icon} name="TriangleAlert" />`}
          ${fits(each, 48, 22) && html`<span class="cut" dir="auto">${tile.name}</span>`}
        </span>`}
        ${!isHead && fits(each, 96, 46) && html`<span class="cut treemap-size">${counted(tile.lines, "line")}</span>`}
      <//>`;
    })}
    ${node && html`<${Tip} x=${(node.x0 + node.x1) / 2} y=${Math.min(node.y0 + HEAD, HEIGHT - 110)} gap=${clearance(node, width)} width=${width}>
      <strong>${node.isPart && `${node.parent} / `}${node.data.name}</strong>
      <span>${factsOf(node.data)}</span>
      ${node.data.ask.length > 0 && html`<span class="dim">${node.data.ask[0] === "you" ? "You know it best" : `Ask ${node.data.ask.join(", ")}`}</span>`}
    <//>`}
  </div>`;
}

const Trail = ({ steps }) => html`<nav class="row wraps treemap-trail" aria-label="Folder">
  ${steps.map(({ root, name }, at) => html`${at > 0 && html`<${Icon} name="ChevronRight" tone="dim" />`}
    ${at < steps.length - 1 ? html`<a href=${folderAddress(root)}>${name}</a>` : html`<strong aria-current="location">${name}</strong>`}`)}
</nav>`;

const Area = ({ area, withRepo }) => html`<li>
  <${AreaLink} area=${area} withRepo=${withRepo} />
  <p class="dim">${counted(area.lines, "line")}, ${percent(area.inactive_share)} by inactive people${!area.is_gap && ". It is not a gap"}</p>
  <${People} label="Written by" people=${area.owners.slice(0, 2)} />
  ${area.ask[0]?.is_you ? html`<p class="dim">Of those who are active, you know it best.</p>`
    : area.ask.length ? html`<${People} label="Ask now" people=${area.ask} isPlain />`
    : area.is_gap && html`<p class="dim">Nobody active knows it.</p>`}
</li>`;

const Tiles = ({ tiles }) => html`<${Table} label="Knowledge gaps" heads=${["Folder", "Lines", "By inactive people", "Gaps", "Ask"]}
  rows=${tiles.map((each) => [
    each.path ? html`<a href=${folderAddress(each.path)}>${each.name}</a>` : each.name,
    ...[each.lines, percent(each.inactive_share), each.gaps, each.ask.join(", ")],
  ])} />`;

export function Gaps({ where, canWiden }) {
  const folder = parameter("folder");
  const from = useInsight("gaps", { ...where, folder }, ["sources"]);
  const [isTable, setTable] = useState(false);
  const body = useRef();
  // The link that was followed goes away, and the keyboard must not lose its place with it.
  const keepFocus = ({ target }) => target.closest(".treemap a, .treemap-trail a, .chart-table a") && body.current.focus({ preventScroll: true });
  const empty = ({ tiles }) => !tiles.length && !folder && "There are no blamed lines to draw.";
  function content({ trail, tiles, areas, gap_count: count }) {
    const isOneArea = tiles.length === 1 && !tiles[0].path && areas.length === 1;
    return html`<div class="stack" ref=${body} tabindex="-1" onClick=${keepFocus}>
      <div class="row wraps">
        <${Trail} steps=${[...(canWiden ? [{ root: null, name: "All repos" }] : []), ...trail]} />
        <div class="row wraps trailing">
          <span class="dim count">Lines by inactive people</span>
          <${Legend} series=${LEVELS.map((name, level) => ({ name, colour: `var(--level-${level})` }))} />
        </div>
      </div>
      ${tiles.length > 0 && (isTable ? html`<${Tiles} tiles=${tiles} />` : html`<${Treemap} tiles=${tiles} area=${isOneArea && areas[0]} />`)}
      <h3 class="row" aria-live="polite">${count > 0 && html`<${Icon} name="TriangleAlert" tone="warn" />`}
        ${count ? counted(count, "gap") : from.data?.complete ? "No gaps here" : "No gaps found so far"}${count > areas.length && `, the worst ${number(areas.length)} listed`}</h3>
      ${areas.length > 0 && html`<${Few} of=${areas} first=${6} noun="gap">${(shown) => html`<ul class="insight-areas in-columns">
        ${shown.map((area) => html`<${Area} key=${area.path} area=${area} withRepo=${!trail.length} />`)}
      </ul>`}<//>`}
    </div>`;
  }
  const tools = html`<${TableSwitch} of="the gaps" isOn=${isTable} set=${setTable} />`;
  const way = folder && html`<a href=${folderAddress(null)}>Start from the top</a>`;
  return html`<${Card} id="gaps" title="Knowledge gaps" text="Code whose authors are inactive: they made no commit in the repo's last 180 days"
    tools=${tools} from=${from} empty=${empty} wayOut=${way}>${content}<//>`;
}
