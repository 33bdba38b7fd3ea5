"""Early checks of users' input, which need the libraries that planning does without."""
