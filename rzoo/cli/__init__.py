"""The rzoo command, a file per subcommand."""
