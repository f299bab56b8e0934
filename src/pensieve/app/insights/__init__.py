"""The Insights tab: gathers the facts for each chart, and has a model write about them."""
