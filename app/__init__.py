"""Learning Ledger. Nothing in this package is public: use HTTP, the command or the files."""
