"""Read the files that users bring, and refuse bad ones with a one-line `InputError`.

There is one entry module for each kind of input: `graphs`, `samples`, `word_list`, `walk_file` and
`activations`. The first four get a table's cells from `sheets`, whatever the file's format.
"""
