"""The rules, a file for each subject. Every function runs inside one transaction: a `Tx`."""
