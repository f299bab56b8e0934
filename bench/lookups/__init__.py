"""The parts of `agent_search.py`: lookups in a repo, done by an agent with and without Pensieve."""
