"""One scenario for each fault. Each is given an empty home, and ends with the soak's checks."""

SESSIONS, SEARCHES = 25, 30
