"""Real coding agents, driven by a scripted model, with a scratch home and no network.

    PYTHONPATH=tests python -m rig install             the pinned clients, into .rig/
    PYTHONPATH=tests python -m rig play CLIENT FOLDER  run the scenario and keep everything
    PYTHONPATH=tests python -m rig record [CLIENT...]  rewrite tests/fixtures/agents/

A script (`script.py`, `scenario.py`) says what happens in words that no client owns. A driver
(`driver.py`) turns it into one client's command lines and tool calls, and `model.py` serves those
calls in a dialect, which is one vendor's HTTP API. `play.py` runs it all inside `sandbox.py` and
works out, from the script and from git, what a transcript reader should find. `connected.py`
plays one turn in a home that Pensieve has been added to.

To add a client:

1. Pin its npm package in `programs.CLIENTS`.
2. Write `clients/<name, with _ for ->.py` with a subclass of `driver.Driver` called `Client`.
3. If its API is new, write `dialects/<name>.py` with the two functions of `model.Dialect`, and
   name that module in the driver's `dialect`.
4. `play` it until it passes. FOLDER/requests.jsonl holds what the client sent, tool lists included.
5. `record` it, and read the fixtures before committing them: no vendor's prompt may remain.
"""
