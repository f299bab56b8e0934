"""The bytes that collectors write, the sink stores and verifiers read. All of it is pure.

Stored evidence cannot be migrated, so a field here may be added but never changed or taken away.
"""
