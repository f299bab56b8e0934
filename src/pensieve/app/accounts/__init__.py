"""Who may come in: people, their agents and tokens, and the apps that they let sign in."""
