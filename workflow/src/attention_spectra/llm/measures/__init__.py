"""What is measured during a forward pass, besides the words' mean states."""
