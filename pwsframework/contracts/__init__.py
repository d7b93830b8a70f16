"""What stages exchange, and what each kind must do."""
