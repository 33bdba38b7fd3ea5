"""What the command reads and prints: arguments, the estimate, progress and closing lines."""
