"""Every command and flag. Help, shell completion and the manual's check come from here.

Each command names its function as `module.function`, so that only that module is imported.
"""
