"""Who may write or read evidence: credentials are exchanged for short-lived workload tokens."""
