"""What the soak and the faults share: users who keep a ledger, and the checks at the end."""
