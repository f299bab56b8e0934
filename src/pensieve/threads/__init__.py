"""What is unfinished, and what would finish it.

`trace` boils a transcript down, and `work` sorts that by clone. `inquiry` puts the work to git and
GitHub, through `clone`, and returns `evidence`. `steps` and `states` decide from that alone.
"""
