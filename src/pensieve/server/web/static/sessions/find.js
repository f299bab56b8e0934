// Finding a text in one session, since the browser's own Find sees only the turns in view.
import { html, useEffect, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { parameter, useTypedParameter } from "../lib/router.js";
import { FilterBox } from "../ui/controls.js";

/** `inView` gives the first and last turn on the screen, and `show` goes to one. */
export function Find({ id, inView, show, onLeave }) {
  const [typed, setTyped] = useTypedParameter("find");
  const text = parameter("find")?.trim();
  const route = text ? `/sessions/${encodeURIComponent(id)}/find` : null;
  const turns = useResource(route, { text, scope: "all" }, ["sessions"]).data?.turns;
  const [current, setCurrent] = useState(0);
  function visit(turn) {
    setCurrent(turn);
    show(turn);
  }
  /** From the last find while it is in view, and otherwise from wherever the user has gone. */
  function from() {
    const [top, bottom] = inView();
    return top <= current && current <= bottom ? current : top - 0.5;
  }
  const hasAny = turns?.length > 0;
  const after = (turn) => visit(turns.find((each) => each > turn) ?? turns[0]);
  useEffect(() => void (hasAny && after(inView()[0] - 1)), [hasAny, text]);
  const next = hasAny && (() => after(from()));
  useKeys({
    n: next,
    Enter: next,
    N: hasAny && (() => visit(turns.findLast((each) => each < from()) ?? turns.at(-1))),
  });
  const position = hasAny
    ? `${number(Math.max(turns.indexOf(current), 0) + 1)} of ${number(turns.length)}`
    : "Not found";
  return html`
    <span class="dim count when-wide" role="status">${turns && position}</span>
    <${FilterBox} label="Find" hint="Then Enter or N goes to the next turn that has it" value=${typed}
      onInput=${setTyped} onLeave=${onLeave} />`;
}
