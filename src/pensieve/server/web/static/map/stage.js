// The canvas, with what lies over it: labels, the name under the pointer, and the buttons that move the view.
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { iconOf } from "../search/kinds.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty } from "../ui/states.js";
import { bytesOf, isDark } from "./colours.js";
import { arrange, heartOf } from "./labels.js";
import { sceneOn, statesOf } from "./scene.js";

const [MOST_LABELS, MOST_CAPTIONS, DRAG_PIXELS, ZOOM, DOUBLE_CLICK_MS] = [60, 14, 5, 1.4, 500];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function tintsOf(count, entries) {
  const tints = new Uint8Array(3 * count);
  for (const { colour, members } of entries) {
    const [red, green, blue] = bytesOf(colour);
    for (const at of members) {
      tints[3 * at] = red;
      tints[3 * at + 1] = green;
      tints[3 * at + 2] = blue;
    }
  }
  return tints;
}

function useLabels(points, topics, lit) {
  const all = useMemo(
    () => topics.slice(0, MOST_LABELS).map((topic) => ({ ...topic, place: heartOf(points.places, topic.members) })),
    [topics],
  );
  return useMemo(() => {
    if (!lit) return all;
    const captions = lit.members.slice(0, MOST_CAPTIONS).map((at) => {
      return { key: at, name: points.nameOf(at), place: points.places.subarray(3 * at, 3 * at + 3), isCaption: true };
    });
    const touched = new Set(lit.members.map((at) => points.topicOf(at).id));
    const near = all.filter((each) => touched.has(each.key));
    return near.length > 1 ? [...captions, ...near] : [...near, ...captions];
  }, [all, lit]);
}

function useScene(stage, canvas, covered, onDrawn) {
  const [scene, setScene] = useState();
  const latest = useRef();
  latest.current = onDrawn;
  useLayoutEffect(() => {
    const made = sceneOn(canvas.current, (drawn) => latest.current(drawn));
    setScene(made);
    return () => made?.dispose();
  }, []);
  useLayoutEffect(() => {
    if (!scene) return;
    function resize() {
      const { clientWidth: width, clientHeight: height } = stage.current;
      const panel = stage.current.parentElement.querySelector(".map-panel");
      const isBeside = panel && panel.offsetWidth < width - 160;
      scene.resize(width, height, isBeside ? width - panel.offsetLeft : 0);
    }
    resize();
    const observer = new ResizeObserver(resize);
    observer.observe(stage.current);
    return () => observer.disconnect();
  }, [scene, covered]);
  return scene;
}

export function Stage({ points, shown, entries, topics, isByTopic, lit, chosen, framing, covered, onChoose, onOpen, onTopic, children }) {
  const [stage, canvas, holder, ring, pressedAt, hasFitted] = [useRef(), useRef(), useRef(), useRef(), useRef(), useRef()];
  const [hover, setHover] = useState(null);
  const labels = useLabels(points, topics, lit);
  const placeOf = (at) => points.places.subarray(3 * at, 3 * at + 3);
  const scene = useScene(stage, canvas, covered, (drawn) => {
    arrange(holder.current, labels, drawn, [...stage.current.parentElement.querySelectorAll(".map-panel, .map-tools, .map-foot > *")]);
    const spot = chosen !== undefined && drawn.spotOf(...placeOf(chosen));
    Object.assign(ring.current.style, { visibility: spot ? "visible" : "hidden", translate: spot ? `${spot.x}px ${spot.y}px` : "" });
    stage.current.dataset.drawn = shown.length;
  });

  const tints = useMemo(() => tintsOf(points.count, entries), [entries]);
  useLayoutEffect(() => {
    const states = statesOf(points.count, shown, lit?.members);
    const backdrop = bytesOf(getComputedStyle(stage.current).backgroundColor);
    scene?.show({ places: points.places, tints, states, shown, bright: lit?.members ?? shown, backdrop });
    setHover(null);
  }, [scene, tints, lit, isDark.value]);
  useLayoutEffect(() => {
    scene?.fit(lit?.members.length ? lit.members : shown, { least: 0.55, atOnce: !hasFitted.current });
    hasFitted.current = Boolean(scene);
  }, [scene, framing]);
  useEffect(() => {
    if (chosen !== undefined) scene?.reveal(chosen);
    scene?.redraw();
  }, [chosen, labels]);

  if (scene === null)
    return html`<div class="map-stage" ref=${stage}><${Empty} icon="Orbit" title="This browser cannot draw the Map"
      text="It needs WebGL 2, which is missing or switched off. The topics, search and previews still work." />
      <div class="map-foot">${children}</div></div>`;

  function moved({ offsetX: x, offsetY: y, buttons, pointerType }) {
    const at = buttons || pointerType === "touch" ? null : scene.pick(x, y);
    setHover(at === null ? null : { at, ...scene.spotOf(...placeOf(at)) });
  }
  function clicked({ offsetX: x, offsetY: y, detail }) {
    if (Math.hypot(x - pressedAt.current[0], y - pressedAt.current[1]) > DRAG_PIXELS) return;
    setHover(null);
    if (detail === 2 && chosen !== undefined) {
      scene.reveal(chosen);
      return onOpen(chosen);
    }
    // The first click opens a panel, which may move the point from under the second, or lie over it.
    const { classList } = stage.current.parentElement;
    classList.add("awaits-click");
    setTimeout(() => classList.remove("awaits-click"), DOUBLE_CLICK_MS);
    onChoose(scene.pick(x, y) ?? undefined);
  }
  function pressed(event) {
    const [right, up] = ARROWS[event.key] ?? [];
    const factor = { "+": ZOOM, "=": ZOOM, "-": 1 / ZOOM }[event.key];
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    if (factor) scene.zoom(factor);
    else if (event.key === "0") scene.fit(shown);
    else if (right === undefined) return;
    else if (event.shiftKey) scene.pan(right * 0.04, up * 0.04);
    else scene.turn(right * 0.12, up * 0.12);
    event.preventDefault();
  }
  return html`<div class="map-stage" ref=${stage}>
    <canvas ref=${canvas} tabindex="0" role="application" class=${hover ? "is-over" : ""}
      aria-label="A map of ${counted(shown.length, "item")} in ${counted(topics.length, "topic")}. Arrows turn it, and plus and minus zoom."
      onPointerDown=${(event) => (pressedAt.current = [event.offsetX, event.offsetY])} onPointerMove=${moved}
      onPointerLeave=${() => setHover(null)} onWheel=${() => setHover(null)} onClick=${clicked} onKeyDown=${pressed} />
    <div class="map-labels" ref=${holder} aria-hidden="true">
      ${labels.map(({ key, name, colour, isCaption }) => isCaption
        ? html`<span key=${key} class="map-caption cut" dir="auto">${name}</span>`
        : html`<span key=${key} class="map-label" onClick=${() => onTopic(key)}>
          ${isByTopic && html`<i class="swatch" style=${{ color: colour }} />`}<span class="cut" dir="auto">${name}</span></span>`)}
    </div>
    <div class="map-ring" ref=${ring} />
    ${hover?.at < points.count && html`<${Hover} points=${points} ...${hover} isLeftward=${hover.x > scene.width / 2} isUpward=${hover.y > scene.height - 90} />`}
    <div class="map-tools" role="group" aria-label="View">
      <${Button} kind="quiet" icon="Plus" label="Zoom in" hint="+" onClick=${() => scene.zoom(ZOOM)} />
      <${Button} kind="quiet" icon="Minus" label="Zoom out" hint="-" onClick=${() => scene.zoom(1 / ZOOM)} />
      <${Button} kind="quiet" icon="Maximize" label="Fit it all in" hint="0" onClick=${() => scene.fit(shown)} />
    </div>
    <div class="map-foot">${children}</div>
  </div>`;
}

const Hover = ({ points, at, x, y, isLeftward, isUpward }) => html`
  <div class="map-ring is-faint" style=${{ translate: `${x}px ${y}px` }} />
  <div class="map-hover" role="tooltip" style=${{
    translate: `calc(${x}px + ${isLeftward ? "-100% - 14px" : "14px"}) calc(${y}px + ${isUpward ? "-100% - 8px" : "8px"})`,
  }}>
    <div class="row"><${Icon} name=${iconOf(points.hitOf(at))} /><strong class="cut" dir="auto">${points.nameOf(at)}</strong></div>
    <div class="cut dim" dir="auto">${points.whereOf(at)}</div>
  </div>`;
