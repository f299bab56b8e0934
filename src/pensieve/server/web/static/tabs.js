// Every tab. Its place here gives it its number key, and `VIEWS` in pages.py must name it too.
import { Sessions } from "./sessions/view.js";
import { Settings } from "./settings/view.js";
import { THREAD_KEYS, Threads } from "./threads/view.js";
import { READER_KEYS } from "./sessions/reader.js";

export const TABS = [
  { id: "threads", name: "Threads", icon: "ListTree", view: Threads, keys: THREAD_KEYS },
  { id: "sessions", name: "Sessions", icon: "MessagesSquare", view: Sessions, keys: READER_KEYS },
  { id: "settings", name: "Settings", icon: "Settings", view: Settings },
];
