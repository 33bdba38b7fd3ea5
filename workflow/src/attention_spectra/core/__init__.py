"""What every part shares: the record, errors, seeds and tables."""
