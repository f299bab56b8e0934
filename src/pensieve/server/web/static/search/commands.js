// What the search box can do besides finding things. A command is offered when its name is begun.
import { changeSettings, isTeam } from "../lib/live.js";
import { addressOf, go, setParameters } from "../lib/router.js";
import { PAGES } from "../settings/view.js";

const SHORTEST = 3;

export function commandsFor(query, tabs) {
  const typed = query.trim().toLowerCase();
  if (typed.length < SHORTEST) return [];
  const isBegun = (text) => text.toLowerCase().startsWith(typed);
  const appearance = (name) => ({
    name: `${name} mode`,
    title: `Switch to ${name} mode`,
    run: () => changeSettings({ appearance: name }).then(() => setParameters({ search: null })),
  });
  const personal = [
    ...PAGES.map(({ id, name }) => ({ name, title: `Go to Settings: ${name}`, run: () => go(`/settings/${id}`) })),
    appearance("dark"),
    appearance("light"),
  ];
  return [
    ...tabs.map(({ id, name }) => ({ name, title: `Go to ${name}`, run: () => go(addressOf(`/${id}`)) })),
    ...(isTeam ? [] : personal),
  ]
    .filter(({ name, title }) => isBegun(name) || (typed.includes(" ") && isBegun(title)))
    .map((command) => ({ ...command, id: command.title, kind: "command" }));
}
