"""The tables of a personal daemon: its sources, sessions, threads, jobs and connections."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from pensieve.core.schema import metadata

source_choices = Table(
    "source_choices",
    metadata,
    Column("path", Text, primary_key=True),
    Column("choice", Text, nullable=False),
    Column("first_chosen_at", DateTime(timezone=True), nullable=False),
)
"""What the user decided about a folder or repo: `on`, `skipped` or `removed`."""

transcripts = Table(
    "transcripts",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("agent", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("modified", Double, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("length", BigInteger, nullable=False),
    Column("context", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("masks", Integer, nullable=False),
)
"""Each file that an agent wrote. `sources.transcripts.archive` explains the columns."""

transcript_pieces = Table(
    "transcript_pieces",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("transcript", Integer, nullable=False),
    Column("is_replaced", Boolean, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("length", Integer, nullable=False),
    Column("source_end", BigInteger, nullable=False),
    Column("checksum", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("pieces_in_order", "transcript", "is_replaced", "position"),
)
"""A transcript's lines, redacted, a megabyte or so to each Zstandard frame."""

session_folders = Table(
    "session_folders",
    metadata,
    Column("cwd", Text, primary_key=True),
    Column("root", Text, nullable=False),
    Column("repo", Text, nullable=False),
)
"""The repo that a session's folder was in, which git cannot say once a worktree is removed."""

forgotten = Table(
    "forgotten",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("mark", Text, nullable=False),
    Column("is_erased", Boolean, nullable=False),
)
"""How to recognise what must not be stored again. A mark is an id or a hash, never the text."""

thread_history = Table(
    "thread_history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("set_by", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("activity", Double, nullable=False),
    Column("was_done", Boolean, nullable=False),
    Index("history_of_thread", "thread"),
)
"""Each change of a thread's state. If the last was made by hand, it holds until new activity."""

thread_closures = Table(
    "thread_closures",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("record", Text, nullable=False),
)
"""The evidence that closed a thread, as JSON. It outlives the branch and the folder."""

branch_tips = Table(
    "branch_tips",
    metadata,
    Column("clone", Text, primary_key=True),
    Column("branch", Text, primary_key=True),
    Column("sha", Text, nullable=False),
    Column("was_pushed", Boolean, nullable=False),
)
"""Where each thread's unmerged branch was last seen, which git forgets when it is deleted."""

tool_calls = Table(
    "tool_calls",
    metadata,
    Column("day", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("failures", BigInteger, nullable=False),
    Column("empty", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("reply_bytes", BigInteger, nullable=False),
    Column("file_bytes", BigInteger, nullable=False),
)
"""Sums of agents' calls. No query or reply is kept, so `forget` has nothing to do here."""

text_jobs = Table(
    "text_jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("version", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("rank", Double, nullable=False),
    Column("due", Double, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("problem", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("answer_version", Text, nullable=False),
    Column("author", Text, nullable=False),
    Index("jobs_in_order", "state", "rank"),
)
"""Each subject's latest job and its latest answer. `core.jobs` explains the columns."""

engine_runs = Table(
    "engine_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
)
"""When a text engine was asked in the last day, so that a restart does not reset its limit."""

collected_items = Table(
    "collected_items",
    metadata,
    Column("connection", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("record", Text, nullable=False),
    Column("first_seen", Double, nullable=False),
)
"""Each ticket, message and page as it was last read: redacted JSON, under a digest of its id."""

collected_changes = Table(
    "collected_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("connection", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("field", Text, nullable=False),
    Column("before", Text, nullable=False),
    Column("after", Text, nullable=False),
    Index("changes_of_item", "connection", "digest"),
)
"""What differed between two readings of an item."""

collections = Table(
    "collections",
    metadata,
    Column("connection", Text, primary_key=True),
    Column("record", Text, nullable=False),
)
"""How far each connection has been read, and how its last collection ended, as JSON."""

identities = Table(
    "identities",
    metadata,
    Column("id", Text, primary_key=True),
    Column("serial", Integer, nullable=False),
)
"""The order in which identities were first seen. A person has the id of their earliest."""

people_decisions = Table(
    "people_decisions",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("record", Text, nullable=False),
)
"""Merges and splits made by hand, as JSON. They name identities only by digest."""
