"""The `uncurse` command, one module per subcommand."""
