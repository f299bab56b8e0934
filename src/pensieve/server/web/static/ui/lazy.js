// A view whose scripts and stylesheet are fetched when it is first shown.
import { html, signal, useEffect } from "../vendor/ui.js";
import { Failure, Loading } from "./states.js";

function addStylesheet(name) {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = new URL(`../css/${name}.css`, import.meta.url);
  document.head.append(link);
  return new Promise((onload, onerror) => Object.assign(link, { onload, onerror }));
}

/** `load` gives the view, and `name` is that of its file in css/. */
export function lazy(name, load) {
  const loaded = signal(null);
  let loading;
  const start = () =>
    Promise.all([load(), addStylesheet(name)]).then(
      ([view]) => (loaded.value = { view }),
      (error) => {
        console.error(error);
        loaded.value = { error: new Error("This tab could not be loaded. Check that Pensieve is running.") };
      },
    );
  return function Lazy() {
    useEffect(() => void (loading ??= start()), []);
    const { view, error } = loaded.value ?? {};
    // A browser remembers that an import failed, until the page is loaded again.
    if (error) return html`<${Failure} error=${error} retry=${() => location.reload()} />`;
    return view ? html`<${view} />` : html`<${Loading} />`;
  };
}
