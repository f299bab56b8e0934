"""The web app. `static/` is what the browser runs, with no build step."""
