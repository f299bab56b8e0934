export const MODES = {
  threads: {
    name: "Threads mode",
    icon: "ListTree",
    gives:
      "Unfinished work, and search in your sessions. It reads your agents' sessions and asks git. No code is indexed.",
  },
  developer: {
    name: "Developer mode",
    icon: "Code",
    gives: "Threads, and also search in the repos and folders that you choose, for you and for your agents.",
  },
};
