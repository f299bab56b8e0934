"""A write-once record of what agents did, which an auditor can check with a public key alone."""
