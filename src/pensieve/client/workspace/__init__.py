"""The workspace's client: a project's configuration, its credentials, calls, and the SDK."""
