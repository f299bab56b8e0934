"""From an event to the sink.

A writer masks an event and puts it in the spool's `inbox`. It imports little, since an agent waits.
The `courier` has a projection turn events into drafts, which are committed to the `outbox`. Only
then does `signing` make records of them, so a courier that is killed makes the same ones again.
"""
