"""Agents' transcripts in, one typed record out.

    file ─ intake ─▶ redacted JSON lines (the archive) ─ formats/ ─▶ events ─ turns ─▶ parts
                                                                       lineage, record ◀─┘

A format (`formats/base.py`) says which files are transcripts, and turns each of their records into
`events`. Everything after that is the same for every agent. `offline` does it all in memory.
"""
