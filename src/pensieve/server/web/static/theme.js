// Runs before the first paint, so that a dark app never flashes white.
document.documentElement.dataset.theme = localStorage.getItem("appearance") ?? "system";
