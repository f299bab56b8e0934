import { effect, html, render, signal } from "./vendor/ui.js";
import { key, signIn } from "./lib/api.js";
import { about, isOffline, isTeam, settings, stayCurrent } from "./lib/live.js";
import { go, place } from "./lib/router.js";
import { Setup } from "./setup/view.js";
import { Away, Shell, SignedOut } from "./shell.js";
import { TABS } from "./tabs.js";
import { askForBoard } from "./threads/board.js";
import { lazy } from "./ui/lazy.js";
import { Loading } from "./ui/states.js";
import { startToasts } from "./ui/toast.js";

const Outside = lazy("accounts", async () => (await import("./accounts/outside.js")).Outside);

const isSigningIn = signal(false);
const linkProblem = signal(null);

async function followLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  isSigningIn.value = true;
  go(location.pathname + location.search, { replace: true });
  linkProblem.value = await signIn(code).then(
    () => null,
    (error) => error.message,
  );
  isSigningIn.value = false;
}

function App() {
  if (isSigningIn.value) return null;
  const isOutside = ["consent", "join"].includes(place.value.path[0]) || (isTeam && !key.value);
  if (isOutside) return html`<${Outside} />`;
  if (!key.value) return html`<${SignedOut} problem=${linkProblem.value} />`;
  if (!(settings.value && about.value))
    return isOffline.value
      ? html`<${Away} />`
      : html`<main
    class="fill"><${Loading} /></main>`;
  return place.value.path[0] === "setup" && !isTeam ? html`<${Setup} />` : html`<${Shell} />`;
}

effect(() => {
  const { path, query } = place.value;
  if (!settings.value || isSigningIn.value) return;
  const leadTo = (address) => queueMicrotask(() => go(address, { replace: true }));
  if (path[0] === "search") leadTo(`/${TABS[0].id}?${new URLSearchParams({ search: query.get("q") ?? "" })}`);
  else if (!path.length) leadTo(isTeam || settings.value.mode ? `/${TABS[0].id}${location.search}` : "/setup");
});

function paint() {
  const { backgroundColor } = getComputedStyle(document.body);
  document.querySelector("meta[name=theme-color]").content = backgroundColor;
}

effect(() => {
  if (!settings.value) return;
  document.documentElement.dataset.theme = settings.value.appearance;
  localStorage.setItem("appearance", settings.value.appearance);
  paint();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);

addEventListener("hashchange", followLink);
followLink();
stayCurrent();
if (key.value && !isTeam && !isSigningIn.value && place.value.path[0] === "threads") askForBoard();
render(html`<${App} />`, document.getElementById("app"));
startToasts();
