"""Text that a language model writes for Pensieve.

Each kind of job says what it wants written. The `desk` keeps the queue in step with that, hands out
prompts and takes answers, from a connected agent or from the `runner` and its engine.
"""
