"""The kinds of file that hold a table. Each gives its `Sheet`s."""
