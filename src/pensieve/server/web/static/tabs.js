// Every tab. Its place among those shown gives it its number key, and `VIEWS` in pages.py must name it too.
import { computed } from "./vendor/ui.js";
import { isDeveloper, isTeam } from "./lib/live.js";
import { MAP_KEYS } from "./map/keys.js";
import { Sessions } from "./sessions/view.js";
import { Settings } from "./settings/view.js";
import { THREAD_KEYS, Threads } from "./threads/view.js";
import { READER_KEYS } from "./sessions/reader.js";
import { lazy } from "./ui/lazy.js";

const People = lazy("people", async () => (await import("./people/view.js")).People);
const MapView = lazy("map", async () => (await import("./map/view.js")).MapView);
const Insights = lazy("insights", async () => (await import("./insights/view.js")).Insights);
const Workspace = lazy("workspace", async () => (await import("./workspace/view.js")).Workspace);
const Evidence = lazy("evidence", async () => (await import("./evidence/view.js")).Evidence);
const Account = lazy("accounts", async () => (await import("./accounts/view.js")).Account);
const Memory = lazy("memory", async () => (await import("./memory/view.js")).Memory);

const SHARED = [
  { id: "memory", name: "Memory", icon: "Brain", view: Memory, keys: [["N", "New page"], ["E", "Edit this page"]] },
  { id: "workspace", name: "Workspace", icon: "Plug", view: Workspace },
  { id: "evidence", name: "Evidence", icon: "ScrollText", view: Evidence },
];
const ON_A_TEAM = [...SHARED, { id: "account", name: "Account", icon: "User", view: Account }];
const PERSONAL = [
  { id: "threads", name: "Threads", icon: "ListTree", view: Threads, keys: THREAD_KEYS },
  { id: "people", name: "People", icon: "Users", view: People, isForDevelopers: true, hasPagesForAll: true },
  { id: "map", name: "Map", icon: "Orbit", view: MapView, keys: MAP_KEYS, isForDevelopers: true },
  { id: "insights", name: "Insights", icon: "ChartColumn", view: Insights, isForDevelopers: true },
  { id: "sessions", name: "Sessions", icon: "MessagesSquare", view: Sessions, keys: READER_KEYS },
  ...SHARED,
  { id: "settings", name: "Settings", icon: "Settings", view: Settings },
];

export const TABS = isTeam ? ON_A_TEAM : PERSONAL;

export const shownTabs = computed(() => TABS.filter((tab) => isDeveloper.value || !tab.isForDevelopers));
