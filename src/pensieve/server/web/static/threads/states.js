// In the order of their sections: what needs you most comes first.
export const STATES = {
  open: { name: "Open", icon: "CircleDot", means: "You are working on it now." },
  loose_ends: { name: "Loose ends", icon: "CircleAlert", means: "Unfinished, and gone quiet." },
  todo: { name: "To-do", icon: "Circle", means: "Nothing has been started yet." },
  thoughts: { name: "Thoughts", icon: "CircleDashed", means: "A session with no branch or ticket." },
  forgotten: { name: "Forgotten", icon: "CircleSlash", means: "Set aside, unfinished." },
  complete: { name: "Closed", icon: "CircleCheck", means: "Landed, or given up on purpose." },
};

export const USUAL_STATES = ["open", "loose_ends", "todo", "thoughts"];
export const canEnd = (state) => !["thoughts", "complete"].includes(state);
