// Finding a text in one session, since the browser's own Find sees only the turns in view.
import { html, useEffect, useState } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { parameter, useTypedParameter } from "../lib/router.js";
import { FilterBox } from "../ui/controls.js";

/** `top` gives the turn in view, and `show` goes to one. */
export function Find({ id, top, show, onLeave }) {
  const [typed, setTyped] = useTypedParameter("find");
  const text = parameter("find")?.trim();
  const turns = useResource(text ? `/sessions/${encodeURIComponent(id)}/find` : null, { text, scope: "all" }).data
    ?.turns;
  const [at, setAt] = useState(0);
  function visit(index) {
    setAt(index);
    show(turns[index]);
  }
  useEffect(
    () =>
      void (
        turns?.length &&
        visit(
          Math.max(
            0,
            turns.findIndex((turn) => turn >= top()),
          ),
        )
      ),
    [turns?.join(), text],
  );
  const step = (by) => turns?.length && (() => visit((at + by + turns.length) % turns.length));
  useKeys({ n: step(1), N: step(-1), Enter: step(1) });
  return html`
    <span class="dim count when-wide"
      role="status">${turns && (turns.length ? `${number(at + 1)} of ${number(turns.length)}` : "Not found")}</span>
    <${FilterBox} label="Find" hint="Then Enter or N goes to the next turn that has it" value=${typed}
      onInput=${setTyped} onLeave=${onLeave} />`;
}
