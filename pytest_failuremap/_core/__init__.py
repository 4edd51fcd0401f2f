"""What every kind shares: the model, documents, the ledger and isolation."""
