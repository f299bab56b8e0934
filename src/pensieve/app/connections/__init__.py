"""Lists the connections, and collects from those that are on.

`registry` knows every server and is the one way to open one. `control` is what the user does.
`collector` keeps the schedule. `stock` hands what was collected to search, threads and people,
and `joins` asks the threads what they need in return.
"""
